//! What moves a log's start: DeleteRecords, age and size.

use crate::support::*;

#[test]
fn delete_records_moves_the_start_forward_up_to_the_high_watermark() {
    let broker = Broker::start();
    let partition = broker.partition();
    broker.produce(&partition, batch(&["a", "b", "c"])).unwrap();
    assert_eq!(broker.delete_records(&partition, 4), Err(ErrorCode::OFFSET_OUT_OF_RANGE));
    assert_eq!(broker.delete_records(&partition, -2), Err(ErrorCode::OFFSET_OUT_OF_RANGE));
    assert_eq!(broker.delete_records(&partition, 2), Ok(2));
    assert_eq!(broker.delete_records(&partition, 1), Ok(2));
    assert_eq!(broker.read(&partition, Committed), ["c"]);
    assert_eq!(broker.delete_records(&partition, LATEST), Ok(3));

    let response = broker.call(&produce_request(&[(&partition, batch(&["d"]))]));
    let result = &response.responses[0].partition_responses[0];
    assert_eq!((result.base_offset, result.log_start_offset), (3, 3));
}

#[test]
fn delete_records_needs_a_policy_that_deletes() {
    let broker = Broker::start();
    let delete_under = |policy| broker.delete_records(&broker.partition_with(&[policy]), 0);
    assert_eq!(delete_under("cleanup.policy=compact"), Err(ErrorCode::POLICY_VIOLATION));
    assert_eq!(delete_under("cleanup.policy=compact,delete"), Ok(0));
}

#[test]
fn old_segments_go_and_young_ones_stay() {
    let broker = Broker::start();
    let partition = broker.partition_with(&["retention.ms=3600000", "segment.ms=60000"]);
    let forever = broker.partition_with(&["retention.ms=-1"]);
    let two_hours_ago = now_ms() - 7_200_000;
    for partition in [&forever, &partition] {
        broker.produce(partition, batch_at(&[two_hours_ago; 2])).unwrap();
        broker.append(partition, &["young"]);
    }
    eventually("the old records are deleted", || broker.start_offset(&partition) == 2);
    assert_eq!(broker.read(&partition, Committed), ["young"]);
    assert_eq!(broker.start_offset(&forever), 0);
}

#[test]
fn a_log_that_expires_whole_keeps_its_offsets_and_producers() {
    let broker = Broker::start();
    let (partition, producer) = (broker.partition_with(&["retention.ms=50"]), broker.idempotent_producer());
    broker.produce(&partition, producer.batch(0, &["a", "b"])).unwrap();
    eventually("every record is deleted", || broker.start_offset(&partition) == 2);
    assert_eq!(broker.produce(&partition, producer.batch(0, &["a", "b"])), Ok(0));
    assert_eq!(broker.produce(&partition, producer.batch(2, &["c"])), Ok(2));
}

#[test]
fn an_open_transaction_does_not_stop_retention() {
    let broker = Broker::start();
    let (partition, mut transactor) =
        (broker.partition_with(&["retention.ms=50"]), broker.transactor(Protocol::Second));
    broker.write(&mut transactor, &partition, &["a"]);
    eventually("the record is deleted", || broker.start_offset(&partition) == 1);
    broker.end(&mut transactor, Commit);
    assert_eq!(broker.stable_offset(&partition), 2);
}

#[test]
fn whole_segments_go_while_the_rest_reaches_retention_bytes() {
    let broker = Broker::start();
    let partition = broker.partition_with(&["segment.bytes=1048576", "retention.bytes=1000000"]);
    // Two to a segment, so that the last three are the least that reaches the limit.
    broker.append(&partition, &[&"x".repeat(400_000); 7]);
    eventually("two segments are deleted", || broker.start_offset(&partition) >= 4);
    assert_eq!(broker.read(&partition, Committed).len(), 3);
}
