//! Requests that meet a transaction while its markers are being written. Kafka tells their clients
//! to retry. Semel holds them, for less than a second.

use wire::messages::end_txn::{EndTxnRequest, EndTxnResponse};

use super::shim::{Disk, Fault};
use crate::support::*;

/// A commit that a stalled sync keeps from finishing.
struct Ending {
    semel: Semel,
    disk: Disk,
    written: Partition,
    other: Partition,
    group: Member,
    transactor: Transactor,
    end: Pending<EndTxnRequest>,
}

impl Ending {
    fn begin() -> Self {
        let (disk, semel) = Disk::under(Launcher::new());
        let ([written, other], group) = (semel.partitions(), semel.new_group());
        let mut transactor = semel.transactor(Protocol::First);
        semel.write(&mut transactor, &written, &["a"]);
        disk.begin(Fault::StalledSync);
        let end = semel.under(Protocol::First).send(&transactor.end_request(Commit));
        assert!(semel.is_silent());
        Self { semel, disk, written, other, group, transactor, end }
    }

    fn connect(&self) -> Client {
        self.semel.new_connection().under(Protocol::First)
    }

    fn finish(&self) {
        self.disk.end(Fault::StalledSync);
        assert_eq!(self.semel.receive(self.end.clone()), EndTxnResponse::default());
        assert_eq!(self.semel.read(&self.written, Committed), ["a"]);
    }
}

#[test]
fn a_held_request_is_decided_once_the_markers_have_landed() {
    let ending = Ending::begin();
    let (client, transactor) = (ending.connect(), &ending.transactor);
    assert_eq!(client.fetch(&ending.written, 0, Committed).unwrap().base_offsets(), NO_OFFSETS);
    let repeated = client.send(&transactor.end_request(Commit));
    assert!(client.is_silent());
    ending.finish();
    assert_eq!(client.receive(repeated).error_code, ErrorCode::NONE);
    assert_eq!(client.end_offset(&ending.written), 2);
}

#[test]
fn a_held_request_ends_with_its_connection() {
    let ending = Ending::begin();
    ending.connect().send(&ending.transactor.add_request(&[&ending.other]));
    assert!(ending.semel.is_silent());
    ending.finish();
    let nothing_is_open = Err(ErrorCode::INVALID_TXN_STATE);
    assert_eq!(ending.connect().try_end(&ending.transactor, Abort), nothing_is_open);
}

#[test]
fn a_request_that_is_held_too_long_gets_an_error_that_its_client_retries() {
    let ending = Ending::begin();
    let Ending { transactor, other, group, .. } = &ending;
    let [initializer, stager, writer] = [(); 3].map(|()| ending.connect());
    let init = initializer.send(&transactor.init_request());
    let stage = stager.send(&staging_request(transactor, group, other, 1));
    assert!(stager.is_silent());
    let writes = [0, 1].map(|sequence| writer.send(&transactor.produce_request(&[other], sequence, &["b"])));
    assert_eq!(writes.map(|write| first_offset(writer.receive(write))), [Err(ErrorCode::NOT_ENOUGH_REPLICAS); 2]);
    ending.finish();
    assert_eq!(initializer.receive(init).error_code, ErrorCode::CONCURRENT_TRANSACTIONS);
    assert_eq!(stager.receive(stage).topics[0].partitions[0].error_code, ErrorCode::COORDINATOR_LOAD_IN_PROGRESS);
}
