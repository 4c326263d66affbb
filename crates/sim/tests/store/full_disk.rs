//! A full disk refuses writes, keeps serving reads, and loses nothing.

use semel_sim::{disk::SimDisk, for_seeds};
use store::Room;

use crate::{
    owner::{FILE_BYTES, History, Owner},
    written::Fact,
};

#[test]
fn a_full_disk_stops_nothing_but_writes_and_only_while_it_is_full() {
    let mut times_refused = 0;
    for_seeds(60, |random| {
        let (disk, mut history) = (SimDisk::new(random.u64(..)), History::default());
        let mut owner = Owner::open(&disk, &mut history).unwrap();
        for _ in 0..5 {
            disk.limit_free_space(Some(random.u64(..3 * FILE_BYTES as u64)));
            owner.work(30, random, &mut history).unwrap();
            times_refused += usize::from(owner.store.files.room() == Room::DiskFull);
            if random.bool() {
                disk.lose_power();
                owner = Owner::open(&disk, &mut history).unwrap();
            }
            owner.assert_intact(&history);
        }
        disk.limit_free_space(None);
        let frame = history[0].add(0, Fact::Append, b"there is room again");
        assert!(owner.write(&[frame], &mut history).unwrap());
        owner.move_files(u64::MAX).unwrap();
        assert_eq!(owner.store.files.room(), Room::Free);
        disk.lose_power();
        Owner::open(&disk, &mut history).unwrap().assert_intact(&history);
    });
    assert!(times_refused > 0);
}

#[test]
fn restarts_on_a_full_disk_do_not_use_up_the_journal() {
    let (disk, mut history) = (SimDisk::new(0), History::default());
    Owner::open(&disk, &mut history).unwrap();
    disk.limit_free_space(Some(0));
    for _ in 0..50 {
        Owner::open(&disk, &mut history).unwrap().store.journal.seal().unwrap();
    }
    let frame = history[0].add(0, Fact::Append, b"still fits");
    assert!(Owner::open(&disk, &mut history).unwrap().write(&[frame], &mut history).unwrap());
}
