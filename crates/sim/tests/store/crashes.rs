//! What `Journal::write` has returned is there after any crash.

use fastrand::Rng;
use semel_sim::{
    disk::{Fault, SimDisk},
    for_seeds,
};
use store::{Error, Identity, Store};

use crate::{
    owner::{History, IDENTITY, JOURNAL_BYTES, Owner},
    written::{Fact, value},
};

/// One process's life. It ends with the fault, or with its work done.
fn live(disk: &SimDisk, journal_bytes: u64, random: &mut Rng, history: &mut History) -> Result<(), Error> {
    // An interrupted setup starts over under another salt.
    let store = Store::open(disk.mount(), Identity { salt: random.u64(..), ..IDENTITY }, journal_bytes)?;
    let mut owner = Owner::recover(store, history)?;
    // A read that rebuilds an index writes, and so can meet the fault.
    if let Some(failure) = owner.read_all(history, 20_000).into_values().next() {
        return Err(failure.error);
    }
    owner.work(40, random, history)
}

fn crash_repeatedly(disk: &SimDisk, budgets: &[u64], random: &mut Rng) {
    let mut history = History::default();
    for _ in 0..12 {
        let fault = random.choice(Fault::ALL).unwrap();
        let operations = if random.bool() { random.u64(..15) } else { random.u64(..200) };
        disk.schedule(fault, operations);
        let outcome = live(disk, *random.choice(budgets).unwrap(), random, &mut history);
        match (outcome, disk.take_interrupted()) {
            (Ok(()), None) | (Err(Error::SyncFailed { .. }), Some(_)) => {}
            (Err(Error::Io { .. }), Some(_)) if fault != Fault::FailedSync => {}
            (Ok(()), Some(interrupted)) if interrupted.name.ends_with(".index") => {}
            (outcome, interrupted) => panic!("{fault:?} at {interrupted:?} led to {outcome:?}"),
        }
    }
    disk.cancel_fault();
    disk.lose_power();
    Owner::open(disk, &mut history).unwrap().assert_intact(&history);
}

#[test]
fn acknowledged_frames_outlive_any_run_of_crashes() {
    let (mut torn_writes, mut forgotten_names) = (0, 0);
    for_seeds(150, |random| {
        let disk = SimDisk::new(random.u64(..));
        crash_repeatedly(&disk, &[JOURNAL_BYTES], random);
        torn_writes += disk.losses().torn_writes;
        forgotten_names += disk.losses().forgotten_names;
    });
    assert!(torn_writes > 0 && forgotten_names > 0);
}

#[test]
fn a_move_of_many_files_into_many_segments_may_be_cut_off_anywhere() {
    let (disk, mut history, random) = (SimDisk::new(0), History::default(), &mut Rng::with_seed(0));
    let mut owner = Owner::open(&disk, &mut history).unwrap();
    // One segment runs through all of the files, and a dozen others through one or two each.
    while owner.store.files.closed().count() < 6 {
        let fact = if history[1].entries.len().is_multiple_of(3) { Fact::StartSegment } else { Fact::Append };
        let frames =
            [(0, Fact::Append), (1, fact)].map(|(group, fact)| history[group].add(group, fact, &value(random, 300)));
        assert!(owner.write(&frames, &mut history).unwrap());
    }
    disk.strike_copies(Fault::PowerLoss);
    assert!(owner.move_files(u64::MAX).unwrap());
    let struck = disk.take_struck_copies();
    owner.assert_intact(&history);
    assert!(struck.len() > 12 && owner.store.files.closed().is_empty());
    for (_, copy) in struck {
        let mut owner = Owner::open(&copy, &mut history).unwrap();
        owner.move_files(u64::MAX).unwrap();
        owner.assert_intact(&history);
    }
}

#[test]
fn the_journal_can_be_given_another_budget_at_any_restart() {
    for_seeds(60, |random| {
        let budgets = [JOURNAL_BYTES / 2, JOURNAL_BYTES, 3 * JOURNAL_BYTES];
        crash_repeatedly(&SimDisk::new(random.u64(..)), &budgets, random);
    });
}

#[test]
fn the_journal_stays_within_its_budget_by_reusing_files() {
    let (disk, mut history) = (SimDisk::new(0), History::default());
    let mut owner = Owner::open(&disk, &mut history).unwrap();
    owner.work(1000, &mut Rng::with_seed(0), &mut history).unwrap();
    owner.move_files(u64::MAX).unwrap();
    assert!(owner.store.files.closed().start > 100);
    assert!(disk.files().keys().filter(|name| name.starts_with("journal/")).count() <= 8);
    assert!(disk.files()["manifest"] < JOURNAL_BYTES, "the manifest is never rewritten");
}
