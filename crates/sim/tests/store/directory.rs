//! A directory is upgraded, or set aside, as a whole, wherever a crash comes.

use fastrand::Rng;
use semel_sim::disk::{Fault, SimDisk};
use store::{Access, Error, FORMAT_VERSION, Identity, Store};

use crate::owner::{History, IDENTITY, JOURNAL_BYTES, Owner};

const IDENTITY_FILE: &str = "semel.properties";

fn used_disk() -> (SimDisk, History) {
    let (disk, mut history) = (SimDisk::new(0), History::default());
    Owner::open(&disk, &mut history).unwrap().work(60, &mut Rng::with_seed(0), &mut history).unwrap();
    disk.lose_power();
    (disk, history)
}

/// Interrupts `act` at each of its operations by each fault, and checks what a power loss then leaves.
fn at_every_crash(disk: &SimDisk, act: impl Fn(&SimDisk) -> Result<(), Error>, check: impl Fn(&SimDisk)) {
    for fault in Fault::ALL {
        for operations in 0.. {
            let disk = disk.fork(operations);
            disk.schedule(fault, operations);
            let is_done = act(&disk).is_ok();
            disk.cancel_fault();
            if operations % 2 == 0 {
                disk.lose_power();
            }
            check(&disk);
            if is_done {
                break;
            }
        }
    }
}

fn of_format_1() -> (SimDisk, History) {
    let (disk, history) = used_disk();
    let file = disk.mount().open(IDENTITY_FILE, Access::Bytes, false).unwrap();
    file.write_all_at(b"format.version=1", 0).and_then(|()| file.sync()).unwrap();
    (disk, history)
}

#[test]
fn format_1_is_upgraded_when_it_opens() {
    let (disk, history) = of_format_1();
    let open = |disk: &SimDisk| Owner::open(disk, &mut history.clone());
    let check = |disk: &SimDisk| {
        open(disk).unwrap().assert_intact(&history);
        disk.lose_power();
        assert!(disk.read(IDENTITY_FILE).starts_with(format!("format.version={FORMAT_VERSION}\n").as_bytes()));
    };
    at_every_crash(&disk, |disk| open(disk).map(drop), check);
}

#[test]
fn a_full_disk_stops_the_upgrade_and_leaves_format_1() {
    let (disk, mut history) = of_format_1();
    Store::peek(disk.mount()).unwrap().unwrap();
    disk.limit_free_space(Some(0));
    assert!(matches!(Owner::open(&disk, &mut history), Err(Error::DiskFull { .. })));
    assert!(disk.read(IDENTITY_FILE).starts_with(b"format.version=1\n"));
}

#[test]
fn setting_aside_deletes_nothing_and_leaves_the_old_directory_or_a_fresh_one() {
    let (disk, history) = used_disk();
    let (before, fresh) = (disk.files(), Identity { salt: 8, has_joined: true, ..IDENTITY });
    let rebuild =
        |disk: &SimDisk| Store::set_aside(disk.mount()).and_then(|_| Store::open(disk.mount(), fresh, JOURNAL_BYTES));
    let check = |disk: &SimDisk| {
        if Store::peek(disk.mount()).unwrap() == Some(IDENTITY) {
            return Owner::open(disk, &mut history.clone()).unwrap().assert_intact(&history);
        }
        let store = Store::open(disk.mount(), fresh, JOURNAL_BYTES).unwrap();
        assert!(store.identity == fresh && store.groups.is_empty());
        disk.lose_power();
        let after = disk.files();
        let is_kept = |(name, length): (&String, &u64)| after.get(&format!("damaged-1/{name}")) == Some(length);
        assert!(before.iter().all(is_kept), "{before:?} became {after:?}");
    };
    at_every_crash(&disk, |disk| rebuild(disk).map(drop), check);
}
