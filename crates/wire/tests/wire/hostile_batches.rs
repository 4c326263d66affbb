//! No bytes make the validator panic, and whatever it accepts can be read back.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use semel_wire::batch::Codec;

use crate::forge::{around, check, edit, honest, join, positions};

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_mutated_batch_is_refused_or_reads_back(
        codec in select(&Codec::ALL),
        edits in prop::collection::vec(any::<(Index, u8)>(), 1..4),
    ) {
        let batch = edit(&honest(codec), |_, body| {
            for (place, byte) in edits {
                *place.get_mut(body) = byte;
            }
        });
        let mut verdict = None;
        let allocations = allocation_counter::measure(|| verdict = check(batch).ok());
        prop_assert!(allocations.bytes_max < 256 * 1024);
        if let Some(valid) = verdict {
            let read = positions(&join(&valid.stamp(10, 0, None), &valid.body))?;
            prop_assert!(read.iter().map(|&(offset, _)| offset).eq(10..13));
            let latest = read.iter().map(|&(_, time)| time).fold(-1, i64::max);
            prop_assert_eq!(valid.header.max_timestamp, latest);
        }
    }

    #[test]
    fn arbitrary_bytes_are_refused(
        codec in select(&Codec::ALL),
        bytes in prop::collection::vec(any::<u8>(), 0..200),
    ) {
        let batch = around(codec, 3, &bytes);
        prop_assert!(positions(&batch).is_err());
        prop_assert!(check(batch).is_err());
        prop_assert!(check(bytes.into()).is_err());
    }
}
