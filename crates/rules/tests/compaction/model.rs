//! Any mix of writes, transactions and passes, against a list of what was written.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::ControlFlow,
};

use proptest::{prelude::*, test_runner::RngSeed};
use wire::batch::for_each_record;

use crate::log::{DAY_MS, Log, header};

const PRODUCERS: i64 = 3;

/// Keys and values by offset.
type Records = BTreeMap<i64, (u8, Option<i64>)>;

#[derive(Debug, Clone)]
enum Step {
    /// Each key, and whether it gets a value. With a producer, in a transaction.
    Write(Option<i64>, Vec<(u8, bool)>),
    End(i64, bool),
    Roll,
    Wait,
    /// Given up after this many segments.
    Pass(usize),
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let records = prop::collection::vec((b'a'..b'i', prop::bool::weighted(0.8)), 1..6);
    let step = prop_oneof![
        6 => (prop::option::of(0..PRODUCERS), records).prop_map(|(producer, records)| Step::Write(producer, records)),
        4 => (0..PRODUCERS, any::<bool>()).prop_map(|(producer, commit)| Step::End(producer, commit)),
        3 => Just(Step::Roll),
        1 => Just(Step::Wait),
        3 => (1..12_usize).prop_map(Step::Pass),
    ];
    prop::collection::vec(step, 0..80)
}

#[derive(Default)]
struct Model {
    committed: Records,
    open: BTreeMap<i64, Records>,
}

impl Model {
    fn take(&mut self, step: &Step, log: &mut Log) {
        match *step {
            Step::Write(producer, ref records) => {
                let numbered = (log.partition.high_watermark()..).zip(records);
                let records =
                    Records::from_iter(numbered.map(|(at, (key, is_set))| (at, (*key, is_set.then_some(at)))));
                let show = |value: Option<i64>| value.map_or(String::new(), |value| value.to_string());
                let text = records.values().map(|(key, value)| format!("{}={}", char::from(*key), show(*value)));
                let text = Vec::from_iter(text).join(" ");
                match producer {
                    Some(producer) => log.write_in_transaction(producer, &text),
                    None => log.write(&text),
                };
                producer.map_or(&mut self.committed, |producer| self.open.entry(producer).or_default()).extend(records);
            }
            Step::End(producer, commit) => {
                log.end(producer, commit);
                self.committed.extend(self.open.remove(&producer).filter(|_| commit).unwrap_or_default());
            }
            Step::Roll => _ = log.roll(),
            Step::Wait => _ = log.wait(DAY_MS / 2),
            Step::Pass(segments) => _ = log.compact_segments(segments),
        }
    }
}

/// What a read_committed consumer gets from the start.
fn consume(log: &Log) -> Records {
    let stable = log.partition.last_stable_offset();
    let mut listed = log.partition.aborted().overlapping(0..stable);
    let mut aborting = BTreeSet::new();
    let mut records = Records::new();
    for batch in log.batches().filter(|batch| header(batch).base_offset < stable) {
        let header = header(batch);
        aborting.extend(listed.extract_if(.., |one| one.first_offset < header.end_offset()).map(|one| one.producer_id));
        let visited = for_each_record(batch, |record| {
            let value = record.value.and_then(|value| str::from_utf8(value).ok()?.parse().ok());
            match record.key.unwrap() {
                [.., 0] if header.is_control() => _ = aborting.remove(&header.producer_id),
                _ if header.is_control() || aborting.contains(&header.producer_id) => {}
                key => _ = records.insert(record.offset, (key[0], value)),
            }
            ControlFlow::Continue(())
        });
        visited.unwrap();
    }
    records
}

/// Each key's latest record, unless that is a tombstone.
fn latest<'a>(records: impl IntoIterator<Item = (&'a i64, &'a (u8, Option<i64>))>) -> Records {
    let by_key = BTreeMap::from_iter(records.into_iter().map(|(offset, record)| (record.0, (*offset, *record))));
    by_key.into_values().filter(|(_, (_, value))| value.is_some()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn readers_see_the_same_state_and_in_the_end_nothing_else(steps in steps(), key_bytes in 0..500_i64) {
        let (mut log, mut model) = (Log::eager(), Model::default());
        log.settings.cleaner_key_bytes = key_bytes;
        let endings = (0..PRODUCERS).map(|producer| Step::End(producer, producer > 0));
        for step in steps.into_iter().chain(endings).chain([Step::Roll]) {
            model.take(&step, &mut log);
            let seen = consume(&log);
            prop_assert!(seen.iter().all(|(offset, record)| model.committed.get(offset) == Some(record)), "{seen:?}");
            prop_assert_eq!(latest(&seen), latest(model.committed.range(..log.partition.last_stable_offset())));
        }

        // Each pass takes in at least one record, and two more see out the last horizons.
        for _ in 0..log.partition.high_watermark() + 2 {
            log.wait(DAY_MS).compact();
        }
        prop_assert_eq!((log.wait(DAY_MS).need(), log.aborted()), (None, vec![]));
        prop_assert_eq!(consume(&log), latest(&model.committed));
        let mut unended = BTreeSet::new();
        for header in log.batches().map(|batch| header(batch)).filter(|header| header.is_transactional()) {
            if header.is_control() {
                prop_assert!(unended.remove(&header.producer_id), "a marker outlived its records: {}", log.show());
            } else {
                unended.insert(header.producer_id);
            }
        }
        prop_assert!(unended.is_empty(), "records outlived their marker: {}", log.show());
    }
}
