//! A full disk refuses writes, goes on serving reads, and loses nothing.

use rustix::process::{Pid, Resource, Rlimit, prlimit};
use wire::messages::produce::ProduceRequest;

use super::shim::{Disk, Fault};
use crate::{compaction, support::*};

fn value(sequence: i32) -> String {
    format!("{sequence:20000}")
}

fn request(partition: &Partition, producer: Producer, sequence: i32) -> ProduceRequest {
    ProduceRequest { timeout_ms: 1000, ..produce_request(&[(partition, producer.batch(sequence, &[value(sequence)]))]) }
}

/// Returns the first sequence that is refused, and the error, which producers must retry.
fn write_until_refused(semel: &Semel, partition: &Partition, producer: Producer, from: i32) -> (i32, ErrorCode) {
    let refusal = |sequence| Some((sequence, first_offset(semel.call(&request(partition, producer, sequence))).err()?));
    let (sequence, code) = (from..1000).find_map(refusal).expect("the journal has a budget");
    assert!([ErrorCode::KAFKA_STORAGE_ERROR, ErrorCode::REQUEST_TIMED_OUT].contains(&code), "{code}");
    (sequence, code)
}

#[track_caller]
fn assert_holds(semel: &Semel, partition: &Partition, count: i32) {
    let stored = semel.read(partition, Committed);
    assert!(stored == Vec::from_iter((0..count).map(value)), "{} records, not {count}", stored.len());
}

fn fill_and_free(fault: Fault) {
    let (disk, mut semel) = Disk::under(Launcher::new());
    let (partition, producer) = (semel.partition(), semel.idempotent_producer());
    first_offset(semel.call(&request(&partition, producer, 0))).unwrap();
    disk.begin(fault);
    let (refused, _) = write_until_refused(&semel, &partition, producer, 1);
    assert_holds(&semel, &partition, refused);
    assert!(semel.process.log().contains("the disk is full"));

    disk.end(fault);
    eventually("the resend is stored", || first_offset(semel.call(&request(&partition, producer, refused))).is_ok());
    semel.flush_journal();
    semel.kill_and_resume();
    assert_holds(&semel, &partition, refused + 1);
}

#[test]
fn writes_resume_once_segments_can_grow_again() {
    fill_and_free(Fault::NoGrowth);
}

#[test]
fn writes_resume_once_the_journal_can_be_written_again() {
    fill_and_free(Fault::NoWrites);
}

#[test]
fn a_limit_on_the_size_of_files_is_a_full_disk() {
    let semel = Semel::start();
    let (partition, producer) = (semel.partition(), semel.idempotent_producer());
    let limit = Rlimit { current: Some(256 << 10), maximum: Some(256 << 10) };
    prlimit(Pid::from_raw(semel.process.id() as i32), Resource::Fsize, limit).unwrap();
    let (refused, _) = write_until_refused(&semel, &partition, producer, 0);
    assert_holds(&semel, &partition, refused);
}

#[test]
fn a_batch_behind_a_refused_one_is_not_called_out_of_order() {
    let (disk, semel) = Disk::under(Launcher::new());
    let ([partition, other], producer) = (semel.partitions(), semel.idempotent_producer());
    disk.begin(Fault::NoGrowth);
    let (refused, code) = write_until_refused(&semel, &partition, producer, 0);
    disk.end(Fault::NoGrowth);
    eventually("writes resume", || semel.produce(&other, batch(&["a"])).is_ok());

    let send = |sequence| first_offset(semel.call(&request(&partition, producer, sequence)));
    assert_eq!(send(refused + 1), Err(code));
    assert_eq!([send(refused), send(refused + 1)], [Ok(refused.into()), Ok(i64::from(refused) + 1)]);
}

#[test]
fn on_a_full_disk_the_broker_restarts_ends_transactions_and_deletes() {
    let (disk, mut semel) = Disk::under(Launcher::new());
    let ([partition, transacted], producer) = (semel.partitions(), semel.idempotent_producer());
    let (needless, mut transactor) = (semel.partition(), semel.transactor(Protocol::Second));
    semel.append(&needless, &["x"]);
    semel.write(&mut transactor, &transacted, &["a"]);
    semel.flush_journal();
    disk.begin(Fault::NoGrowth);
    let (refused, _) = write_until_refused(&semel, &partition, producer, 0);
    semel.kill_and_resume();

    assert_holds(&semel, &partition, refused);
    semel.end(&mut transactor, Commit);
    assert_eq!(semel.read(&transacted, Committed), ["a"]);
    semel.delete_topic(&needless.topic).unwrap();
    eventually("the deleted topic's space is freed", || semel.files_of(&needless, "segment").is_empty());
    semel.stop();
}

#[test]
fn groups_cannot_use_up_the_room_that_deleting_needs() {
    let (disk, semel) = Disk::under(Launcher::new());
    let (partition, producer) = (semel.partition(), semel.idempotent_producer());
    disk.begin(Fault::NoGrowth);
    write_until_refused(&semel, &partition, producer, 0);
    eventually("joining is refused", || {
        let newcomer = Member { instance_id: Some("static".into()), ..semel.new_group() };
        let joined = semel.call(&newcomer.join_request());
        let member = Member { id: joined.member_id, generation: joined.generation_id, ..newcomer };
        let _ = semel.sync(&member, &[]);
        joined.error_code == ErrorCode::COORDINATOR_NOT_AVAILABLE
    });
    semel.delete_topic(&partition.topic).unwrap();
}

#[test]
fn compaction_gives_way_to_a_full_disk_and_leaves_nothing_behind() {
    let (disk, mut semel) = Disk::under(compaction::launcher());
    let (partition, mut transactor) = (compaction::compacted(&semel, &[]), semel.transactor(Protocol::Second));
    // Holds the cleaner back until the disk is full.
    semel.write(&mut transactor, &partition, &["a=1", "a=2"]);
    compaction::roll(&semel, &partition, "end=1");
    semel.flush_journal();
    disk.begin(Fault::NoGrowth);
    semel.end(&mut transactor, Commit);
    eventually("the cleaner gives up", || semel.process.log().contains("put off for a minute: the disk is full"));
    assert_eq!(semel.read(&partition, Committed), ["a=1", "a=2", "end=1"]);
    assert!(semel.files("segment").iter().all(|file| file.to_string_lossy().ends_with("-0.segment")));

    disk.end(Fault::NoGrowth);
    semel.kill_and_resume();
    eventually("the old value is gone", || semel.read(&partition, Committed)[0] == "a=2");
}
