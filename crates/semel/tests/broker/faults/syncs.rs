//! Nothing is answered or shown before its sync, and a sync is not spent where none is needed.

use wire::Request;
use wire::messages::create_topics::CreateTopicsRequest;
use wire::messages::produce::ProduceRequest;

use super::shim::{Disk, Fault};
use crate::support::*;

#[test]
fn a_write_and_its_resend_wait_for_the_sync_and_readers_see_neither() {
    let (disk, semel) = Disk::under(Launcher::new());
    let (partition, producer) = (semel.partition(), semel.idempotent_producer());
    disk.begin(Fault::StalledSync);
    let writes = [1, -1].map(|acks| {
        let writer = semel.new_connection();
        let pending =
            writer.send(&ProduceRequest { acks, ..produce_request(&[(&partition, producer.batch(0, &["a"]))]) });
        assert!(writer.is_silent(), "acks={acks}");
        (writer, pending)
    });
    assert_eq!(semel.fetch(&partition, 0, Uncommitted).unwrap().base_offsets(), NO_OFFSETS);
    disk.end(Fault::StalledSync);
    assert_eq!(writes.map(|(writer, pending)| first_offset(writer.receive(pending))), [Ok(0), Ok(0)]);
    assert_eq!(semel.read(&partition, Uncommitted), ["a"]);
}

#[track_caller]
fn call_through_a_stall<R: Request>(disk: &Disk, client: &Client, request: &R) -> R::Response {
    disk.begin(Fault::StalledSync);
    let pending = client.send(request);
    assert!(client.is_silent(), "{} was answered before its sync", R::NAME);
    disk.end(Fault::StalledSync);
    client.receive(pending)
}

#[test]
fn every_change_of_a_coordinator_or_the_controller_waits_for_the_sync() {
    let (disk, semel) = Disk::under(Launcher::new());
    let (partition, member) = (semel.partition(), semel.join(&semel.new_group()));
    let transactor = semel.transactor(Protocol::Second);
    let creation = CreateTopicsRequest { topics: vec![new_topic("new", 1, &[])], ..Default::default() };
    call_through_a_stall(&disk, &semel, &creation);
    call_through_a_stall(&disk, &semel, &member.sync_request(&[]));
    call_through_a_stall(&disk, &semel, &transactor.add_request(&[&partition]));
    call_through_a_stall(&disk, &semel, &staging_request(&transactor, &member, &partition, 7));
    call_through_a_stall(&disk, &semel, &transactor.end_request(Commit));
    assert_eq!(call_through_a_stall(&disk, &semel, &transactor.init_request()).producer_epoch, 2);
    assert_eq!(semel.settled_offset(&member, &partition), Ok(7));
}

#[test]
fn a_failed_sync_stops_the_broker_without_an_acknowledgement() {
    // After a stream of quick writes a lone worker does the next itself, and not the journal's thread.
    for earlier in [1, 300] {
        let (disk, mut semel) = Disk::under(Launcher::with_defaults().set("semel.workers=1"));
        let (partition, producer) = (semel.partition(), semel.idempotent_producer());
        for sequence in 0..earlier {
            semel.produce(&partition, producer.batch(sequence, &["a"])).unwrap();
        }
        disk.begin(Fault::FailedSync);
        let doomed = produce_request(&[(&partition, producer.batch(earlier, &["b"]))]);
        let heard = semel.try_call(&doomed).map(first_offset);
        assert!(matches!(heard, None | Some(Err(ErrorCode::REQUEST_TIMED_OUT))), "{heard:?}");
        semel.process.await_exit().assert(1, &["the sync of", "journal", "Check the disk"]);

        disk.end(Fault::FailedSync);
        semel.resume();
        assert_eq!(first_offset(semel.call(&doomed)), Ok(earlier.into()));
        assert_eq!(semel.read(&partition, Committed), [vec!["a"; earlier as usize], vec!["b"]].concat());
    }
}

#[test]
fn a_lone_transaction_costs_two_syncs() {
    for workers in ["semel.workers=1", "semel.workers=3"] {
        let (disk, semel) = Disk::under(Launcher::with_defaults().set(workers));
        let partitions = semel.partitions::<2>();
        let mut transactor = semel.transactor(Protocol::Second);
        let mut costs: [u64; 51] = std::array::from_fn(|_| {
            let before = disk.syncs();
            first_offset(semel.call(&transactor.produce_request(&partitions.each_ref(), 0, &["a"]))).unwrap();
            semel.end(&mut transactor, Commit);
            disk.syncs() - before
        });
        // The median, because a pause on a busy machine lets the idle journal add a seal.
        costs.sort_unstable();
        assert!((1..=2).contains(&costs[costs.len() / 2]), "{workers}: {costs:?}");
    }
}

#[test]
fn writes_that_gather_during_a_sync_share_the_next() {
    let (disk, semel) = Disk::under(Launcher::with_defaults().set("semel.workers=3"));
    let partitions = semel.partitions::<64>();
    let before = disk.syncs();
    disk.begin(Fault::StalledSync);
    let writes = partitions.map(|partition| semel.send(&produce_request(&[(&partition, batch(&["a"]))])));
    assert!(semel.is_silent());
    disk.end(Fault::StalledSync);
    assert_eq!(writes.map(|pending| first_offset(semel.receive(pending))), [Ok(0); 64]);
    let syncs = disk.syncs() - before;
    assert!(syncs < 16, "64 writes took {syncs} syncs");
}
