//! Topics, records and idempotent producers.

use std::collections::BTreeSet;

use wire::messages::describe_cluster::DescribeClusterRequest;

use super::through_each_recovery;
use crate::support::*;

#[test]
fn topics_keep_their_ids_settings_and_records() {
    through_each_recovery(|mut semel, restart| {
        let cluster_id = semel.call(&DescribeClusterRequest::default()).cluster_id;
        let partition = semel.partition_with(&["max.message.bytes=200"]);
        semel.append(&partition, &["deleted", "a", "b"]);
        semel.delete_records(&partition, 1).unwrap();
        let before = semel.fetch(&partition, 1, Committed);
        restart(&mut semel);

        assert_eq!(semel.call(&DescribeClusterRequest::default()).cluster_id, cluster_id);
        assert_eq!(semel.fetch(&partition, 1, Committed), before);
        assert_eq!(semel.find_offset(&partition, 0, Committed), Ok(1));
        assert_eq!(semel.produce(&partition, batch(&["x".repeat(200)])), Err(ErrorCode::MESSAGE_TOO_LARGE));
        assert_eq!(semel.produce(&partition, batch(&["c"])), Ok(3));
    });
}

#[test]
fn a_deleted_topic_stays_deleted_and_gives_up_its_files() {
    through_each_recovery(|mut semel, restart| {
        let old = semel.partition();
        semel.append(&old, &["old"]);
        semel.flush_journal();
        semel.delete_topic(&old.topic).unwrap();
        let new = semel.create(new_topic(&old.topic, 1, &[]));
        semel.append(&new, &["new"]);
        restart(&mut semel);

        assert_eq!(semel.fetch(&old, 0, Committed), Err(ErrorCode::UNKNOWN_TOPIC_ID));
        assert_eq!(semel.read(&new, Committed), ["new"]);
        eventually("the old topic's files are gone", || semel.files_of(&old, "segment").is_empty());
    });
}

/// Kafka remembers only the latest, and forgets a producer whose records are all deleted.
#[test]
fn all_five_batches_are_remembered_even_once_deleted() {
    through_each_recovery(|mut semel, restart| {
        let (partition, producer) = (semel.partition(), semel.idempotent_producer());
        let send = |semel: &Semel, sequence| semel.produce(&partition, producer.batch(sequence, &["a"]));
        (0..5).for_each(|sequence| assert_eq!(send(&semel, sequence), Ok(sequence.into())));
        semel.delete_records(&partition, 5).unwrap();
        restart(&mut semel);

        assert_eq!(send(&semel, 6), Err(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER));
        (0..6).for_each(|sequence| assert_eq!(send(&semel, sequence), Ok(sequence.into())));
        assert_eq!(semel.end_offset(&partition), 6);
    });
}

#[test]
fn producer_ids_are_never_given_twice() {
    through_each_recovery(|mut semel, restart| {
        let mut ids = BTreeSet::new();
        for _ in 0..3 {
            for _ in 0..10 {
                assert!(ids.insert(semel.idempotent_producer().id));
                assert!(ids.insert(semel.transactor(Protocol::First).producer.id));
            }
            restart(&mut semel);
        }
    });
}

#[test]
fn each_start_is_a_new_leader_epoch() {
    through_each_recovery(|mut semel, restart| {
        let partition = semel.partition();
        for epoch in 1..=2 {
            assert_eq!(semel.leader_epoch(&partition), epoch);
            semel.append(&partition, &["a", "b"]);
            restart(&mut semel);
        }
        assert_eq!(
            [1, 2, 3].map(|epoch| semel.end_of_epoch(&partition, epoch, 3)),
            [Ok((1, 2)), Ok((2, 4)), Ok((3, 4))]
        );
        assert_eq!(semel.end_of_epoch(&partition, 1, 2), Err(ErrorCode::FENCED_LEADER_EPOCH));
        assert_eq!(semel.list_offsets(&partition, LATEST, Committed, 2), Err(ErrorCode::FENCED_LEADER_EPOCH));
        let mut stale = fetch_request(&[(&partition, 0)], Committed);
        stale.topics[0].partitions[0].current_leader_epoch = 2;
        assert_eq!(first_partition(semel.call(&stale)), Err(ErrorCode::FENCED_LEADER_EPOCH));
    });
}

#[test]
fn the_number_of_workers_and_the_journals_size_may_change() {
    let mut semel = Semel::start();
    let partitions = semel.partitions::<5>();
    let changes =
        [["semel.workers=1", "semel.journal.bytes=4194304"], ["semel.workers=4", "semel.journal.bytes=1048576"]];
    for (count, [workers, journal]) in (1..).zip(changes) {
        partitions.iter().for_each(|partition| semel.append(partition, &["x".repeat(100_000)]));
        semel.kill();
        semel.launcher = semel.launcher.set(workers).set(journal);
        semel.resume();
        semel.flush_journal();
        partitions.iter().for_each(|partition| assert_eq!(semel.read(partition, Committed).len(), count));
    }
}
