//! Markers, the last stable offset and the list of aborted transactions.

use std::ops::ControlFlow;

use wire::batch::for_each_record;
use wire::messages::fetch::FetchRequest;

use crate::support::*;

#[test]
fn a_marker_is_one_control_record_that_every_reader_gets() {
    let broker = Broker::start();
    let cases = [(Protocol::First, Commit, 0, 1), (Protocol::First, Abort, 0, 0), (Protocol::Second, Commit, 1, 1)];
    for (protocol, outcome, epoch, marker_type) in cases {
        let (partition, mut transactor) = (broker.partition(), broker.transactor(protocol));
        broker.write(&mut transactor, &partition, &["a"]);
        broker.end(&mut transactor, outcome);
        let fetched = broker.fetch(&partition, 1, Committed).unwrap();
        assert_eq!(fetched.batches, broker.fetch(&partition, 1, Uncommitted).unwrap().batches);

        let header = fetched.headers()[0];
        assert_eq!((header.total_bytes(), header.attributes, header.record_count), (78, 0x30, 1));
        assert_eq!((header.base_offset, header.end_offset(), header.base_sequence), (1, 2, -1));
        assert_eq!((header.producer_id, header.producer_epoch), (transactor.producer.id, epoch));
        let checked = for_each_record(&fetched.batches[0], |record| {
            assert_eq!(record.key, Some(&[0, 0, 0, marker_type][..]));
            assert!(matches!(record.value, Some([0, 0, 0, _, _, _])), "{:?}", record.value);
            ControlFlow::Continue(())
        });
        assert_eq!(checked, Ok(()));
    }
}

#[test]
fn the_oldest_open_transaction_holds_back_everything_behind_it() {
    let broker = Broker::start();
    let partition = broker.partition();
    let [mut older, mut newer] = Protocol::BOTH.map(|protocol| broker.transactor(protocol));
    broker.append(&partition, &["before"]);
    broker.write(&mut older, &partition, &["older"]);
    broker.append(&partition, &["between"]);
    broker.write(&mut newer, &partition, &["newer"]);

    for (isolation, base_offsets) in [(Committed, &[0][..]), (Uncommitted, &[0, 1, 2, 3])] {
        let fetched = broker.fetch(&partition, 0, isolation).unwrap();
        assert_eq!((fetched.last_stable, fetched.high_watermark), (1, 4));
        assert_eq!(fetched.base_offsets(), base_offsets);
    }
    for offset in 1..=4 {
        assert_eq!(broker.fetch(&partition, offset, Committed).unwrap().base_offsets(), NO_OFFSETS);
    }
    assert_eq!((broker.stable_offset(&partition), broker.end_offset(&partition)), (1, 4));

    broker.end(&mut older, Commit);
    assert_eq!(broker.stable_offset(&partition), 3);
    assert_eq!(broker.read(&partition, Committed), ["before", "older", "between"]);
    broker.end(&mut newer, Commit);
    assert_eq!(broker.stable_offset(&partition), 6);
}

#[test]
fn aborted_transactions_are_listed_until_the_reader_has_passed_their_marker() {
    let broker = Broker::start();
    for protocol in Protocol::BOTH {
        let (partition, mut transactor) = (broker.partition(), broker.transactor(protocol));
        for (value, outcome) in [("aborted", Abort), ("kept", Commit), ("aborted too", Abort)] {
            broker.write(&mut transactor, &partition, &[value]);
            broker.end(&mut transactor, outcome);
        }
        let id = transactor.producer.id;
        let listed_from = |offset| broker.fetch(&partition, offset, Committed).unwrap().aborted.unwrap();
        assert_eq!(listed_from(0), [(id, 0), (id, 4)]);
        assert_eq!(listed_from(1), [(id, 0), (id, 4)]);
        assert_eq!(listed_from(2), [(id, 4)]);

        assert_eq!(broker.fetch(&partition, 0, Uncommitted).unwrap().aborted, None);
        assert_eq!(broker.read(&partition, Uncommitted), ["aborted", "kept", "aborted too"]);
        assert_eq!(broker.read(&partition, Committed), ["kept"]);
    }
}

#[test]
fn an_abort_is_listed_across_segments() {
    let broker = Broker::start();
    let partition = broker.partition_with(&["segment.bytes=1048576"]);
    let mut transactor = broker.transactor(Protocol::Second);
    let large = "x".repeat(400_000);
    for _ in 0..7 {
        broker.write(&mut transactor, &partition, &[&large]);
    }
    broker.end(&mut transactor, Abort);
    for offset in 0..8 {
        let listed = broker.fetch(&partition, offset, Committed).unwrap().aborted;
        assert_eq!(listed, Some(vec![(transactor.producer.id, 0)]), "from {offset}");
    }
}

#[test]
fn aborting_without_a_write_lists_nothing() {
    let broker = Broker::start();
    let (partition, mut transactor) = (broker.partition(), broker.transactor(Protocol::First));
    broker.add(&transactor, &partition).unwrap();
    broker.end(&mut transactor, Abort);
    let fetched = broker.fetch(&partition, 0, Committed).unwrap();
    assert_eq!((fetched.base_offsets(), fetched.aborted), (vec![0], Some(vec![])));
}

#[test]
fn a_waiting_reader_wakes_when_the_stable_offset_moves_and_stops_there() {
    let broker = Broker::start();
    let partition = broker.partition();
    let [mut ending, mut open] = Protocol::BOTH.map(|protocol| broker.transactor(protocol));
    let reader = broker.new_connection();
    let waiting = reader.send(&FetchRequest { max_wait_ms: 600_000, ..fetch_request(&[(&partition, 0)], Committed) });
    broker.write(&mut ending, &partition, &["a"]);
    broker.write(&mut open, &partition, &["b"]);
    assert!(reader.is_silent());
    broker.end(&mut ending, Commit);
    assert_eq!(first_partition(reader.receive(waiting)).unwrap().base_offsets(), [0]);
}

#[test]
fn a_search_by_time_stops_at_the_stable_offset() {
    let broker = Broker::start();
    let (partition, mut transactor) = (broker.partition(), broker.transactor(Protocol::Second));
    let before = now_ms();
    broker.produce(&partition, batch_at(&[before - 1000])).unwrap();
    broker.write(&mut transactor, &partition, &["a"]);
    assert_eq!(broker.find_offset(&partition, before, Uncommitted), Ok(1));
    assert_eq!(broker.find_offset(&partition, before, Committed), Ok(-1));
    broker.end(&mut transactor, Commit);
    assert_eq!(broker.find_offset(&partition, before, Committed), Ok(1));
}

#[test]
fn what_is_left_of_a_partly_deleted_transaction_can_still_be_aborted() {
    let broker = Broker::start();
    let (partition, mut transactor) = (broker.partition(), broker.transactor(Protocol::Second));
    broker.write(&mut transactor, &partition, &["deleted"]);
    broker.write(&mut transactor, &partition, &["aborted"]);
    assert_eq!(broker.delete_records(&partition, 1), Ok(1));
    broker.end(&mut transactor, Abort);
    broker.append(&partition, &["kept"]);
    assert_eq!(broker.read(&partition, Committed), ["kept"]);
}
