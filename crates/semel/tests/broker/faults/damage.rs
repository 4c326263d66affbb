//! Stored bytes that change while the broker is stopped.

use std::fs;
use std::path::Path;

use crate::support::*;

const RECORDS: usize = 40;
const DAMAGED: usize = 20;

fn values() -> Vec<String> {
    (0..RECORDS).map(|number| format!("record {number:02}.{:10000}", "")).collect()
}

fn flip(path: &Path, choose: impl FnOnce(&[u8]) -> usize) {
    let mut bytes = fs::read(path).unwrap();
    let position = choose(&bytes);
    bytes[position] ^= 1;
    fs::write(path, bytes).unwrap();
}

fn flip_text(path: &Path, text: &str) {
    flip(path, |bytes| bytes.windows(text.len()).position(|window| window == text.as_bytes()).unwrap());
}

/// A stopped broker, with a partition whose records are all in one segment.
fn stopped_with_segment() -> (Semel, Partition) {
    let mut semel = Semel::start();
    let partition = semel.partition();
    semel.append(&partition, &values());
    semel.flush_journal();
    semel.stop();
    (semel, partition)
}

#[track_caller]
fn assert_start_refused(semel: &Semel, damaged: &Path, phrase: &str) {
    let before = fs::read(damaged).ok();
    semel.launcher.spawn().await_exit().assert(1, &[damaged.to_str().unwrap(), phrase]);
    assert!(fs::read(damaged).ok() == before, "the evidence was changed");
}

#[test]
fn a_damaged_journal_stops_the_start() {
    let mut semel = Semel::start();
    semel.append(&semel.partition(), &["damaged", "later"]);
    semel.kill();
    let journal = &semel.files("journal")[0];
    flip_text(journal, "damaged");
    assert_start_refused(&semel, journal, "is damaged at byte");
}

#[test]
fn after_a_clean_stop_damage_to_the_last_write_is_not_taken_for_a_tear() {
    let mut semel = Semel::start();
    semel.append(&semel.partition(), &["damaged"]);
    semel.stop();
    let journal = &semel.files("journal")[0];
    flip_text(journal, "damaged");
    assert_start_refused(&semel, journal, "is damaged at byte");
}

#[test]
fn a_damaged_manifest_stops_the_start() {
    let (semel, partition) = stopped_with_segment();
    let manifest = semel.launcher.data().join("manifest");
    flip_text(&manifest, &partition.topic);
    assert_start_refused(&semel, &manifest, "is damaged at byte");
}

#[test]
fn a_missing_file_is_not_taken_for_an_empty_directory() {
    let (semel, _) = stopped_with_segment();
    let [manifest, identity, aside] =
        ["manifest", "semel.properties", "aside"].map(|name| semel.launcher.data().join(name));
    for missing in [manifest, identity, semel.files("journal").remove(0)] {
        fs::rename(&missing, &aside).unwrap();
        assert_start_refused(&semel, &missing, "");
        fs::rename(&aside, &missing).unwrap();
    }
}

#[test]
fn a_newer_format_is_left_alone() {
    let mut semel = Semel::start();
    semel.stop();
    let identity = semel.launcher.data().join("semel.properties");
    let newer = fs::read_to_string(&identity).unwrap().replace("format.version=", "format.version=9");
    fs::write(&identity, &newer).unwrap();
    semel.launcher.spawn().await_exit().assert(1, &["holds data format 9", "Nothing was changed"]);
    assert_eq!(fs::read_to_string(&identity).unwrap(), newer);
}

#[test]
fn a_damaged_or_missing_index_is_rebuilt() {
    let (mut semel, partition) = stopped_with_segment();
    let index = semel.files_of(&partition, "index").remove(0);
    let harms: [fn(&Path); 2] = [|index| flip(index, |bytes| bytes.len() / 2), |index| fs::remove_file(index).unwrap()];
    for harm in harms {
        harm(&index);
        semel.resume();
        for (offset, value) in (0..).zip(values()) {
            let first = &semel.fetch(&partition, offset, Committed).unwrap().batches[0];
            assert!(offsets_and_values(first) == [(offset, value)], "from {offset}");
        }
        assert!(semel.process.log().contains("rebuilding an index"));
        semel.stop();
    }
}

fn assert_offline_until_deleted(harm: fn(&Path), first_sound_offset: usize) {
    let (mut semel, partition) = stopped_with_segment();
    let segment = semel.files_of(&partition, "segment").remove(0);
    harm(&segment);
    semel.resume();

    assert_eq!(semel.fetch(&partition, DAMAGED as i64, Committed), Err(ErrorCode::CORRUPT_MESSAGE));
    assert_eq!(semel.produce(&partition, batch(&["refused"])), Err(ErrorCode::KAFKA_STORAGE_ERROR));
    assert!(semel.process.log().contains(segment.to_str().unwrap()));
    assert_eq!(semel.produce(&semel.partition(), batch(&["elsewhere"])), Ok(0));

    semel.delete_records(&partition, first_sound_offset as i64).unwrap();
    assert_eq!(semel.produce(&partition, batch(&["new"])), Ok(RECORDS as i64));
    semel.flush_journal();
    assert!(semel.read(&partition, Committed) == [&values()[first_sound_offset..], &["new".into()]].concat());
}

#[test]
fn a_damaged_segment_takes_its_partition_offline_until_the_damage_is_deleted() {
    // A read starts at the index's nearest mark, so the cure must reach the one after the damage.
    assert_offline_until_deleted(|segment| flip_text(segment, &format!("record {DAMAGED}.")), DAMAGED + 10);
}

#[test]
fn a_missing_or_shortened_segment_is_not_passed_over_in_silence() {
    let shorten = |segment: &Path| fs::File::options().write(true).open(segment).unwrap().set_len(100_000).unwrap();
    assert_offline_until_deleted(shorten, RECORDS);
    assert_offline_until_deleted(|segment| fs::remove_file(segment).unwrap(), RECORDS);
}

#[test]
fn damage_can_be_deleted_from_a_topic_that_is_only_compacted() {
    let mut semel = Semel::start();
    let partition = semel.partition_with(&["cleanup.policy=compact"]);
    semel.append(&partition, &["a=damaged"]);
    semel.flush_journal();
    semel.append(&partition, &["b=sound"]);
    semel.stop();
    flip_text(&semel.files_of(&partition, "segment")[0], "damaged");
    semel.resume();

    assert_eq!(semel.delete_records(&partition, 1), Err(ErrorCode::POLICY_VIOLATION));
    assert_eq!(semel.fetch(&partition, 0, Committed), Err(ErrorCode::CORRUPT_MESSAGE));
    assert_eq!(semel.delete_records(&partition, 2), Err(ErrorCode::POLICY_VIOLATION));
    assert_eq!(semel.delete_records(&partition, 1), Ok(1));
    assert_eq!(semel.read(&partition, Committed), ["b=sound"]);
}
