//! How a partition judges an idempotent producer's epochs and sequences.

use crate::support::*;

const OUT_OF_ORDER: Answer<i64> = Err(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER);

fn setup() -> (Broker, Partition, Producer) {
    let broker = Broker::start();
    let (partition, producer) = (broker.partition(), broker.idempotent_producer());
    (broker, partition, producer)
}

#[test]
fn a_resend_gets_the_original_offset_whatever_it_holds() {
    let (broker, partition, producer) = setup();
    broker.append(&partition, &["first"]);
    assert_eq!(broker.produce(&partition, producer.batch(0, &["a", "b"])), Ok(1));
    assert_eq!(broker.produce(&partition, producer.batch(0, &["x", "y"])), Ok(1));
    assert_eq!(broker.produce(&partition, producer.batch(2, &["c"])), Ok(3));
    assert_eq!(broker.read(&partition, Uncommitted), ["first", "a", "b", "c"]);
}

#[test]
fn the_latest_five_batches_are_remembered() {
    let (broker, partition, producer) = setup();
    let send = |sequence| broker.produce(&partition, producer.batch(sequence, &["a"]));
    for sequence in (0..6).chain(1..6) {
        assert_eq!(send(sequence), Ok(sequence.into()));
    }
    assert_eq!(send(0), OUT_OF_ORDER);
    assert_eq!(broker.end_offset(&partition), 6);
}

#[test]
fn a_gap_or_an_overlap_is_out_of_order() {
    let (broker, partition, producer) = setup();
    broker.produce(&partition, producer.batch(0, &["a", "b"])).unwrap();
    for (sequence, count) in [(3, 1), (1, 2), (1, 1), (0, 1), (0, 3)] {
        let sent = producer.batch(sequence, &vec!["x"; count]);
        assert_eq!(broker.produce(&partition, sent), OUT_OF_ORDER, "{count} from {sequence}");
    }
    assert_eq!(broker.produce(&partition, producer.batch(2, &["c"])), Ok(2));
}

#[test]
fn a_higher_epoch_starts_afresh_at_zero_and_shuts_out_the_lower() {
    let (broker, partition, old) = setup();
    let new = old.at_epoch(3);
    broker.produce(&partition, old.batch(0, &["a"])).unwrap();
    broker.produce(&partition, old.batch(1, &["b"])).unwrap();
    assert_eq!(broker.produce(&partition, new.batch(2, &["x"])), OUT_OF_ORDER);
    assert_eq!(broker.produce(&partition, new.batch(0, &["c"])), Ok(2));
    assert_eq!(broker.produce(&partition, new.batch(1, &["d"])), Ok(3));
    for sequence in [1, 2] {
        assert_eq!(broker.produce(&partition, old.batch(sequence, &["x"])), Err(ErrorCode::INVALID_PRODUCER_EPOCH));
    }
}

#[test]
fn an_unknown_producer_may_start_anywhere_in_a_used_partition() {
    let (broker, partition, producer) = setup();
    broker.append(&partition, &["first"]);
    assert_eq!(broker.produce(&partition, producer.at_epoch(4).batch(70, &["a"])), Ok(1));
    assert_eq!(broker.produce(&partition, producer.at_epoch(4).batch(72, &["x"])), OUT_OF_ORDER);
}

#[test]
fn sequences_are_kept_for_each_partition_and_producer() {
    let broker = Broker::start();
    let partitions = broker.partitions::<2>();
    for (offset, producer) in (0..).zip([broker.idempotent_producer(), broker.idempotent_producer()]) {
        for partition in &partitions {
            assert_eq!(broker.produce(partition, producer.batch(0, &["a"])), Ok(offset));
        }
    }
}

#[test]
fn sequences_wrap_between_batches_and_inside_one() {
    let (broker, partition, between) = setup();
    broker.append(&partition, &["first"]);
    assert_eq!(broker.produce(&partition, between.batch(i32::MAX, &["a"])), Ok(1));
    assert_eq!(broker.produce(&partition, between.batch(0, &["b"])), Ok(2));

    let inside = broker.idempotent_producer();
    for _ in 0..2 {
        assert_eq!(broker.produce(&partition, inside.batch(i32::MAX - 1, &["c", "d", "e"])), Ok(3));
    }
    assert_eq!(broker.produce(&partition, inside.batch(0, &["x"])), OUT_OF_ORDER);
    assert_eq!(broker.produce(&partition, inside.batch(1, &["f"])), Ok(6));
}

#[test]
fn deleting_records_keeps_their_producer() {
    let (broker, partition, producer) = setup();
    broker.produce(&partition, producer.batch(0, &["a"])).unwrap();
    broker.delete_records(&partition, 1).unwrap();
    assert_eq!(broker.produce(&partition, producer.batch(0, &["a"])), Ok(0));
    assert_eq!(broker.produce(&partition, producer.batch(2, &["x"])), OUT_OF_ORDER);
    assert_eq!(broker.end_offset(&partition), 1);
}

#[test]
fn a_plain_batch_cannot_interrupt_its_producers_transaction() {
    let broker = Broker::start();
    let partition = broker.partition();
    let mut transactor = broker.transactor(Protocol::First);
    broker.write(&mut transactor, &partition, &["a"]);
    assert_eq!(broker.produce(&partition, transactor.producer.batch(1, &["x"])), Err(ErrorCode::INVALID_TXN_STATE));
}

#[test]
fn a_resend_inside_a_transaction_is_stored_once() {
    let broker = Broker::start();
    for protocol in Protocol::BOTH {
        let (partition, mut transactor) = (broker.partition(), broker.transactor(protocol));
        broker.write(&mut transactor, &partition, &["a"]);
        assert_eq!(broker.write_at(&transactor, &partition, 0, &["a"]), Ok(0));
        broker.end(&mut transactor, Commit);
        assert_eq!(broker.read(&partition, Committed), ["a"]);
    }
}

#[test]
fn sequences_run_on_past_a_marker_of_the_same_epoch() {
    let broker = Broker::start();
    let (partition, mut transactor) = (broker.partition(), broker.transactor(Protocol::First));
    broker.write(&mut transactor, &partition, &["a", "b"]);
    broker.end(&mut transactor, Commit);
    broker.add(&transactor, &partition).unwrap();
    assert_eq!(broker.write_at(&transactor, &partition, 2, &["c"]), Ok(3));
    broker.end(&mut transactor, Commit);
    broker.add(&transactor, &partition).unwrap();
    assert_eq!(broker.write_at(&transactor, &partition, 0, &["x"]), OUT_OF_ORDER);
}

#[test]
fn under_the_second_protocol_every_transaction_starts_at_zero() {
    let broker = Broker::start();
    let (partition, mut transactor) = (broker.partition(), broker.transactor(Protocol::Second));
    broker.append(&partition, &["first"]);
    for offset in [1, 3] {
        assert_eq!(broker.write_at(&transactor, &partition, 1, &["x"]), OUT_OF_ORDER);
        assert_eq!(broker.write_at(&transactor, &partition, 0, &["a"]), Ok(offset));
        broker.end(&mut transactor, Commit);
    }
}
