//! InitProducerId, fencing, timeouts, and the end of a producer id's epochs.

use std::collections::BTreeSet;

use wire::messages::add_offsets_to_txn::AddOffsetsToTxnRequest;
use wire::messages::add_partitions_to_txn::AddPartitionsToTxnRequest;
use wire::messages::end_txn::EndTxnRequest;
use wire::messages::init_producer_id::InitProducerIdRequest;

use crate::support::*;

const FENCED: ErrorCode = ErrorCode::PRODUCER_FENCED;
const OLD_FENCED: ErrorCode = ErrorCode::INVALID_PRODUCER_EPOCH;
/// One more is kept for fencing markers.
const LAST_EPOCH: i16 = i16::MAX - 1;

#[test]
fn a_producer_without_a_transactional_id_always_gets_a_new_id() {
    let broker = Broker::start();
    let first = broker.idempotent_producer();
    let producers = [first, broker.idempotent_producer(), broker.init_producer(None, -1, first).unwrap()];
    assert_eq!(producers.map(|producer| producer.epoch), [0; 3]);
    assert_eq!(BTreeSet::from(producers.map(|producer| producer.id)).len(), 3);
}

#[test]
fn a_malformed_init_is_refused() {
    let broker = Broker::start();
    let Transactor { name, producer, .. } = broker.transactor(Protocol::First);
    let init = |name, timeout_ms, own| broker.init_producer(Some(name), timeout_ms, own);
    assert_eq!(init("", 1000, Producer::NONE), Err(ErrorCode::INVALID_REQUEST));
    assert_eq!(init(&name, 1000, producer.at_epoch(-1)), Err(ErrorCode::INVALID_REQUEST));
    assert_eq!(init(&name, 1000, Producer::NONE.at_epoch(0)), Err(ErrorCode::INVALID_REQUEST));
    for timeout_ms in [-1, 0, 900_001] {
        assert_eq!(init(&name, timeout_ms, Producer::NONE), Err(ErrorCode::INVALID_TRANSACTION_TIMEOUT));
    }
    assert_eq!(init(&name, 900_000, Producer::NONE), Ok(producer.at_epoch(1)));
}

#[test]
fn an_unknown_transactional_id_gets_a_new_id_whatever_it_claims() {
    let broker = Broker::start();
    let claimed = broker.transactor(Protocol::First).producer.at_epoch(9);
    let given = broker.init_producer(Some(&unique_name()), 1000, claimed).unwrap();
    assert_ne!(given.id, claimed.id);
    assert_eq!(given.epoch, 0);
}

#[test]
fn a_producer_may_raise_its_own_epoch_and_repeat_the_request() {
    let broker = Broker::start();
    let transactor = broker.transactor(Protocol::First);
    let producer = transactor.producer;
    assert_eq!(broker.recover(&transactor), Ok(producer.at_epoch(1)));
    assert_eq!(broker.recover(&transactor), Ok(producer.at_epoch(1)));
    assert_eq!(broker.recover(&transactor.at_epoch(1)), Ok(producer.at_epoch(2)));
    assert_eq!(broker.recover(&transactor), Err(FENCED));
    assert_eq!(broker.recover(&transactor.at_epoch(3)), Err(FENCED));
    assert_eq!(broker.recover(&transactor.with_producer(Producer { id: producer.id + 1, epoch: 2 })), Err(FENCED));
}

#[test]
fn each_version_has_its_own_word_for_fenced() {
    let broker = Broker::start();
    let (partition, group) = (broker.partition(), broker.new_group());
    let zombie = broker.transactor(Protocol::First);
    assert_eq!(broker.successor(&zombie).producer, zombie.producer.at_epoch(1));

    assert_eq!(broker.at::<InitProducerIdRequest>(3).recover(&zombie), Err(OLD_FENCED));
    assert_eq!(broker.at::<InitProducerIdRequest>(4).recover(&zombie), Err(FENCED));
    for (version, code) in [(1, OLD_FENCED), (2, FENCED)] {
        assert_eq!(broker.at::<AddPartitionsToTxnRequest>(version).add(&zombie, &partition), Err(code));
        assert_eq!(broker.at::<AddOffsetsToTxnRequest>(version).add_group(&zombie, &group.group), Err(code));
        assert_eq!(broker.at::<EndTxnRequest>(version).try_end(&zombie, Commit), Err(code));
    }
    for protocol in Protocol::BOTH {
        let mut zombie = zombie.clone();
        zombie.protocol = protocol;
        assert_eq!(broker.write_at(&zombie, &partition, 0, &["x"]), Err(OLD_FENCED));
        assert_eq!(broker.stage_without_adding(&zombie, &group, &partition, 1), Err(OLD_FENCED));
    }
}

#[test]
fn a_new_instance_aborts_the_open_transaction() {
    let broker = Broker::start();
    for protocol in Protocol::BOTH {
        let (partition, mut zombie) = (broker.partition(), broker.transactor(protocol));
        broker.write(&mut zombie, &partition, &["abandoned"]);
        let mut successor = broker.successor(&zombie);
        assert_eq!(successor.producer, zombie.producer.at_epoch(2));
        assert_eq!(broker.fetch(&partition, 1, Committed).unwrap().headers()[0].producer_epoch, 1);

        assert_eq!(broker.write_at(&zombie, &partition, 1, &["x"]), Err(OLD_FENCED));
        assert_eq!(broker.try_end(&zombie, Commit), Err(FENCED));
        assert_eq!(broker.recover(&zombie), Err(FENCED));
        broker.write(&mut successor, &partition, &["kept"]);
        broker.end(&mut successor, Commit);
        assert_eq!(broker.read(&partition, Committed), ["kept"]);
    }
}

#[test]
fn an_init_aborts_the_open_transaction_before_its_epoch_is_checked() {
    let broker = Broker::start();
    let (partition, zombie) = (broker.partition(), broker.transactor(Protocol::First));
    let mut current = broker.successor(&zombie);
    broker.write(&mut current, &partition, &["aborted"]);
    assert_eq!(broker.recover(&zombie), Err(FENCED));
    assert_eq!(broker.try_end(&current, Commit), Err(FENCED));
    assert_eq!(broker.recover(&current), Ok(current.producer.at_epoch(2)));
    assert_eq!(broker.stable_offset(&partition), 2);
}

#[test]
fn a_producer_may_abort_its_own_transaction_with_an_init() {
    let broker = Broker::start();
    for protocol in Protocol::BOTH {
        let (partition, mut transactor) = (broker.partition(), broker.transactor(protocol));
        broker.write(&mut transactor, &partition, &["abandoned"]);
        assert_eq!(broker.recover(&transactor), Ok(transactor.producer.at_epoch(1)));
        assert_eq!(broker.stable_offset(&partition), 2);
        assert_eq!(broker.read(&partition, Committed), NOTHING);
    }
}

#[test]
fn a_transaction_that_times_out_is_aborted_and_its_producer_can_recover() {
    let broker = Broker::start();
    for protocol in Protocol::BOTH {
        let (partition, mut late) = (broker.partition(), broker.transactor_with_timeout(protocol, 1000));
        let opened_ms = now_ms();
        broker.write(&mut late, &partition, &["abandoned"]);
        eventually("the transaction times out", || broker.stable_offset(&partition) == 2);
        assert!(now_ms() - opened_ms >= 1000);
        assert_eq!(broker.write_at(&late, &partition, 1, &["x"]), Err(OLD_FENCED));
        assert_eq!(broker.add(&late, &partition), Err(FENCED));

        let mut recovered = late.with_producer(broker.recover(&late).unwrap());
        assert_eq!(recovered.producer, late.producer.at_epoch(1));
        broker.add(&recovered, &partition).unwrap();
        broker.write(&mut recovered, &partition, &["kept"]);
        broker.end(&mut recovered, Commit);
        assert_eq!(broker.read(&partition, Committed), ["kept"]);
    }
}

#[test]
fn later_adds_do_not_extend_the_timeout() {
    let broker = Broker::start();
    let (partition, busy) = (broker.partition(), broker.transactor_with_timeout(Protocol::First, 300));
    eventually("the transaction times out", || broker.add(&busy, &partition) == Err(FENCED));
    assert_eq!(broker.try_end(&busy, Commit), Err(FENCED));
}

/// Raises a new producer's epoch to the last, with `timeout_ms` for its transactions.
fn exhausted(broker: &Broker, timeout_ms: i32) -> Transactor {
    let transactor = broker.transactor(Protocol::Second);
    let request = InitProducerIdRequest { transaction_timeout_ms: timeout_ms, ..transactor.init_request() };
    // Semel lets concurrent requests share a sync. Kafka would refuse all but one of them.
    let connections = if matches!(broker, Broker::Semel(_)) { 64 } else { 1 };
    let clients: Vec<_> = (0..connections).map(|_| broker.new_connection()).collect();
    let mut epoch = 0;
    while epoch < LAST_EPOCH {
        let senders = clients.iter().cycle().take((LAST_EPOCH - epoch).min(512) as usize);
        let sent: Vec<_> = senders.map(|client| (client, client.send(&request))).collect();
        epoch = sent.into_iter().map(|(client, pending)| client.receive(pending).producer_epoch).fold(epoch, i16::max);
    }
    transactor.at_epoch(LAST_EPOCH)
}

#[track_caller]
fn assert_replaces(new: Producer, old: &Transactor) {
    assert_ne!(new.id, old.producer.id);
    assert_eq!(new.epoch, 0);
}

#[test]
fn an_init_at_the_last_epoch_changes_the_id() {
    let broker = Broker::start();
    let old = exhausted(&broker, 60_000);
    let new = broker.recover(&old).unwrap();
    assert_replaces(new, &old);
    assert_eq!(broker.recover(&old), Ok(new));
}

#[test]
fn an_end_at_the_last_epoch_changes_the_id() {
    let broker = Broker::start();
    let (partition, mut old) = (broker.partition(), exhausted(&broker, 60_000));
    broker.write(&mut old, &partition, &["a"]);
    let new = broker.try_end(&old, Commit).unwrap();
    assert_replaces(new, &old);
    assert_eq!(broker.try_end(&old, Commit), Ok(new));
    let marker = broker.fetch(&partition, 1, Committed).unwrap().headers()[0];
    assert_eq!((marker.producer_id, marker.producer_epoch), (old.producer.id, i16::MAX));

    let mut renewed = old.with_producer(new);
    broker.write(&mut renewed, &partition, &["b"]);
    broker.end(&mut renewed, Commit);
    assert_eq!(broker.read(&partition, Committed), ["a", "b"]);
}

#[test]
fn a_timeout_at_the_last_epoch_changes_the_id() {
    let broker = Broker::start();
    let (partition, old) = (broker.partition(), exhausted(&broker, 100));
    broker.add(&old, &partition).unwrap();
    eventually("the transaction times out", || broker.end_offset(&partition) == 1);
    let new = broker.try_end(&old, Abort).unwrap();
    assert_replaces(new, &old);
    assert_eq!(broker.recover(&old), Ok(new));
}
