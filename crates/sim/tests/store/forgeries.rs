//! Bytes that look like a journal's writes, but that this use of the file did not write as such.

use semel_sim::{
    disk::{Fault, SimDisk},
    for_seeds,
};
use store::{BLOCK_BYTES, Error, Identity, Store};

use crate::{
    owner::{History, IDENTITY, JOURNAL_BYTES, Owner},
    written::{Fact, value},
};

const FIRST_FILE: &str = "journal/000000000001.journal";

fn write_value(owner: &mut Owner, history: &mut History, value: &[u8]) -> Result<bool, Error> {
    let frame = history[0].add(0, Fact::Append, value);
    owner.write(&[frame], history)
}

/// A value that puts another directory's second and third writes exactly where they lay there.
fn forged_value(salt: u64) -> Vec<u8> {
    let first_file = |salt, values: &[&[u8]]| {
        let (disk, mut history) = (SimDisk::new(0), History::default());
        let store = Store::open(disk.mount(), Identity { salt, ..IDENTITY }, JOURNAL_BYTES).unwrap();
        let mut owner = Owner::recover(store, &mut history).unwrap();
        values.iter().for_each(|value| assert!(write_value(&mut owner, &mut history, value).unwrap()));
        disk.read(FIRST_FILE)
    };
    let probe = first_file(salt, &[&[0xEE; 3 * BLOCK_BYTES]]);
    let value_position = probe.windows(8).position(|bytes| bytes == [0xEE; 8]).unwrap();
    first_file(salt, &[b"one", b"two", b"three"])[value_position..3 * BLOCK_BYTES].to_vec()
}

/// How many of a hundred tears of the forged write keep the store from opening.
fn tears_taken_for_damage(forger_salt: u64) -> usize {
    let value = forged_value(forger_salt);
    let fails_to_open = |seed: &u64| {
        let (disk, mut history) = (SimDisk::new(*seed), History::default());
        let mut owner = Owner::open(&disk, &mut history).unwrap();
        disk.schedule(Fault::PowerLoss, 1);
        write_value(&mut owner, &mut history, &value).unwrap_err();
        Owner::open(&disk, &mut history).map(|owner| owner.assert_intact(&history)).is_err()
    };
    (0..100).filter(fails_to_open).count()
}

#[test]
fn a_payload_cannot_pass_for_a_write_without_the_salt() {
    assert_eq!(tears_taken_for_damage(IDENTITY.salt + 1), 0);
    assert!(tears_taken_for_damage(IDENTITY.salt) > 0, "the forgery is not faithful");
}

/// With all frames of one size, each lies exactly on a sound frame from the file's last use, and
/// some sector boundaries fall between frames.
#[test]
fn old_frames_in_a_recycled_file_cannot_complete_a_torn_write() {
    for_seeds(40, |random| {
        let (disk, mut history) = (SimDisk::new(random.u64(..)), History::default());
        let overhead = history[0].clone().add(0, Fact::Append, &[0; 400]).length() - 400;
        let write_header_bytes = 16;
        let lengths = [512 - write_header_bytes, 512, 512, 512].map(|frame_bytes| frame_bytes - overhead);
        for _ in 0..10 {
            let mut owner = Owner::open(&disk, &mut history).unwrap();
            owner.assert_intact(&history);
            let mut write = |owner: &mut Owner| {
                let frames = lengths.map(|length| history[0].add(0, Fact::Append, &value(random, length)));
                owner.write(&frames, &mut history)
            };
            while owner.store.files.closed().end < 4 {
                write(&mut owner).and_then(|_| owner.move_files(1)).unwrap();
            }
            disk.schedule(Fault::PowerLoss, 1);
            write(&mut owner).unwrap_err();
        }
    });
}
