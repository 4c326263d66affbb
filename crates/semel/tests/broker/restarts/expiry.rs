//! Timers that Kafka's defaults set to seconds or days.

use wire::messages::join_group::JoinGroupRequest;

use crate::support::*;

fn forgetting_producers_after(milliseconds: u32) -> Semel {
    let expiration = format!("producer.id.expiration.ms={milliseconds}");
    Launcher::new().set(&expiration).set("producer.id.expiration.check.interval.ms=20").start()
}

/// Only a producer that the partition knows is refused for a gap.
fn is_forgotten(semel: &Semel, partition: &Partition, producer: Producer) -> bool {
    semel.produce(partition, producer.batch(1000, &["gap"])).is_ok()
}

#[test]
fn an_idle_producer_is_forgotten_unless_its_transaction_is_open() {
    let semel = forgetting_producers_after(200);
    let (partition, idle) = (semel.partition(), semel.idempotent_producer());
    let mut transactor = semel.transactor(Protocol::Second);
    semel.write(&mut transactor, &partition, &["open"]);
    semel.produce(&partition, idle.batch(0, &["idle"])).unwrap();
    eventually("the idle producer is forgotten", || is_forgotten(&semel, &partition, idle));
    assert_eq!(semel.write_at(&transactor, &partition, 0, &["open"]), Ok(0));
    assert_eq!(semel.stable_offset(&partition), 0);
}

/// Kafka goes by the records' times, and so stores this resend again.
#[test]
fn old_records_do_not_age_their_producer() {
    let semel = forgetting_producers_after(3_600_000);
    let (partition, producer) = (semel.partition(), semel.idempotent_producer());
    let ancient = forge(&producer.batch(0, &["a"]), |header, _| (header.base_timestamp, header.max_timestamp) = (1, 1));
    semel.produce(&partition, ancient.clone()).unwrap();
    // Retention is checked less often than producers are.
    eventually("retention deletes the record", || semel.start_offset(&partition) == 1);
    assert_eq!(semel.produce(&partition, ancient), Ok(0));
}

#[test]
fn an_idle_transactional_id_is_forgotten_unless_its_transaction_is_open() {
    let semel = Launcher::new()
        .set("transactional.id.expiration.ms=1000")
        .set("transaction.remove.expired.transaction.cleanup.interval.ms=20")
        .start();
    let (partition, mut open) = (semel.partition(), semel.transactor(Protocol::First));
    semel.write(&mut open, &partition, &["a"]);
    let idle = semel.transactor(Protocol::First);
    eventually("the id is forgotten", || semel.try_end(&idle, Commit) == Err(ErrorCode::INVALID_PRODUCER_ID_MAPPING));
    assert_ne!(semel.successor(&idle).producer.id, idle.producer.id);
    assert_eq!(semel.try_end(&open, Commit), Ok(open.producer));
}

#[test]
fn a_transaction_times_out_without_waiting_for_a_sweep() {
    let semel = Launcher::new().set("transaction.abort.timed.out.transaction.cleanup.interval.ms=3600000").start();
    let (partition, late) = (semel.partition(), semel.transactor_with_timeout(Protocol::First, 50));
    semel.add(&late, &partition).unwrap();
    eventually("the transaction times out", || semel.end_offset(&partition) == 1);
    assert_eq!(semel.try_end(&late, Commit), Err(ErrorCode::PRODUCER_FENCED));
}

#[test]
fn a_member_that_is_silent_after_a_restart_is_removed() {
    let mut semel = Launcher::new().set("group.min.session.timeout.ms=1").start();
    let group = semel.new_group();
    let request = JoinGroupRequest { session_timeout_ms: 1500, ..group.join_request() };
    let joined = semel.at::<JoinGroupRequest>(3).call(&request);
    let member = Member { id: joined.member_id, generation: joined.generation_id, ..group };
    semel.sync(&member, &[]).unwrap();
    semel.kill_and_resume();
    eventually("the session ends", || semel.describe_group(&member.group).is_ok_and(|group| group.members.is_empty()));
    assert_eq!(semel.heartbeat(&member), Err(ErrorCode::UNKNOWN_MEMBER_ID));
}

#[test]
fn retention_frees_the_disk() {
    let semel = Semel::start();
    let partition = semel.partition_with(&["segment.bytes=1048576", "retention.bytes=1"]);
    semel.append(&partition, &[&"x".repeat(400_000); 8]);
    semel.flush_journal();
    eventually("only the last segment is left", || semel.files_of(&partition, "segment").len() == 1);
    assert_eq!(semel.start_offset(&partition), 6);
}

#[test]
fn an_idle_connection_is_closed_and_a_waiting_one_is_not() {
    let semel = Launcher::new().set("connections.max.idle.ms=1000").start();
    let mut request = fetch_request(&[(&semel.partition(), 0)], Committed);
    request.max_wait_ms = 1500;
    let idle = semel.new_connection();
    assert!(semel.try_call(&request).is_some());
    assert!(idle.is_closed());
}
