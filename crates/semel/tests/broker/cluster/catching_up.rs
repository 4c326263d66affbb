//! A follower that missed more than the journal holds.

use crate::support::*;

/// More than twice the journal. Every other one is written once.
fn values(key: impl Fn(i32) -> String) -> Vec<String> {
    (0..50)
        .map(|number| format!("{}={number}.{}", key(number), " ".repeat([30_000, 70_000][number as usize % 2])))
        .collect()
}

/// Keeps the preferred leader down during `meanwhile`. Once it leads again, it must serve what the others did.
fn miss(settings: &[&str], meanwhile: impl FnOnce(&Cluster, &mut Router, &Partition)) {
    let mut cluster = Cluster::start_with(3, |_, launcher| launcher.set("log.cleaner.backoff.ms=20"));
    let ([partition], mut router) = (cluster.partitions(3, settings), cluster.router());
    router.append(&partition, &["key=early"]);
    let absent = router.leader_of(&partition);
    cluster[absent].kill();
    meanwhile(&cluster, &mut router, &partition);
    let producer = router.idempotent_producer();
    let last = producer.batch(0, &["last=1"]);
    let offset = router.produce(&partition, last.clone());
    let expected = router.read(&partition, Committed);

    for _from_its_disk in [false, true] {
        cluster[absent].resume();
        cluster.await_settled(std::slice::from_ref(&partition));
        assert_eq!(router.leader_of(&partition), absent);
        assert_eq!(router.produce(&partition, last.clone()), offset);
        assert!(router.read(&partition, Committed) == expected);
        assert!(!cluster[absent].process().log().contains("rebuilding"));
        cluster[absent].kill();
    }
}

#[test]
fn from_segments() {
    miss(&["segment.bytes=1048576"], |_, router, partition| router.append(partition, &values(|_| "key".into())));
}

#[test]
fn by_a_snapshot_after_records_were_deleted() {
    miss(&["segment.bytes=1048576"], |cluster, router, partition| {
        router.append(partition, &values(|_| "key".into()));
        let leader = &cluster[router.leader_of(partition)];
        let oldest = leader.launcher.files_of(partition, "segment").remove(0);
        assert_eq!(leader.client().delete_records(partition, 45), Ok(45));
        router.append(partition, &values(|_| "key".into()));
        eventually("the oldest segment is deleted", || !oldest.exists());
    });
}

#[test]
fn by_a_snapshot_after_compaction() {
    let compacted = ["cleanup.policy=compact", "min.cleanable.dirty.ratio=0", "segment.bytes=1048576"];
    miss(&compacted, |_, router, partition| {
        router.append(partition, &values(|_| "key".into())[..30]);
        router.append(partition, &values(|number| format!("unique {number}")));
        eventually("only the key's latest value is left", || router.read(partition, Committed).len() == 51);
    });
}
