//! Kafka takes groups, transactional ids, producers and aborted transactions until its memory runs out.

use crate::support::*;

const FULL: ErrorCode = ErrorCode::POLICY_VIOLATION;

fn allowing_one(setting: &str) -> Semel {
    Launcher::new().set("semel.coordinator.shards=1").set(&format!("{setting}=1")).start()
}

fn await_warning(semel: &Semel, setting: &str) {
    eventually("the log names the setting", || semel.process.log().contains(&format!("{setting}, which is 1")));
}

#[test]
fn a_new_group_is_refused_past_the_limit() {
    let semel = allowing_one("semel.max.groups");
    let (partition, old, new) = (semel.partition(), semel.new_group(), semel.new_group());
    assert_eq!(semel.commit_offset(&old, &partition, 1), Ok(()));
    assert_eq!(semel.commit_offset(&new, &partition, 1), Err(FULL));
    assert_eq!(semel.call(&new.join_request()).error_code, FULL);
    await_warning(&semel, "semel.max.groups");
    assert_eq!(semel.commit_offset(&old, &partition, 2), Ok(()));
    assert_eq!(semel.process.log().matches("refusing new groups").count(), 1);
    semel.delete_group(&old.group).unwrap();
    assert_eq!(semel.commit_offset(&new, &partition, 1), Ok(()));
}

#[test]
fn a_new_transactional_id_is_refused_past_the_limit() {
    let semel = allowing_one("semel.max.transactional.ids");
    let old = semel.transactor(Protocol::Second);
    assert_eq!(semel.init_producer(Some("new"), 60_000, Producer::NONE), Err(FULL));
    await_warning(&semel, "semel.max.transactional.ids");
    assert_eq!(semel.successor(&old).producer.id, old.producer.id);
}

#[test]
fn a_new_producer_is_refused_past_the_limit() {
    let semel = allowing_one("semel.max.producers.per.partition");
    let (partition, old, new) = (semel.partition(), semel.idempotent_producer(), semel.idempotent_producer());
    assert_eq!(semel.produce(&partition, old.batch(0, &["a"])), Ok(0));
    let response = semel.call(&produce_request(&[(&partition, new.batch(0, &["refused"]))]));
    let refused = &response.responses[0].partition_responses[0];
    assert_eq!(refused.error_code, FULL);
    assert!(refused.error_message.as_ref().unwrap().contains("semel.max.producers.per.partition"));
    assert_eq!(semel.produce(&partition, new.batch(1, &["behind"])), Err(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER));
    assert_eq!(semel.produce(&partition, old.batch(0, &["a"])), Ok(0));
    assert_eq!(semel.produce(&partition, old.batch(1, &["b"])), Ok(1));
    assert_eq!(semel.read(&partition, Committed), ["a", "b"]);
}

#[test]
fn a_new_transaction_is_refused_past_the_limit_of_aborted_ones() {
    let semel = allowing_one("semel.max.aborted.transactions.per.partition");
    let partition = semel.partition();
    let [mut failing, mut open] = [Protocol::Second; 2].map(|protocol| semel.transactor(protocol));
    semel.write(&mut open, &partition, &["a"]);
    semel.write(&mut failing, &partition, &["aborted"]);
    semel.end(&mut failing, Abort);
    eventually("the marker has landed", || semel.end_offset(&partition) == 3);
    assert_eq!(semel.write_at(&failing, &partition, 0, &["refused"]), Err(FULL));
    await_warning(&semel, "semel.max.aborted.transactions.per.partition");
    semel.end(&mut failing, Abort);
    semel.write(&mut open, &partition, &["b"]);
    semel.end(&mut open, Commit);
    assert_eq!(semel.read(&partition, Committed), ["a", "b"]);
    semel.delete_records(&partition, semel.end_offset(&partition)).unwrap();
    semel.write(&mut failing, &partition, &["c"]);
}
