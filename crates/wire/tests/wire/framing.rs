//! Frames at their edges: budgets, odd input, and the rope that carries replies.

use std::io::IoSlice;

use bytes::{Buf, Bytes};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use semel_wire::messages::fetch::{
    FetchPartition, FetchRequest, FetchResponse, FetchTopic, FetchableTopicResponse, PartitionData,
};
use semel_wire::messages::find_coordinator::{FindCoordinatorRequest, FindCoordinatorResponse};
use semel_wire::messages::heartbeat::{HeartbeatRequest, HeartbeatResponse};
use semel_wire::messages::metadata::{MetadataRequest, MetadataRequestTopic};
use semel_wire::messages::produce::{PartitionProduceData, ProduceRequest, TopicProduceData};
use semel_wire::{
    DecodeError, ErrorCode, Output, Records, Request, RequestHeader, decode_request, decode_response, encode_request,
    encode_response,
};

fn take_frame(out: &mut Output) -> Bytes {
    let length = out.get_u32();
    out.copy_to_bytes(length as usize)
}

/// What follows the client id.
fn body<R: Request>(version: i16, request: &R) -> Bytes {
    let mut out = Output::default();
    encode_request(version, 1, "test", request, &mut out);
    let mut frame = take_frame(&mut out);
    RequestHeader::decode(&mut frame).unwrap();
    frame
}

fn append_fetch_response(chunks: Vec<Bytes>, out: &mut Output) {
    let partitions = vec![PartitionData { records: Records(chunks), ..Default::default() }];
    let responses = vec![FetchableTopicResponse { partitions, ..Default::default() }];
    encode_response::<FetchRequest>(12, 1, &FetchResponse { responses, ..Default::default() }, out);
}

#[test]
fn a_declared_count_reserves_next_to_nothing() {
    let nulls = [&1_000_000_i32.to_be_bytes()[..], &[0xff; 1_000_000]].concat();
    for lie in [Bytes::from_static(b"\x7f\xff\xff\xff"), nulls.into()] {
        let allocations = allocation_counter::measure(|| {
            assert!(decode_request::<MetadataRequest>(1, lie).is_err());
        });
        assert!(allocations.bytes_max < 1024, "took {}", allocations.bytes_max);
    }
}

#[test]
fn the_budget_admits_the_densest_and_largest_real_requests() {
    let topic = MetadataRequestTopic { name: Some("a".into()), ..Default::default() };
    let dense = MetadataRequest { topics: Some(vec![topic; 10_000]), ..Default::default() };
    assert!(decode_request(1, body(1, &dense)) == Ok(dense));

    let partitions = vec![FetchPartition::default(); 1_000_000];
    let topics = vec![FetchTopic { partitions, ..Default::default() }];
    let large = FetchRequest { topics, ..Default::default() };
    assert!(decode_request(4, body(4, &large)) == Ok(large));
}

#[test]
fn a_well_formed_request_can_pass_the_budget() {
    let empty_names = [&2_000_000_i32.to_be_bytes()[..], &[0; 4_000_000]].concat();
    let refusal = decode_request::<MetadataRequest>(1, empty_names.into()).err();
    assert_eq!(refusal, Some(DecodeError::OverBudget));
}

#[test]
fn bad_fields_are_named() {
    let refusal = |version, bytes: &'static [u8]| decode_request::<MetadataRequest>(version, bytes.into()).unwrap_err();
    assert_eq!(refusal(0, b"\xff\xff\xff\xff"), DecodeError::UnexpectedNull);
    assert_eq!(refusal(1, b"\xff\xff\xff\xfe"), DecodeError::BadLength(-2));
    assert_eq!(refusal(1, b"\0\0\0\x01\0\x01\xff"), DecodeError::NotUtf8);
    assert_eq!(refusal(9, b"\0\xff\xff\xff\xff\x7f"), DecodeError::VarintTooLong);
    assert_eq!(refusal(99, b""), DecodeError::UnsupportedVersion { api: "Metadata", version: 99 });
}

#[test]
fn unknown_tags_and_trailing_bytes_are_skipped() {
    let tags = b"\x02\x05\x03abc\x90\x01\x00";
    let bytes = [tags, &b"\x02g\0\0\0\x09\x01\0"[..], tags, b"extra"].concat();
    let expected = HeartbeatRequest { group_id: "g".into(), generation_id: 9, ..Default::default() };
    assert_eq!(decode_request(4, bytes.into()), Ok(expected));
}

#[test]
fn null_is_written_as_empty_where_a_version_forbids_it() {
    let request = MetadataRequest { topics: None, ..Default::default() };
    assert_eq!(body(0, &request), [0; 4][..]);
    assert_eq!(body(1, &request), [0xff; 4][..]);
}

#[test]
fn an_overlong_string_is_cut_between_characters() {
    let response = FindCoordinatorResponse { error_message: Some("é".repeat(20_000)), ..Default::default() };
    for version in [1, 3] {
        let mut out = Output::default();
        encode_response::<FindCoordinatorRequest>(version, 1, &response, &mut out);
        let (_, read) = decode_response::<FindCoordinatorRequest>(version, take_frame(&mut out)).unwrap();
        assert_eq!(read.error_message, Some("é".repeat(16_383)));
    }
}

#[test]
fn produced_records_are_a_slice_of_the_frame() {
    let partition_data = vec![PartitionProduceData { index: 0, records: Some("batch".into()) }];
    let topic_data = vec![TopicProduceData { partition_data, ..Default::default() }];
    let frame = body(9, &ProduceRequest { topic_data, ..Default::default() });
    let read: ProduceRequest = decode_request(9, frame.clone()).unwrap();
    let records = read.topic_data[0].partition_data[0].records.as_ref().unwrap();
    assert!(frame.as_ptr_range().contains(&records.as_ptr()));
}

#[test]
fn fetched_chunks_are_shared_from_4_kib() {
    let (small, large) = (Bytes::from(vec![1; 4095]), Bytes::from(vec![2; 4096]));
    let mut out = Output::default();
    append_fetch_response(vec![small, large.clone(), large.clone()], &mut out);
    let mut slots = [IoSlice::new(&[]); 8];
    assert_eq!(out.chunks_vectored(&mut slots), 4);
    assert_eq!([slots[1].as_ptr(), slots[2].as_ptr()], [large.as_ptr(); 2]);
}

#[test]
fn small_replies_allocate_nothing_even_if_the_output_never_drains() {
    let mut out = Output::default();
    let mut reply_all_but_a_byte = |times| {
        for _ in 0..times {
            encode_response::<HeartbeatRequest>(4, 1, &HeartbeatResponse::default(), &mut out);
            out.advance(out.remaining() - 1);
        }
    };
    reply_all_but_a_byte(2);
    assert_eq!(allocation_counter::measure(|| reply_all_but_a_byte(1000)).count_total, 0);
}

#[test]
fn error_codes_print_their_names() {
    assert_eq!(format!("{0} {0:?}", ErrorCode(3)), ["UNKNOWN_TOPIC_OR_PARTITION"; 2].join(" "));
    assert_eq!(ErrorCode(999).to_string(), "ERROR_999");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn partial_writes_between_replies_keep_every_byte_in_order(
        steps in prop::collection::vec(
            (prop::collection::vec((any::<u8>(), 0..8000_usize), 0..4), 0..20_000_usize),
            1..10,
        ),
    ) {
        let (mut out, mut written, mut expected) = (Output::default(), Vec::new(), Vec::new());
        for (chunks, accepted_bytes) in steps {
            let chunks = Vec::from_iter(chunks.iter().map(|&(byte, n)| Bytes::from(vec![byte; n])));
            expected.push(chunks.concat());
            append_fetch_response(chunks, &mut out);

            let mut slots = [IoSlice::new(&[]); 3];
            let filled = out.chunks_vectored(&mut slots);
            let before = written.len();
            written.extend(slots[..filled].iter().flat_map(|slot| &slot[..]).take(accepted_bytes));
            out.advance(written.len() - before);
        }
        written.extend_from_slice(&out.copy_to_bytes(out.remaining()));

        let mut written = Bytes::from(written);
        for records in expected {
            let length = written.get_u32() as usize;
            let (_, read) = decode_response::<FetchRequest>(12, written.split_to(length))?;
            prop_assert_eq!(read.responses[0].partitions[0].records.to_bytes(), records);
        }
        prop_assert!(written.is_empty());
    }
}
