//! Reads from a segment that is long enough to have an index, whatever has become of the index.

use std::ops::ControlFlow;

use fastrand::Rng;
use semel_sim::{disk::SimDisk, for_seeds};
use store::Access;

use crate::{
    owner::{History, Owner},
    written::{Fact, timestamp_of, value},
};

const RECORDS: i64 = 200;

/// Also returns the index's name. The last records are still in the journal.
fn long_segment(disk: &SimDisk, random: &mut Rng, history: &mut History) -> (Owner, String) {
    let mut owner = Owner::open(disk, history).unwrap();
    for _ in 0..RECORDS {
        let length = random.usize(..8000);
        let frame = history[0].add(0, Fact::Append, &value(random, length));
        owner.write(&[frame], history).unwrap();
    }
    (owner, disk.files().into_keys().find(|name| name.ends_with(".index")).unwrap())
}

fn check_searches(owner: &Owner, history: &History, random: &mut Rng) {
    let (log, reader) = (&owner.groups[0].log, &owner.store.reader);
    for _ in 0..20 {
        let (from, max_bytes) = (random.i64(0..RECORDS), random.usize(..100_000));
        let until = random.i64(from + 1..=RECORDS);
        let read = reader.read(&log.plan(from, until, max_bytes).unwrap(), max_bytes, true).unwrap();
        assert!((from + 1..=until).contains(&read.end_offset));
        assert!(read.batches == Vec::from_iter((from..read.end_offset).map(|offset| history[0].batch(offset))));
        assert!(read.bytes <= max_bytes || read.batches.len() == 1);

        let mut found = None;
        let everything = log.plan(0, RECORDS, usize::MAX).unwrap();
        let first_match = reader.scan(&everything, timestamp_of(from) - random.i64(0..10), |header, _| {
            found = Some(header.base_offset);
            ControlFlow::Break(())
        });
        assert_eq!(first_match.map(|()| found).unwrap(), Some(from));
    }
}

#[test]
fn an_index_that_is_lost_or_damaged_is_rebuilt_as_it_was() {
    for_seeds(16, |random| {
        let (disk, mut history) = (SimDisk::new(random.u64(..)), History::default());
        let (owner, index) = long_segment(&disk, random, &mut history);
        check_searches(&owner, &history, random);
        let sound = disk.read(&index);
        let position = random.u64(..sound.len() as u64);
        match random.u8(..4) {
            0 => disk.mount().remove(&index).unwrap(),
            1 => disk.mount().open(&index, Access::Bytes, false).unwrap().allocate(position).unwrap(),
            2 => disk.flip(&index, position, random.u8(1..)),
            _ => disk.lose_power(),
        }
        let owner = Owner::open(&disk, &mut history).unwrap();
        check_searches(&owner, &history, random);
        owner.assert_intact(&history);
        assert_eq!(disk.read(&index), sound);
    });
}

#[test]
fn reads_go_on_when_a_full_disk_has_no_room_for_the_rebuilt_index() {
    let (disk, mut history, random) = (SimDisk::new(0), History::default(), &mut Rng::with_seed(0));
    let (_, index) = long_segment(&disk, random, &mut history);
    disk.mount().remove(&index).unwrap();
    disk.limit_free_space(Some(0));
    check_searches(&Owner::open(&disk, &mut history).unwrap(), &history, random);
}

#[test]
fn damage_in_a_segment_costs_only_the_records_near_it() {
    let (disk, mut history, random) = (SimDisk::new(0), History::default(), &mut Rng::with_seed(0));
    let (owner, index) = long_segment(&disk, random, &mut history);
    disk.flip(&index.replace(".index", ".segment"), 100_000, 1);
    let failures = owner.read_all(&history, 1);
    let unreadable: i64 = failures.iter().map(|((_, offset), failure)| failure.resume_offset - offset).sum();
    assert!((1..RECORDS / 5).contains(&unreadable), "{failures:?}");
}
