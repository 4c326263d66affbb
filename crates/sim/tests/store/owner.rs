//! The least that can own a store: it writes entries, moves them and reads them back.

use std::collections::BTreeMap;

use bytes::{Buf, Bytes};
use fastrand::Rng;
use semel_sim::disk::SimDisk;
use store::*;
use uuid::Uuid;

use crate::written::{Fact, GROUPS, Written, value};

pub const FILE_BYTES: usize = 32 << 10;
pub const JOURNAL_BYTES: u64 = 8 * FILE_BYTES as u64;
pub const LARGE_BYTES: usize = 3000;
pub const IDENTITY: Identity =
    Identity { cluster_id: Uuid::max(), node_id: 1, directory_id: Uuid::max(), salt: 7, has_joined: false };

pub type History = [Written; GROUPS];

pub struct Group {
    pub log: Log,
    next_index: u64,
    term: u64,
}

impl Group {
    /// Returns the segments that the entry makes needless.
    fn apply(&mut self, index: u64, place: Place, payload: &Payload) -> Vec<SegmentId> {
        assert!(index <= self.next_index, "entry {} is missing", self.next_index);
        self.next_index = self.next_index.max(index + 1);
        let fact = Fact::of(payload);
        if fact != Fact::Append {
            self.log.start_segment(index as i64);
        }
        self.log.append(index, place, Some((&payload.batch_header().unwrap(), 0)));
        if fact == Fact::StartOver { self.log.drop_below(index as i64) } else { Vec::new() }
    }
}

pub struct Owner {
    pub store: Store,
    pub groups: Vec<Group>,
}

impl Owner {
    pub fn open(disk: &SimDisk, history: &mut History) -> Result<Self, Error> {
        Self::recover(Store::open(disk.mount(), IDENTITY, JOURNAL_BYTES)?, history)
    }

    /// Checks that nothing acknowledged is gone, and cuts `history` to what has survived.
    pub fn recover(mut store: Store, history: &mut History) -> Result<Self, Error> {
        store.files.write_once_from(LARGE_BYTES);
        let mut groups = Vec::new();
        let mut needless = Vec::new();
        for (number, written) in history.iter_mut().enumerate() {
            let id = GroupId(number as u64);
            let recovered = store.groups.remove(&id).unwrap_or_default();
            let (mut state, stored) = match recovered.checkpoint {
                Some(checkpoint) => (checkpoint.state, checkpoint.log.unwrap()),
                None => (Bytes::from_static(&[0; 16]), StoredLog::default()),
            };
            let log = Log::new(id, LogName { topic_id: Uuid::nil(), partition: number as i32 }, stored);
            let mut group = Group { log, next_index: state.get_u64(), term: state.get_u64() };
            group.term = group.term.max(recovered.vote.map_or(0, |(term, _)| term));
            for entry in recovered.entries {
                needless.extend(group.apply(entry.index, entry.place, &entry.payload));
            }
            let (found, allowed) = (group.next_index as usize, written.acknowledged..=written.entries.len());
            assert!(allowed.contains(&found), "group {number} has {found} entries, not {allowed:?}");
            assert!(group.term >= written.acknowledged_term, "group {number} has forgotten its vote");
            // Readers may now see these, so they must last as well.
            written.entries.truncate(found);
            (written.acknowledged, written.acknowledged_term) = (found, group.term);
            groups.push(group);
        }
        assert!(store.groups.is_empty(), "a group appeared that was never written");
        store.mover.delete(&needless)?;
        Ok(Self { store, groups })
    }

    /// Writes all of `frames`, running the mover if it must. Returns false if the disk is too full.
    pub fn write(&mut self, mut frames: &[Frame], history: &mut History) -> Result<bool, Error> {
        while !frames.is_empty() {
            let places = self.store.journal.write(frames)?;
            if places.is_empty() && !self.move_files(1)? {
                history.iter_mut().for_each(|written| written.entries.truncate(written.acknowledged));
                return Ok(false);
            }
            let mut needless = Vec::new();
            for (frame, place) in frames.iter().zip(&places) {
                let (group, written) = (&mut self.groups[frame.group.0 as usize], &mut history[frame.group.0 as usize]);
                if frame.kind == Kind::Vote {
                    (group.term, written.acknowledged_term) = (frame.term, frame.term);
                } else {
                    needless.extend(group.apply(frame.index, *place, &frame.payload));
                    written.acknowledged += 1;
                }
            }
            self.store.mover.delete(&needless)?;
            frames = &frames[places.len()..];
        }
        Ok(true)
    }

    /// Returns whether any journal file was freed.
    pub fn move_files(&mut self, at_most: u64) -> Result<bool, Error> {
        let closed = self.store.files.closed();
        let files = closed.start..closed.end.min(closed.start.saturating_add(at_most));
        if files.is_empty() {
            return Ok(false);
        }
        let groups = (0..).zip(&mut self.groups).map(|(number, group)| GroupHandover {
            group: GroupId(number),
            state: [group.next_index.to_be_bytes(), group.term.to_be_bytes()].concat().into(),
            log: Some(group.log.hand_over(files.end - 1)),
            kept_bytes: 0,
            unapplied: Vec::new(),
            void_through: None,
        });
        let handover = Handover { groups: groups.collect(), forgotten: Vec::new() };
        self.store.mover.run(files, handover, |moved| {
            for (id, stored) in moved.groups {
                self.groups[id.0 as usize].log.moved(moved.through_journal_file, &stored.unwrap());
            }
        })
    }

    /// Takes `steps` steps of any kind.
    pub fn work(&mut self, steps: usize, random: &mut Rng, history: &mut History) -> Result<(), Error> {
        (0..steps).try_for_each(|_| match random.u8(..10) {
            0 => self.store.journal.seal(),
            1 => self.move_files(random.u64(1..4)).map(drop),
            2 => self.store.mover.free_some().map(drop),
            _ => {
                let frames: Vec<_> = (0..random.usize(1..5)).map(|_| self.any_frame(random, history)).collect();
                self.write(&frames, history).map(drop)
            }
        })
    }

    fn any_frame(&self, random: &mut Rng, history: &mut History) -> Frame {
        let number = random.usize(..GROUPS);
        let fact = match random.u8(..40) {
            0..2 => {
                let (group, term) = (GroupId(number as u64), self.groups[number].term + 1);
                return Frame { kind: Kind::Vote, group, term, index: 1, payload: Payload::default() };
            }
            2 => Fact::StartOver,
            3..6 => Fact::StartSegment,
            _ => Fact::Append,
        };
        let length = match random.u8(..40) {
            0 => random.usize(FILE_BYTES / 2..2 * FILE_BYTES),
            1..15 => random.usize(..6000),
            _ => random.usize(..300),
        };
        history[number].add(number, fact, &value(random, length))
    }

    /// Reads everything that is retained, checks each batch, and returns the failures by offset.
    pub fn read_all(&self, history: &History, max_bytes: usize) -> BTreeMap<(usize, i64), ReadFailure> {
        let mut failures = BTreeMap::new();
        for (number, (group, written)) in self.groups.iter().zip(history).enumerate() {
            let (mut offset, end) = (written.start_offset(), written.acknowledged as i64);
            while offset < end {
                let plan = group.log.plan(offset, end, max_bytes).expect("the log holds what was acknowledged");
                match self.store.reader.read(&plan, max_bytes, true) {
                    Ok(read) => {
                        assert!(!read.batches.is_empty(), "group {number} gave nothing at {offset}");
                        for batch in read.batches {
                            assert!(batch == written.batch(offset), "group {number} changed offset {offset}");
                            offset += 1;
                        }
                    }
                    Err(failure) => {
                        assert!(group.log.holds(failure.source) && failure.resume_offset > offset, "{failure:?}");
                        let resume_offset = failure.resume_offset;
                        failures.insert((number, offset), failure);
                        offset = resume_offset;
                    }
                }
            }
        }
        failures
    }

    pub fn assert_intact(&self, history: &History) {
        let failures = self.read_all(history, 20_000);
        assert!(failures.is_empty(), "{failures:?}");
    }
}
