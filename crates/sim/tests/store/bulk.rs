//! Large batches are written once, and their space and their bytes go with their segments.

use fastrand::Rng;
use semel_sim::{
    disk::{Fault, SimDisk},
    for_seeds,
};
use store::Access;

use crate::{
    owner::{History, LARGE_BYTES, Owner},
    written::{Fact, GROUPS},
};

fn bytes_in(disk: &SimDisk, extension: &str) -> u64 {
    disk.files().iter().filter(|(name, _)| name.ends_with(extension)).map(|(_, length)| length).sum()
}

fn bulk_files_hold(disk: &SimDisk, filler: u8) -> bool {
    let holds = |name: &String| disk.read(name).windows(16).any(|bytes| bytes == [filler; 16]);
    disk.files().keys().filter(|name| name.ends_with(".bulk")).any(holds)
}

fn start_over(owner: &mut Owner, history: &mut History, group: usize) {
    let frame = history[group].add(group, Fact::StartOver, b"");
    assert!(owner.write(&[frame], history).unwrap());
    while owner.store.mover.free_some().unwrap() {}
}

#[test]
fn a_bulk_file_keeps_the_large_batches_of_live_segments_and_not_a_byte_more() {
    const SMALL: u8 = 0xA0;
    const FILLERS: [u8; 2] = [0xA1, 0xA2];
    let (disk, mut history) = (SimDisk::new(0), History::default());
    let mut owner = Owner::open(&disk, &mut history).unwrap();
    for _ in 0..20 {
        let mut frames = vec![history[0].add(0, Fact::Append, &[SMALL; 100])];
        frames.extend([0, 1].map(|group| history[group].add(group, Fact::Append, &[FILLERS[group]; 2 * LARGE_BYTES])));
        frames.push(history[1].add(1, Fact::Append, &[SMALL; 100]));
        assert!(owner.write(&frames, &mut history).unwrap());
    }
    owner.move_files(u64::MAX).unwrap();
    while owner.store.mover.free_some().unwrap() {}
    assert_eq!([SMALL, FILLERS[0], FILLERS[1]].map(|filler| bulk_files_hold(&disk, filler)), [false, true, true]);
    owner.assert_intact(&history);
    let plans = [1, 0, 1].map(|group| (owner.groups[group].log.plan(0, 40, usize::MAX).unwrap(), 1 << 20));
    for (read, group) in owner.store.reader.read_segments(&plans).unwrap().into_iter().zip([1, 0, 1]) {
        let expected = (0..read.end_offset).map(|offset| history[group].batch(offset));
        assert!(read.end_offset > 10 && read.batches.into_iter().eq(expected));
    }

    start_over(&mut owner, &mut history, 0);
    assert_eq!(FILLERS.map(|filler| bulk_files_hold(&disk, filler)), [false, true]);
    owner.assert_intact(&history);
    start_over(&mut owner, &mut history, 1);
    assert_eq!(bytes_in(&disk, ".bulk") + bytes_in(&disk, ".owners"), 0);
}

#[test]
fn no_crash_leaves_a_bulk_file_behind_its_segments() {
    let mut times_kept = 0;
    for_seeds(60, |random: &mut Rng| {
        let (disk, mut history) = (SimDisk::new(random.u64(..)), History::default());
        for _ in 0..6 {
            disk.schedule(random.choice(Fault::ALL).unwrap(), random.u64(..300));
            let _ = Owner::open(&disk, &mut history).and_then(|mut owner| owner.work(60, random, &mut history));
            disk.cancel_fault();
            times_kept += usize::from(bytes_in(&disk, ".bulk") > 0);
        }
        let mut owner = Owner::open(&disk, &mut history).unwrap();
        while owner.store.mover.free_some().unwrap() {}
        owner.assert_intact(&history);
        (0..GROUPS).for_each(|group| start_over(&mut owner, &mut history, group));
        assert_eq!(bytes_in(&disk, ".bulk") + bytes_in(&disk, ".owners"), 0);
    });
    assert!(times_kept > 100, "{times_kept}");
}

#[test]
fn the_index_of_a_move_that_failed_never_comes_back() {
    for_seeds(20, |random| {
        let (disk, mut history) = (SimDisk::new(random.u64(..)), History::default());
        let mut owner = Owner::open(&disk, &mut history).unwrap();
        let frames = Vec::from_iter((0..5).map(|_| history[0].add(0, Fact::Append, &[5; 70_000])));
        owner.write(&frames, &mut history).unwrap();
        // The segment is in the manifest, so recovery leaves its index alone.
        owner.move_files(1).unwrap();
        disk.strike_copies(Fault::Kill);
        owner.move_files(u64::MAX).unwrap();
        let (_, disk) = disk.take_struck_copies().into_iter().find(|(at, _)| at.name.starts_with("manifest")).unwrap();
        let index = disk.files().into_keys().find(|name| name.ends_with(".index")).unwrap();
        disk.mount().open(&index, Access::Bytes, false).unwrap().sync().unwrap();

        // The first try wrote references, and this one copies.
        let mut owner = Owner::open(&disk, &mut history).unwrap();
        owner.store.files.write_once_from(usize::MAX);
        owner.move_files(u64::MAX).unwrap();
        disk.lose_power();
        assert!(Owner::open(&disk, &mut history).unwrap().read_all(&history, 1).is_empty());
    });
}
