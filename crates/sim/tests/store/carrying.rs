//! Entries that wait for a quorum outlive their journal files, and a snapshot voids what came before it.

use bytes::{Buf, Bytes};
use fastrand::Rng;
use semel_sim::{
    disk::{Fault, SimDisk},
    for_seeds,
};
use store::*;
use uuid::Uuid;

use crate::{
    owner::{IDENTITY, JOURNAL_BYTES},
    written::{Fact, Written, value},
};

const GROUP: GroupId = GroupId(0);

/// One replica of one group, which applies entries only when it is told to.
struct Follower {
    store: Store,
    log: Log,
    applied: usize,
    /// Of each durable entry from `applied` on.
    unapplied: Vec<Place>,
}

impl Follower {
    /// Checks what was recovered against `written`, and cuts that to what has survived.
    fn open(disk: &SimDisk, written: &mut Written) -> Result<Self, Error> {
        let mut store = Store::open_replicated(disk.mount(), IDENTITY, JOURNAL_BYTES)?;
        let RecoveredGroup { checkpoint, entries, .. } = store.groups.remove(&GROUP).unwrap_or_default();
        let applied = checkpoint.as_ref().map_or(0, |checkpoint| checkpoint.state.clone().get_u64() as usize);
        let stored = checkpoint.and_then(|checkpoint| checkpoint.log).unwrap_or_default();
        let log = Log::new(GROUP, LogName { topic_id: Uuid::nil(), partition: 0 }, stored);
        let mut follower = Self { store, log, applied, unapplied: Vec::new() };
        for RecoveredEntry { index, place, payload, .. } in entries {
            // Raft has no entry 0, so that one counts as committed, and comes without its records.
            assert!(index == 0 || payload.body == written.entries[index as usize].body, "entry {index} has changed");
            if (index as usize) < applied {
                follower.locate(index as usize, place, written);
            } else {
                assert_eq!(index as usize, follower.end(), "an entry is missing");
                follower.unapplied.push(place);
            }
        }
        assert!(follower.end() >= written.acknowledged, "acknowledged entries are gone");
        written.entries.truncate(follower.end());
        written.acknowledged = follower.end();
        Ok(follower)
    }

    fn end(&self) -> usize {
        self.applied + self.unapplied.len()
    }

    fn locate(&mut self, index: usize, place: Place, written: &Written) {
        if index == 0 {
            self.log.start_segment(0);
        }
        self.log.append(index as u64, place, Some((&written.entries[index].batch_header().unwrap(), 0)));
    }

    fn apply(&mut self, count: usize, written: &Written) {
        for place in Vec::from_iter(self.unapplied.drain(..count)) {
            self.locate(self.applied, place, written);
            self.applied += 1;
        }
    }

    fn write(&mut self, length: usize, random: &mut Rng, written: &mut Written) -> Result<(), Error> {
        if self.store.files.room() == Room::Free {
            let frame = written.add(0, Fact::Append, &value(random, length));
            self.unapplied.extend(self.store.journal.write(&[frame])?);
            written.entries.truncate(self.end());
            written.acknowledged = self.end();
        }
        Ok(())
    }

    /// `meanwhile` more entries are applied while the mover works.
    fn move_files(&mut self, meanwhile: usize, written: &Written) -> Result<(), Error> {
        let files = self.store.files.closed();
        let unapplied = (self.applied as u64..).zip(self.unapplied.iter().copied());
        let group = GroupHandover {
            kept_bytes: 0,
            group: GROUP,
            state: Bytes::copy_from_slice(&self.applied.to_be_bytes()),
            log: Some(self.log.hand_over(files.end - 1)),
            unapplied: unapplied.filter(|(_, place)| place.file < files.end).collect(),
            void_through: None,
        };
        self.apply(meanwhile, written);
        let handover = Handover { groups: vec![group], forgotten: Vec::new() };
        let announce = |moved: Moved| self.log.moved(moved.through_journal_file, moved.groups[0].1.as_ref().unwrap());
        self.store.mover.run(files, handover, announce).map(drop)
    }

    fn assert_readable(&self, written: &Written) {
        let mut offset = 0;
        while let Some(plan) = self.log.plan(offset, self.applied as i64, 20_000) {
            for batch in self.store.reader.read(&plan, 20_000, true).unwrap().batches {
                assert!(batch == written.batch(offset), "offset {offset} has changed");
                offset += 1;
            }
        }
        assert_eq!(offset, self.applied as i64);
    }

    fn work(&mut self, random: &mut Rng, written: &mut Written) -> Result<(), Error> {
        for _ in 0..40 {
            let some = random.usize(..=self.unapplied.len()) / random.usize(1..4);
            match random.u8(..10) {
                0 => self.apply(some, written),
                1 | 2 => self.move_files(some * random.usize(..2), written)?,
                _ => self.write(random.usize(..3000), random, written)?,
            }
        }
        self.assert_readable(written);
        Ok(())
    }
}

#[test]
fn unapplied_entries_outlive_moves_crashes_and_full_disks() {
    for_seeds(40, |random| {
        let (disk, mut written) = (SimDisk::new(random.u64(..)), Written::default());
        for _ in 0..6 {
            disk.schedule(random.choice(Fault::ALL).unwrap(), random.u64(..200));
            disk.limit_free_space(Some(random.u64(..200_000)).filter(|_| random.bool()));
            let outcome =
                Follower::open(&disk, &mut written).and_then(|mut follower| follower.work(random, &mut written));
            assert!(!matches!(outcome, Err(Error::Damaged(_))), "{outcome:?}");
        }
        disk.cancel_fault();
        disk.limit_free_space(None);
        disk.lose_power();
        let mut follower = Follower::open(&disk, &mut written).unwrap();
        follower.apply(follower.unapplied.len(), &written);
        follower.assert_readable(&written);
    });
}

#[test]
fn a_group_without_a_quorum_does_not_hold_the_journal() {
    let (disk, mut written, random) = (SimDisk::new(0), Written::default(), &mut Rng::with_seed(0));
    let mut follower = Follower::open(&disk, &mut written).unwrap();
    for _ in 0..100 {
        follower.write(100, random, &mut written).unwrap();
        follower.move_files(0, &written).unwrap();
    }
    assert!(follower.store.files.closed().start > 16 && follower.unapplied.len() == 100);
    follower.apply(100, &written);
    follower.assert_readable(&written);

    let stale = follower.log.plan(0, 1, 1).unwrap();
    follower.move_files(0, &written).unwrap();
    follower.assert_readable(&written);
    let failure = follower.store.reader.read(&stale, 1, true).unwrap_err();
    assert!(!follower.log.holds(failure.source), "a moved entry is no longer kept in memory, and its plan is stale");
}

fn frame(kind: Kind, term: u64, index: u64) -> Frame {
    let payload = if kind == Kind::Entry {
        Written::default().add(0, Fact::Append, b"records").payload
    } else {
        Payload::default()
    };
    Frame { kind, group: GROUP, term, index, payload }
}

fn open(disk: &SimDisk) -> (Store, RecoveredGroup) {
    let mut store = Store::open_replicated(disk.mount(), IDENTITY, JOURNAL_BYTES).unwrap();
    let recovered = store.groups.remove(&GROUP).unwrap_or_default();
    (store, recovered)
}

fn hand_over(store: &mut Store, unapplied: Vec<(u64, Place)>, void_through: Option<Place>) {
    let group = GroupHandover { group: GROUP, state: Bytes::new(), kept_bytes: 0, log: None, unapplied, void_through };
    assert!(
        store.mover.run(store.files.closed(), Handover { groups: vec![group], forgotten: Vec::new() }, drop).unwrap()
    );
}

fn terms_and_indexes(recovered: &RecoveredGroup) -> Vec<(u64, u64)> {
    recovered.entries.iter().map(|entry| (entry.term, entry.index)).collect()
}

#[test]
fn only_entries_above_the_commit_come_back_with_their_records() {
    let disk = SimDisk::new(0);
    let frames =
        [frame(Kind::Entry, 1, 1), frame(Kind::Commit, 0, 2), frame(Kind::Entry, 1, 2), frame(Kind::Entry, 1, 3)];
    open(&disk).0.journal.write(&frames).unwrap();
    let recovered = open(&disk).1;
    assert_eq!(recovered.commit, 2);
    assert!(recovered.entries.iter().map(|entry| entry.payload.body.is_empty()).eq([true, true, false]));
}

#[test]
fn the_journal_replaces_carried_entries_and_forgetting_drops_them() {
    let disk = SimDisk::new(0);
    let mut store = open(&disk).0;
    let places = store.journal.write(&[1, 2, 3].map(|index| frame(Kind::Entry, 1, index))).unwrap();
    store.journal.close_file().unwrap();
    hand_over(&mut store, (1..).zip(places.clone()).collect(), None);
    store.journal.write(&[frame(Kind::Entry, 2, 2)]).unwrap();
    let (mut store, recovered) = open(&disk);
    assert_eq!((terms_and_indexes(&recovered), recovered.entries[0].place), (vec![(1, 1), (2, 2)], places[0]));

    store.journal.close_file().unwrap();
    store.mover.run(store.files.closed(), Handover { groups: Vec::new(), forgotten: vec![GROUP] }, drop).unwrap();
    assert_eq!(terms_and_indexes(&open(&disk).1), []);
}

#[test]
fn frames_of_an_earlier_life_are_skipped_however_often_the_manifest_is_rewritten() {
    let disk = SimDisk::new(0);
    let mut store = open(&disk).0;
    let earlier = [frame(Kind::Entry, 9, 1), frame(Kind::Vote, 9, 4), frame(Kind::Commit, 0, 1)];
    let void_through = store.journal.write(&earlier).unwrap().pop();
    hand_over(&mut store, Vec::new(), void_through);
    store.journal.write(&[frame(Kind::Entry, 3, 7)]).unwrap();
    for _ in 0..10 {
        store.mover.run(store.files.closed(), Handover::default(), drop).unwrap();
    }
    let recovered = open(&disk).1;
    assert_eq!(terms_and_indexes(&recovered), [(3, 7)]);
    assert_eq!((recovered.vote, recovered.commit, recovered.void_through), (None, 0, void_through));
}
