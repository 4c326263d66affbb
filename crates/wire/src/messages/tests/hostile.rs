//! No bytes make a decoder panic or pass its budget.

use bytes::Bytes;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::Sampled;
use crate::{DecodeError, RequestHeader, decode_request, decode_response, request_budget_bytes};

/// Lengths and varints at their extremes, or any few bytes.
fn damage() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![
        Just(vec![0x7f, 0xff, 0xff, 0xff]),
        Just(vec![0xff, 0xff, 0xff, 0xff, 0x0f]),
        Just(vec![0x80; 6]),
        Just(vec![0; 4]),
        prop::collection::vec(any::<u8>(), 1..4),
        prop::collection::vec(any::<u8>(), 0..200),
    ]
}

fn overwrite(frame: &[u8], edits: &[(Index, Vec<u8>)]) -> Bytes {
    let mut frame = frame.to_vec();
    for (place, damage) in edits {
        let from = place.index(frame.len() + 1);
        frame.splice(from..frame.len().min(from + damage.len()), damage.iter().copied());
    }
    frame.into()
}

fn assert_within_budget<R: Sampled>(version: i16, bytes: Bytes) {
    let budget_bytes = request_budget_bytes(bytes.len()) as u64;
    let as_request = allocation_counter::measure(|| drop(decode_request::<R>(version, bytes.clone())));
    let as_response = allocation_counter::measure(|| drop(decode_response::<R>(version, bytes)));
    let peak_bytes = as_request.bytes_max.max(as_response.bytes_max);
    assert!(peak_bytes <= budget_bytes, "{} v{version} took {peak_bytes} bytes", R::NAME);
}

#[test]
fn mutated_and_arbitrary_bytes_stay_within_the_budget() {
    fn check<R: Sampled>() {
        let config = Config {
            cases: 300,
            rng_seed: RngSeed::Fixed(R::KEY as u64),
            failure_persistence: None,
            ..Config::default()
        };
        let edits = prop::collection::vec((any::<Index>(), damage()), 1..4);
        let cases = (R::VERSIONS, any::<u64>(), edits);
        let outcome = TestRunner::new(config).run(&cases, |(version, seed, edits)| {
            let mut sample = R::exchange(version, seed);
            RequestHeader::decode(&mut sample.request_frame)?;
            for frame in [&sample.request_frame[..], &sample.response_frame, &[]] {
                assert_within_budget::<R>(version, overwrite(frame, &edits));
            }
            Ok(())
        });
        assert!(outcome.is_ok(), "{}: {outcome:?}", R::NAME);
    }
    with_every_request!(check_each);
}

#[test]
fn every_prefix_of_a_request_is_refused() {
    fn check<R: Sampled>() {
        for version in R::VERSIONS {
            let frame = R::exchange(version, 0).request_frame;
            for length in 0..frame.len() {
                let mut prefix = frame.slice(..length);
                let decoded = RequestHeader::decode(&mut prefix).and_then(|_| decode_request::<R>(version, prefix));
                assert_eq!(decoded, Err(DecodeError::Truncated), "{} v{version}", R::NAME);
            }
        }
    }
    with_every_request!(check_each);
}
