//! What a new leader must know of what the old one was told.

use wire::messages::fetch::FetchRequest;

use crate::support::*;

#[test]
fn a_new_leader_knows_a_retry_and_has_a_higher_epoch() {
    let mut cluster = Cluster::start();
    let ([partition], mut router) = (cluster.partitions(3, &[]), cluster.router());
    let producer = router.idempotent_producer();
    router.produce(&partition, producer.batch(0, &["a", "b"]));
    router.produce(&partition, producer.batch(2, &["c"]));
    let old = router.leader_of(&partition);
    let old_epoch = cluster[old].client().leader_epoch(&partition);
    cluster[old].kill();

    assert_eq!(router.produce(&partition, producer.batch(2, &["c"])), 2);
    assert_eq!(router.produce(&partition, producer.batch(3, &["d"])), 3);
    let new = cluster[router.leader_of(&partition)].client();
    // The first time, the missing batches may only have gone to the old leader.
    for code in [ErrorCode::NOT_LEADER_OR_FOLLOWER, ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER] {
        assert_eq!(new.produce(&partition, producer.batch(9, &["gap"])), Err(code));
    }
    assert_eq!(new.read(&partition, Committed), ["a", "b", "c", "d"]);
    assert!(new.leader_epoch(&partition) > old_epoch);
    assert_eq!(new.end_of_epoch(&partition, old_epoch, -1), Ok((old_epoch, 3)));
}

#[test]
fn open_transactions_and_staged_offsets_outlive_every_leader() {
    let mut cluster = Cluster::start();
    let (partitions, mut router) = (cluster.partitions::<3>(3, &[]), cluster.router());
    let group = Member::outsider_to_new_group();
    let [mut first, mut second, mut aborted] =
        [Protocol::First, Protocol::Second, Protocol::Second].map(|protocol| router.transactor(protocol));
    for partition in &partitions {
        router.write(&first, partition, "first");
        router.write(&aborted, partition, "aborted");
        router.write(&second, partition, "second");
    }
    router.stage(&second, &group, &partitions[0], 7);
    router.stage(&aborted, &group, &partitions[1], 8);
    for id in 1..=3 {
        cluster[id].kill();
        for partition in &partitions {
            assert_eq!(router.read(partition, Committed), NOTHING);
        }
        let coordinator = cluster[router.coordinator_of(&group)].client();
        assert_eq!(coordinator.settled_offset(&group, &partitions[0]), Err(ErrorCode::UNSTABLE_OFFSET_COMMIT));
        cluster[id].resume();
    }

    router.end(&mut first, Commit);
    router.end(&mut aborted, Abort);
    router.end(&mut second, Commit);
    assert_eq!([0, 1].map(|index| router.settled_offset(&group, &partitions[index])), [7, -1]);
    for partition in &partitions {
        eventually("the commits are readable", || router.read(partition, Committed) == ["first", "second"]);
    }
}

#[test]
fn members_carry_on_under_a_new_coordinator_without_a_rebalance() {
    let mut cluster = Cluster::start_with(3, |_, launcher| launcher.set("auto.leader.rebalance.enable=false"));
    let ([partition], mut router) = (cluster.partitions(3, &[]), cluster.router());
    let classic = Member::outsider_to_new_group();
    let old = router.coordinator_of(&classic);
    let client = cluster[old].client();
    let classic = client.join(&classic);
    client.sync(&classic, &[(&classic, "everything")]).unwrap();
    client.commit_offset(&classic, &partition, 7).unwrap();
    let mut groups = std::iter::repeat_with(Member::outsider_to_new_group);
    let mut consumer = groups.find(|group| router.coordinator_of(group) == old).unwrap();
    (consumer.id, consumer.generation) = (unique_name(), 0);
    client.subscribe(&mut consumer, &[&partition]);
    let bystander = cluster[cluster.others(old)[0]].client();
    assert_eq!(bystander.heartbeat(&classic), Err(ErrorCode::NOT_COORDINATOR));
    cluster[old].kill();

    let new = cluster[router.coordinator_of(&classic)].client();
    assert_eq!(new.heartbeat(&classic), Ok(()));
    assert_eq!(new.sync(&classic, &[]), Ok("everything".into()));
    assert_eq!(new.committed_offset(&classic, &partition), Ok(7));
    let new = cluster[router.coordinator_of(&consumer)].client();
    assert_eq!(new.beat(&consumer.consumer_heartbeat()).unwrap().member_epoch, consumer.generation);
}

#[test]
fn a_follower_names_the_leader_and_its_address() {
    let cluster = Cluster::start();
    let [partition] = cluster.partitions(3, &[]);
    let leader = cluster.leader_of(&partition);
    let follower = cluster[cluster.others(leader)[0]].client();

    let refused = follower.call(&produce_request(&[(&partition, batch(&["a"]))]));
    let (result, endpoint) = (&refused.responses[0].partition_responses[0], &refused.node_endpoints[0]);
    assert_eq!((result.error_code, result.current_leader.leader_id), (ErrorCode::NOT_LEADER_OR_FOLLOWER, leader));
    assert_eq!(result.current_leader.leader_epoch, follower.leader_epoch(&partition));
    assert_eq!(format!("{}:{}", endpoint.host, endpoint.port), cluster[leader].client_port.address);
    assert_eq!(cluster.router().read(&partition, Uncommitted), NOTHING);
}

#[test]
fn a_fetch_that_waits_on_a_stopping_leader_is_answered() {
    let mut cluster = Cluster::start();
    let [partition] = cluster.partitions(3, &[]);
    let leader = cluster.leader_of(&partition);
    let client = cluster[leader].client();
    let waiting = client.send(&FetchRequest { max_wait_ms: 600_000, ..fetch_request(&[(&partition, 0)], Committed) });
    assert!(client.is_silent());
    cluster[leader].stop();
    assert_eq!(first_partition(client.receive(waiting)), Err(ErrorCode::NOT_LEADER_OR_FOLLOWER));
}
