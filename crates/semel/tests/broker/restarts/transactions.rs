//! Transactions, open and ended, and the offsets that they stage.

use super::through_each_recovery;
use crate::support::*;

#[test]
fn an_open_transaction_goes_on() {
    through_each_recovery(|mut semel, restart| {
        let (partition, group) = (semel.partition(), semel.new_group());
        let [mut committing, mut aborting] = Protocol::BOTH.map(|protocol| semel.transactor(protocol));
        semel.write(&mut committing, &partition, &["before"]);
        semel.write(&mut aborting, &partition, &["aborted"]);
        semel.stage(&committing, &group, &partition, 7).unwrap();
        restart(&mut semel);

        assert_eq!(semel.stable_offset(&partition), 0);
        assert_eq!(semel.settled_offset(&group, &partition), Err(ErrorCode::UNSTABLE_OFFSET_COMMIT));
        semel.write(&mut committing, &partition, &["after"]);
        semel.end(&mut committing, Commit);
        semel.end(&mut aborting, Abort);
        assert_eq!(semel.read(&partition, Committed), ["before", "after"]);
        assert_eq!(semel.settled_offset(&group, &partition), Ok(7));
    });
}

#[test]
fn an_ended_transaction_stays_as_it_ended() {
    for protocol in Protocol::BOTH {
        through_each_recovery(|mut semel, restart| {
            let (partition, mut transactor) = (semel.partition(), semel.transactor(protocol));
            semel.write(&mut transactor, &partition, &["aborted"]);
            semel.end(&mut transactor, Abort);
            semel.write(&mut transactor, &partition, &["kept"]);
            let next = semel.try_end(&transactor, Commit);
            restart(&mut semel);

            assert_eq!(semel.try_end(&transactor, Commit), next);
            assert_eq!(semel.try_end(&transactor, Abort), Err(ErrorCode::INVALID_TXN_STATE));
            assert_eq!(semel.read(&partition, Committed), ["kept"]);
            assert_eq!(semel.end_offset(&partition), 4, "no marker is written twice");
        });
    }
}

/// Kafka fences the retry (KAFKA-20357).
#[test]
fn a_repeated_init_is_recognised_and_a_zombie_stays_fenced() {
    through_each_recovery(|mut semel, restart| {
        let [retrying, zombie] = [semel.transactor(Protocol::First), semel.transactor(Protocol::First)];
        let raised = semel.recover(&retrying);
        semel.successor(&zombie);
        restart(&mut semel);

        assert_eq!(semel.recover(&retrying), raised);
        assert_eq!(semel.recover(&zombie), Err(ErrorCode::PRODUCER_FENCED));
    });
}

/// Kafka can complete such an abort without its markers, so that the next commit takes the data.
#[test]
fn a_timeout_that_falls_due_while_the_broker_is_down_reaches_every_partition() {
    let mut semel = Semel::start();
    let partitions = semel.partitions::<8>();
    let late = semel.transactor_with_timeout(Protocol::Second, 1000);
    first_offset(semel.call(&late.produce_request(&partitions.each_ref(), 0, &["abandoned"]))).unwrap();
    let due_ms = now_ms() + 1000;
    semel.kill();
    eventually("the timeout has passed", || now_ms() > due_ms);
    semel.resume();

    eventually("the abort begins", || semel.end_offset(&partitions[0]) == 2);
    let mut successor = semel.successor(&late);
    for partition in &partitions {
        semel.write(&mut successor, partition, &["kept"]);
    }
    semel.end(&mut successor, Commit);
    for partition in &partitions {
        assert_eq!(semel.read(partition, Committed), ["kept"]);
    }
}

#[test]
fn replay_agrees_on_which_offset_was_written_later() {
    through_each_recovery(|mut semel, restart| {
        let [plain_later, staged_later] = semel.partitions();
        let (group, mut transactor) = (semel.new_group(), semel.transactor(Protocol::Second));
        semel.stage(&transactor, &group, &plain_later, 10).unwrap();
        semel.commit_offset(&group, &plain_later, 20).unwrap();
        semel.commit_offset(&group, &staged_later, 20).unwrap();
        semel.stage(&transactor, &group, &staged_later, 10).unwrap();
        restart(&mut semel);
        semel.end(&mut transactor, Commit);
        restart(&mut semel);

        assert_eq!(semel.settled_offset(&group, &plain_later), Ok(20));
        assert_eq!(semel.settled_offset(&group, &staged_later), Ok(10));
    });
}
