//! The simulated disk must be as harsh as it claims, or the tests that use it prove nothing.

use std::{collections::BTreeSet, io::ErrorKind, sync::Arc};

use semel_sim::disk::{Action, Fault, Operation, SimDisk};
use store::{Access, Disk, File};

const SECTOR_BYTES: usize = 512;

/// A file of three sectors of ones, all durable.
fn durable_file(disk: &SimDisk) -> (Arc<dyn Disk>, Box<dyn File>) {
    let mount = disk.mount();
    let file = mount.open("file", Access::Bytes, true).unwrap();
    file.write_all_at(&[1; 3 * SECTOR_BYTES], 0).unwrap();
    file.sync().unwrap();
    mount.sync_folder("").unwrap();
    (mount, file)
}

fn sectors(disk: &SimDisk) -> Vec<u8> {
    let bytes = disk.read("file");
    assert!(bytes.chunks(SECTOR_BYTES).all(|sector| sector.iter().all(|byte| *byte == sector[0])));
    bytes.into_iter().step_by(SECTOR_BYTES).collect()
}

fn after_power_loss<T: Ord>(disk: &SimDisk, observe: impl Fn(&SimDisk) -> T) -> BTreeSet<T> {
    (0..1000).map(|seed| disk.fork(seed)).inspect(SimDisk::lose_power).map(|fork| observe(&fork)).collect()
}

#[test]
fn each_sector_keeps_any_of_its_versions_since_the_sync() {
    let disk = SimDisk::new(0);
    let (_, file) = durable_file(&disk);
    file.write_all_at(&[2; 2 * SECTOR_BYTES], 0).unwrap();
    file.write_all_at(&[3; 2 * SECTOR_BYTES], 0).unwrap();
    let expected = (1..=3).flat_map(|first| (1..=3).map(move |second| vec![first, second, 1])).collect();
    assert_eq!(after_power_loss(&disk, sectors), expected);
}

#[test]
fn unsynced_names_come_and_go_but_a_rename_is_atomic() {
    let disk = SimDisk::new(0);
    let (mount, _) = durable_file(&disk);
    mount.rename("file", "a").unwrap();
    mount.rename("a", "b").unwrap();
    mount.create_folder("folder").unwrap();
    mount.open("folder/c", Access::Bytes, true).unwrap();
    mount.sync_folder("folder").unwrap();
    let seen = after_power_loss(&disk, |fork| Vec::from_iter(fork.files().into_keys()).join(" "));
    assert_eq!(Vec::from_iter(seen), ["a", "a folder/c", "b", "b folder/c", "file", "file folder/c"]);
}

#[test]
fn a_killed_process_leaves_its_writes_in_the_cache_only() {
    let disk = SimDisk::new(0);
    let (_, file) = durable_file(&disk);
    disk.schedule(Fault::Kill, 1);
    file.write_all_at(&[2; SECTOR_BYTES], 0).unwrap();
    assert!(file.sync().is_err() && file.length().is_err());
    assert_eq!(disk.take_interrupted(), Some(Operation { action: Action::Sync, name: "file".into() }));
    assert_eq!(sectors(&disk), [2, 1, 1]);
    assert_eq!(after_power_loss(&disk, sectors), [vec![1, 1, 1], vec![2, 1, 1]].into());
}

#[test]
fn a_second_sync_does_not_save_what_a_failed_one_lost() {
    let stored = (0..20).map(|seed| {
        let disk = SimDisk::new(seed);
        let (_, file) = durable_file(&disk);
        disk.schedule(Fault::FailedSync, 0);
        file.write_all_at(&[2; SECTOR_BYTES], 0).unwrap();
        assert!(file.sync().is_err() && file.sync().is_ok());
        assert_eq!(sectors(&disk), [2, 1, 1]);
        file.drop_cache().unwrap();
        sectors(&disk)[0]
    });
    assert_eq!(BTreeSet::from_iter(stored), [1, 2].into());
}

#[test]
fn a_full_disk_lets_files_change_but_not_grow() {
    let disk = SimDisk::new(0);
    let (_, file) = durable_file(&disk);
    disk.limit_free_space(Some(0));
    assert_eq!(file.write_all_at(&[2; 4 * SECTOR_BYTES], 0).unwrap_err().kind(), ErrorKind::StorageFull);
    assert_eq!(sectors(&disk), [2, 2, 2]);
    disk.limit_free_space(None);
    file.allocate(4 * SECTOR_BYTES as u64).unwrap();
    assert_eq!(sectors(&disk), [2, 2, 2, 0]);
}
