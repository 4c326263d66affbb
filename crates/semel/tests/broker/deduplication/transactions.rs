//! An id that an open transaction has written is only claimed.

use super::{LASTING, numbered, start};
use crate::support::*;

#[test]
fn a_commit_keeps_an_id_and_an_abort_frees_it() {
    let semel = Semel::start();
    for protocol in Protocol::BOTH {
        let (partition, mut transactor) = (semel.partition_with(&[LASTING]), semel.transactor(protocol));
        semel.append(&partition, &["outside#0"]);
        for (records, outcome) in [
            (&["aborted#0", "aborted#1", "aborted#2"][..], Abort),
            (&["committed#1", "twice#1"], Commit),
            (&["all duplicates#0", "all duplicates#1"], Commit),
            (&["all duplicates#1"], Abort),
        ] {
            semel.write(&mut transactor, &partition, records);
            semel.write(&mut transactor, &partition, &records[..1]);
            semel.end(&mut transactor, outcome);
        }
        semel.append(&partition, &["outside#1", "outside#2"]);
        assert_eq!(semel.read(&partition, Committed), ["outside#0", "committed#1", "outside#2"]);
    }
}

#[test]
fn another_producer_is_put_off_until_the_outcome_is_known() {
    let semel = Semel::start();
    for (outcome, winner) in [(Commit, "claimant#1"), (Abort, "other#1")] {
        let (partition, mut claimant) = (semel.partition_with(&[LASTING]), semel.transactor(Protocol::Second));
        semel.write(&mut claimant, &partition, &["claimant#1"]);
        let (other, producer) = (semel.new_connection(), semel.idempotent_producer());
        let requests = [producer.batch(0, &["other#1"]), producer.batch(1, &["behind#2"])]
            .map(|records| produce_request(&[(&partition, records)]));
        for pending in requests.each_ref().map(|request| other.send(request)) {
            assert_eq!(first_offset(other.receive(pending)), Err(ErrorCode::NOT_ENOUGH_REPLICAS));
        }

        semel.end(&mut claimant, outcome);
        for request in &requests {
            eventually("the resend is taken", || first_offset(other.call(request)).is_ok());
        }
        assert_eq!(semel.read(&partition, Committed), [winner, "behind#2"]);
    }
}

#[test]
fn of_two_transactions_that_want_each_others_ids_one_is_told_to_abort() {
    let (semel, partition) = start();
    let mut both = [(); 2].map(|()| semel.transactor(Protocol::Second));
    both.sort_by_key(|transactor| transactor.producer.id);
    let [mut lower, mut higher] = both;
    semel.write(&mut lower, &partition, &["lower#1"]);
    semel.write(&mut higher, &partition, &["higher#2"]);

    let wanted = |transactor: &Transactor, record| {
        first_offset(semel.call(&transactor.produce_request(&[&partition], 1, &[record])))
    };
    assert_eq!(wanted(&lower, "lower#2"), Err(ErrorCode::NOT_ENOUGH_REPLICAS));
    assert_eq!(wanted(&higher, "higher#1"), Err(ErrorCode::TRANSACTION_ABORTABLE));
    // A client that went on counting must hear that, or each of its next transactions would be aborted too.
    let next = semel.call(&higher.produce_request(&[&partition], 2, &["higher#3"]));
    assert_eq!(first_offset(next), Err(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER));
    semel.end(&mut higher, Abort);
    eventually("the id is free", || wanted(&lower, "lower#2").is_ok());
    semel.end(&mut lower, Commit);
    eventually("it has committed", || semel.read(&partition, Committed) == ["lower#1", "lower#2"]);
}

#[test]
fn nothing_is_stored_behind_the_first_batch_of_a_producer_that_is_told_to_abort() {
    let (semel, partition) = start();
    let mut both = [(); 2].map(|()| semel.transactor(Protocol::First));
    both.sort_by_key(|transactor| transactor.producer.id);
    let [mut lower, higher] = both;
    semel.write(&mut lower, &partition, &["lower#1"]);
    semel.add(&higher, &partition).unwrap();
    assert!(semel.write_at(&higher, &partition, 0, &["higher#1"]).is_err());
    assert_eq!(semel.write_at(&higher, &partition, 1, &["higher#2"]), Err(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER));
}

#[test]
fn claims_that_have_reached_a_file_end_with_their_transaction_after_a_crash() {
    let mut semel = Semel::start();
    for outcome in [Commit, Abort] {
        let (partition, mut transactor) = (semel.partition_with(&[LASTING]), semel.transactor(Protocol::Second));
        let records = numbered(0..200);
        semel.write(&mut transactor, &partition, &Vec::from_iter(records.iter().map(String::as_str)));
        semel.flush_journal();
        assert_eq!(semel.files_of(&partition, "ids").len(), 1);
        semel.kill_and_resume();
        semel.end(&mut transactor, outcome);
        semel.flush_journal();
        semel.kill_and_resume();
        semel.produce(&partition, batch(&records)).unwrap();
        assert_eq!(semel.read(&partition, Committed), records);
        assert_eq!(semel.read(&partition, Uncommitted).len(), if matches!(outcome, Commit) { 200 } else { 400 });
    }
}
