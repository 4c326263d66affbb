//! Large batches stay in the journal files that they were written to.

use std::{os::unix::fs::MetadataExt, path::PathBuf};

use crate::support::*;

const VALUE_BYTES: u64 = 100_000;

fn used_bytes(files: Vec<PathBuf>) -> u64 {
    files.iter().filter_map(|file| file.metadata().ok()).map(|file| 512 * file.blocks()).sum()
}

fn fill(semel: &Semel, partitions: &[Partition]) -> Vec<String> {
    let values = Vec::from_iter((0..30).map(|number| format!("{number:02}").repeat(VALUE_BYTES as usize / 2)));
    for value in &values {
        partitions.iter().for_each(|partition| _ = semel.produce(partition, batch(&[value])).unwrap());
    }
    semel.flush_journal();
    values
}

#[test]
fn each_topic_takes_its_share_of_a_bulk_file_with_it() {
    let mut semel = Launcher::new().set("semel.journal.bytes=8388608").start();
    let partitions = [semel.partition(), semel.partition()];
    let values = fill(&semel, &partitions);
    let copied: u64 = partitions.iter().map(|partition| used_bytes(semel.files_of(partition, "segment"))).sum();
    let kept = used_bytes(semel.files("bulk"));
    assert!(kept > 50 * VALUE_BYTES && copied < 15 * VALUE_BYTES, "{kept} bytes were kept, and {copied} copied");

    semel.kill_and_resume();
    semel.delete_topic(&partitions[0].topic).unwrap();
    eventually("half of the space is free", || used_bytes(semel.files("bulk")) < 35 * VALUE_BYTES);
    assert!(semel.read(&partitions[1], Committed) == values);
    semel.delete_topic(&partitions[1].topic).unwrap();
    eventually("all of it is free", || semel.files("bulk").is_empty() && semel.files("owners").is_empty());
}

#[test]
fn batches_below_the_setting_are_copied() {
    let semel = Launcher::new().set("semel.write.once.batch.bytes=200000").start();
    let partitions = [semel.partition()];
    let values = fill(&semel, &partitions);
    assert!(semel.files("bulk").is_empty() && semel.read(&partitions[0], Committed) == values);
}
