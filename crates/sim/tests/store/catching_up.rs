//! A log is read as entries for a follower, and arrives there as a snapshot.

use bytes::Bytes;
use fastrand::Rng;
use semel_sim::{
    disk::{Fault, SimDisk},
    for_seeds,
};
use store::*;

use crate::{
    owner::{History, Owner},
    written::{Fact, value},
};

const GROUP: GroupId = GroupId(0);
/// Entry 0 is before what a follower can ask for.
const FIRST: u64 = 1;

/// Several segments, long enough to have marks, whose newest entries are still in the journal.
fn leader(random: &mut Rng) -> (Owner, History) {
    let mut history = History::default();
    let mut owner = Owner::open(&SimDisk::new(0), &mut history).unwrap();
    for _ in 0..random.usize(100..200) {
        let fact = if random.u8(..50) == 0 { Fact::StartSegment } else { Fact::Append };
        let length = random.usize(..6000);
        let frame = history[0].add(0, fact, &value(random, length));
        assert!(owner.write(&[frame], &mut history).unwrap());
    }
    (owner, history)
}

fn pieces(owner: &Owner, mut after: u64, through: u64, max_bytes: usize) -> Vec<SegmentEntries> {
    let next = || {
        // A plan that is shortened must come to the same.
        let planned_bytes = if after.is_multiple_of(2) { max_bytes } else { 2 << 20 };
        let mut plan = owner.groups[0].log.plan_entries(after, after as i64 + 1, through, planned_bytes);
        if planned_bytes > max_bytes {
            plan.shorten(max_bytes);
        }
        let piece = owner.store.reader.read_entries(&plan).unwrap()?;
        after = piece.frames.last().unwrap().index;
        Some(piece)
    };
    std::iter::from_fn(next).collect()
}

#[test]
fn any_range_of_entries_reads_back_as_it_was_written() {
    for_seeds(10, |random| {
        let (owner, history) = leader(random);
        let written = &history[0].entries;
        for max_bytes in [1, 20_000, 1 << 20] {
            let after = random.u64(..written.len() as u64);
            let through = random.u64(after..written.len() as u64);
            let pieces = pieces(&owner, after, through, max_bytes);
            assert!(pieces.iter().flat_map(|piece| &piece.frames).map(|frame| frame.index).eq(after + 1..=through));
            for SegmentEntries { outline, frames } in pieces {
                assert!(frames.len() == 1 || frames.iter().map(Frame::length).sum::<usize>() <= max_bytes);
                for Frame { index, payload, .. } in frames {
                    let (expected, earlier) = (&written[index as usize], &written[..=index as usize]);
                    assert_eq!((&payload.head, &payload.body), (&expected.head, &expected.body));
                    let base = earlier.iter().rposition(|payload| Fact::of(payload) == Fact::StartSegment);
                    assert_eq!(Some(outline.base_offset as usize), base);
                }
            }
        }
    });
}

#[test]
fn a_follower_on_the_shortest_runs_gains_on_a_log_that_grows_by_many_entries_between_them() {
    let mut history = History::default();
    let mut owner = Owner::open(&SimDisk::new(0), &mut history).unwrap();
    let mut grow = |owner: &mut Owner, entries| {
        let frames = Vec::from_iter((0..entries).map(|_| history[0].add(0, Fact::Append, &[1; 500])));
        assert!(owner.write(&frames, &mut history).unwrap());
        frames.last().unwrap().index
    };
    let (mut held, mut last, mut runs) = (0, grow(&mut owner, 100), 0);
    while held < last {
        let before = owner.groups[0].log.appended_bytes;
        last = grow(&mut owner, 10);
        let log = &owner.groups[0].log;
        let mut plan = log.plan_entries(held, held as i64 + 1, last, 2 << 20);
        plan.grown_bytes = (log.appended_bytes - before) as usize;
        plan.shorten(1);
        held = owner.store.reader.read_entries(&plan).unwrap().unwrap().frames.last().unwrap().index;
        runs += 1;
        assert!(runs <= 12, "the follower holds {held} of {last} entries");
    }
    assert!(runs >= 10);
}

#[test]
fn entries_without_records_at_the_end_of_a_segment_are_found() {
    let mut history = History::default();
    let mut owner = Owner::open(&SimDisk::new(0), &mut history).unwrap();
    let with_records = history[0].add(0, Fact::Append, b"records");
    owner.write(std::slice::from_ref(&with_records), &mut history).unwrap();
    let later = [Frame { index: 1, payload: Payload::default(), ..with_records }];
    owner.groups[0].log.append(1, owner.store.journal.write(&later).unwrap()[0], None);
    owner.groups[0].log.start_segment(1);
    for _in_journal_then_in_file in 0..2 {
        let read =
            |after| owner.store.reader.read_entries(&owner.groups[0].log.plan_entries(after, 1, 9, 1000)).unwrap();
        assert_eq!(read(0).map(|piece| piece.frames[0].index), Some(1));
        assert!(read(1).is_none());
        owner.store.journal.close_file().unwrap();
        owner.move_files(1).unwrap();
    }
}

fn install(follower: &mut Owner, pieces: &[SegmentEntries]) -> Result<(), Error> {
    let (Store { reader, mover, files, .. }, log) = (&mut follower.store, &mut follower.groups[0].log);
    let mut received = ReceivedLog::new(GROUP, log.name(), 5, Default::default());
    pieces.iter().try_for_each(|piece| reader.rewriter().receive(&mut received, piece))?;
    log.replace_all(received);
    // The snapshot's start is past the old log, whose files recovery still needs.
    mover.delete(&log.drop_below(FIRST as i64))?;
    let (state, handed) = (Bytes::from_static(b"snapshot"), Some(log.hand_over(files.closed().end - 1)));
    let group =
        GroupHandover { group: GROUP, state, kept_bytes: 0, log: handed, unapplied: Vec::new(), void_through: None };
    let mut needless = Vec::new();
    mover.run(files.closed(), Handover { groups: vec![group], forgotten: Vec::new() }, |moved| {
        needless = log.release_replaced(moved.groups[0].1.as_ref().unwrap());
    })?;
    mover.delete(&needless)
}

#[test]
fn a_crash_leaves_either_the_old_log_or_the_whole_snapshot() {
    let (owner, history) = leader(&mut Rng::with_seed(0));
    let (pieces, end) = (pieces(&owner, FIRST - 1, u64::MAX, 100_000), history[0].acknowledged as i64);
    let mut outcomes = Vec::new();
    for operations in 0.. {
        let (disk, mut old) = (SimDisk::new(operations), History::default());
        let mut follower = Owner::open(&disk, &mut old).unwrap();
        follower.write(&[old[0].add(0, Fact::Append, b"old")], &mut old).unwrap();
        follower.store.journal.close_file().unwrap();
        follower.move_files(1).unwrap();
        disk.schedule(Fault::PowerLoss, operations);
        let is_done = install(&mut follower, &pieces).is_ok();
        disk.cancel_fault();
        disk.lose_power();

        let mut store = Store::open(disk.mount(), crate::owner::IDENTITY, crate::owner::JOURNAL_BYTES).unwrap();
        let checkpoint = store.groups.remove(&GROUP).unwrap().checkpoint.unwrap();
        let (is_new, stored) = (checkpoint.state == "snapshot", checkpoint.log.unwrap());
        assert_eq!(disk.files().keys().filter(|name| name.ends_with(".segment")).count(), stored.segment_ids().count());
        let log = Log::new(GROUP, follower.groups[0].log.name(), stored);
        let (written, offsets) = if is_new { (&history[0], FIRST as i64..end) } else { (&old[0], 0..1) };
        for offset in offsets.step_by(7) {
            let read = store.reader.read(&log.plan(offset, end, 1).unwrap(), 1, true).unwrap();
            assert!(read.batches[0] == written.batch(offset), "offset {offset} has changed");
        }
        outcomes.push(is_new);
        if is_done {
            break;
        }
    }
    assert!(!outcomes[0] && outcomes[outcomes.len() - 1]);
}
