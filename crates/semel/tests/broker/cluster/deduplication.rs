//! Message ids on a node that did not take them from the producer.

use std::fs;

use crate::deduplication::{LASTING, numbered};
use crate::support::*;

/// Has the journal emptied, so that the ids reach a file.
fn fill_journal(router: &mut Router, partition: &Partition) {
    router.append(partition, &vec!["x".repeat(50_000); 45]);
}

fn identified(router: &mut Router, partition: &Partition) -> Vec<String> {
    router.read(partition, Committed).into_iter().filter(|value| value.contains('#')).collect()
}

#[test]
fn a_new_leader_knows_the_ids_and_the_claims() {
    let mut cluster = Cluster::start();
    let ([partition], mut router) = (cluster.partitions(3, &[LASTING]), cluster.router());
    router.produce(&partition, batch(&numbered(0..200)));
    fill_journal(&mut router, &partition);
    router.append(&partition, &["#200"]);
    let mut transactor = router.transactor(Protocol::Second);
    router.write(&transactor, &partition, "#201");

    let leader = router.leader_of(&partition);
    cluster[leader].kill();
    router.end(&mut transactor, Commit);
    router.produce(&partition, batch(&numbered(0..203)));
    assert_eq!(identified(&mut router, &partition), numbered(0..203));
}

#[test]
fn a_snapshot_brings_the_ids_of_deleted_records() {
    let mut cluster = Cluster::start();
    let ([partition], mut router) = (cluster.partitions(3, &[LASTING, "segment.bytes=1048576"]), cluster.router());
    let absent = router.leader_of(&partition);
    cluster[absent].kill();
    router.produce(&partition, batch(&numbered(0..5000)));
    fill_journal(&mut router, &partition);
    let leader = &cluster[router.leader_of(&partition)];
    let oldest = leader.launcher.files_of(&partition, "segment").remove(0);
    assert_eq!(leader.client().delete_records(&partition, 5040), Ok(5040));
    fill_journal(&mut router, &partition);
    eventually("the oldest segment is deleted", || !oldest.exists());
    router.append(&partition, &["#5000"]);

    for _from_its_disk in [false, true] {
        cluster[absent].resume();
        cluster.await_settled(std::slice::from_ref(&partition));
        assert_eq!(router.leader_of(&partition), absent);
        router.produce(&partition, batch(&numbered(0..5002)));
        assert_eq!(identified(&mut router, &partition), numbered(5000..5002));
        cluster[absent].kill();
    }
}

#[test]
fn a_leader_that_finds_its_ids_damaged_gets_them_back() {
    let mut cluster = Cluster::start();
    let ([partition], mut router) = (cluster.partitions(3, &[LASTING]), cluster.router());
    let leader = router.leader_of(&partition);
    router.produce(&partition, batch(&numbered(0..200)));
    fill_journal(&mut router, &partition);
    cluster[leader].stop();
    let file = cluster[leader].launcher.files_of(&partition, "ids").remove(0);
    fs::write(&file, vec![0; fs::read(&file).unwrap().len()]).unwrap();
    cluster[leader].resume();
    cluster.await_settled(std::slice::from_ref(&partition));

    let (client, resend) = (cluster[leader].client(), batch(&numbered(0..201)));
    assert_eq!(client.produce(&partition, resend.clone()), Err(ErrorCode::KAFKA_STORAGE_ERROR));
    eventually("it leads again, with sound ids", || client.produce(&partition, resend.clone()).is_ok());
    assert_eq!(identified(&mut router, &partition), numbered(0..201));
}
