//! WriteTxnMarkers, which in Kafka ends a transaction in the named partitions alone.

use crate::support::*;

#[test]
fn aborting_the_debit_aborts_the_credit_and_the_offset_and_fences_the_producer() {
    let broker = Broker::start();
    for protocol in Protocol::BOTH {
        let ([debits, credits], group) = (broker.partitions(), broker.new_group());
        let mut transactor = broker.transactor(protocol);
        broker.write(&mut transactor, &debits, &["debit"]);
        broker.write(&mut transactor, &credits, &["credit"]);
        broker.stage(&transactor, &group, &debits, 7).unwrap();

        assert_eq!(broker.write_marker(transactor.producer, &debits, Abort), Ok(()));

        assert_eq!((broker.stable_offset(&credits), broker.settled_offset(&group, &debits)), (2, Ok(-1)));
        assert_eq!(broker.try_end(&transactor, Commit), Err(ErrorCode::PRODUCER_FENCED));
        assert_eq!(broker.write_at(&transactor, &credits, 1, &["late"]), Err(ErrorCode::INVALID_PRODUCER_EPOCH));
        assert_eq!(broker.recover(&transactor), Err(ErrorCode::PRODUCER_FENCED));
        let mut successor = broker.successor(&transactor);
        broker.write(&mut successor, &credits, &["next"]);
        broker.end(&mut successor, Commit);
        assert_eq!(broker.read(&debits, Committed), NOTHING);
        assert_eq!(broker.read(&credits, Committed), ["next"]);
    }
}

#[test]
fn a_commit_marker_from_outside_is_refused() {
    let broker = Broker::start();
    let (partition, mut transactor) = (broker.partition(), broker.transactor(Protocol::First));
    broker.write(&mut transactor, &partition, &["open"]);
    assert_eq!(broker.write_marker(transactor.producer, &partition, Commit), Err(ErrorCode::INVALID_REQUEST));
    assert_eq!((broker.stable_offset(&partition), broker.end_offset(&partition)), (0, 1));
    broker.end(&mut transactor, Commit);
    assert_eq!(broker.write_marker(transactor.producer, &partition, Abort), Err(ErrorCode::INVALID_TXN_STATE));
    assert_eq!(broker.read(&partition, Committed), ["open"]);
}

#[test]
fn an_aborted_producer_stays_fenced_after_a_crash() {
    let mut semel = Semel::start();
    let (partition, mut transactor) = (semel.partition(), semel.transactor(Protocol::Second));
    semel.write(&mut transactor, &partition, &["aborted"]);
    semel.write_marker(transactor.producer, &partition, Abort).unwrap();
    semel.kill_and_resume();
    assert_eq!(semel.recover(&transactor), Err(ErrorCode::PRODUCER_FENCED));
    assert_eq!(semel.read(&partition, Committed), NOTHING);
}
