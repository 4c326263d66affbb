//! A changed or missing byte is reported or harmless. It is never served, nor taken for a torn tail.

use std::{collections::BTreeSet, path::Path};

use fastrand::Rng;
use semel_sim::{disk::SimDisk, for_seeds};
use store::{Access, BLOCK_BYTES, Error};

use crate::{
    owner::{History, Owner},
    written::Fact,
};

/// A disk with segments and closed journal files, whose last write is sealed.
fn stopped_cleanly(random: &mut Rng) -> (SimDisk, History) {
    let (disk, mut history) = (SimDisk::new(random.u64(..)), History::default());
    let mut owner = Owner::open(&disk, &mut history).unwrap();
    owner.work(random.usize(30..80), random, &mut history).unwrap();
    owner.store.journal.seal().unwrap();
    (disk, history)
}

/// Starts, reads everything, moves everything and reads again. Checks all data as it goes.
fn use_everything(disk: &SimDisk, history: &History) -> Result<(), Error> {
    let mut history = history.clone();
    let files_before = disk.files();
    let mut owner = Owner::open(disk, &mut history).inspect_err(|_| {
        assert_eq!(disk.files(), files_before, "a start that fails must leave the evidence alone");
    })?;
    let mut failures = owner.read_all(&history, 20_000);
    owner.move_files(u64::MAX)?;
    failures.extend(owner.read_all(&history, 1));
    failures.into_values().next().map_or(Ok(()), |failure| Err(failure.error))
}

/// Headers lie at the start of a block, and would seldom be hit by chance.
fn any_position(length: u64, random: &mut Rng) -> u64 {
    let position = random.u64(..length);
    if random.bool() { position } else { (position - position % BLOCK_BYTES as u64 + random.u64(..50)).min(length - 1) }
}

fn kind_of(name: &str) -> String {
    name.split('/').next().unwrap().to_owned()
}

#[test]
fn a_flipped_byte_is_reported_with_its_file_or_does_no_harm() {
    let mut reported = BTreeSet::new();
    for_seeds(8, |random| {
        let (sound, history) = stopped_cleanly(random);
        for (name, length) in sound.files() {
            for _ in 0..4 {
                let (disk, position) = (sound.fork(0), any_position(length, random));
                disk.flip(&name, position, random.u8(1..));
                match use_everything(&disk, &history) {
                    Ok(()) => {}
                    Err(Error::Damaged(damage)) => {
                        assert_eq!(damage.path, Path::new(&name));
                        assert!(damage.position <= position, "{damage} blames a byte after {position}");
                        reported.insert(kind_of(&name));
                    }
                    Err(Error::FormatTooNew { .. }) if name == "semel.properties" => {}
                    Err(other) => panic!("{name} at {position}: {other}"),
                }
            }
        }
    });
    assert_eq!(Vec::from_iter(reported), ["journal", "manifest", "segments", "semel.properties"]);
}

#[test]
fn a_file_that_is_missing_or_cut_short_is_reported_or_does_no_harm() {
    let mut reported = BTreeSet::new();
    for_seeds(8, |random| {
        let (sound, history) = stopped_cleanly(random);
        for (name, length) in sound.files() {
            let cut = random.u64(..length);
            for kept in [None, Some(0), Some(cut), Some(cut - cut % BLOCK_BYTES as u64)] {
                let disk = sound.fork(0);
                match kept {
                    Some(kept) => disk.mount().open(&name, Access::Bytes, false).unwrap().allocate(kept).unwrap(),
                    None => disk.mount().remove(&name).unwrap(),
                }
                match use_everything(&disk, &history) {
                    Ok(()) => {}
                    Err(Error::Damaged(_)) => drop(reported.insert(kind_of(&name))),
                    Err(other) => panic!("{name} cut to {kept:?}: {other}"),
                }
            }
        }
    });
    assert_eq!(Vec::from_iter(reported), ["journal", "manifest", "segments", "semel.properties"]);
}

#[test]
fn the_mover_does_not_copy_a_frame_that_went_bad_in_the_journal() {
    let (disk, mut history) = (SimDisk::new(0), History::default());
    let mut owner = Owner::open(&disk, &mut history).unwrap();
    let frames: Vec<_> = (0..7).map(|_| history[0].add(0, Fact::Append, &[5; 18_000])).collect();
    owner.write(&frames, &mut history).unwrap();
    let name = "journal/000000000001.journal";
    disk.flip(name, 5000, 1);
    assert_eq!(Vec::from_iter(owner.read_all(&history, 1).into_keys()), [(0, 0)]);
    assert!(matches!(owner.move_files(1), Err(Error::Damaged(damage)) if damage.path == Path::new(name)));
    assert!(disk.files().contains_key(name));
}
