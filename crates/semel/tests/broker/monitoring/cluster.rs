//! Sums over a cluster's nodes count each thing once, and nodes ask each other for what they lack.

use super::*;

fn scrapes(cluster: &mut Cluster, nodes: &[i32]) -> Vec<Scrape> {
    nodes.iter().map(|id| Scrape::of(cluster[*id].process())).collect()
}

fn sum(scrapes: &[Scrape], series: &str) -> u64 {
    scrapes.iter().map(|scrape| scrape.count(series)).sum()
}

#[test]
fn three_replicas_count_once_and_a_lost_node_shows() {
    let mut cluster = Cluster::start();
    let ([partition], mut router) = (cluster.partitions(3, &[]), cluster.router());
    let mut transactor = router.transactor(Protocol::Second);
    for outcome in [Commit, Abort, Commit] {
        router.write(&transactor, &partition, "a");
        router.end(&mut transactor, outcome);
    }
    let records_in = format!("records_in_total{{topic=\"{}\"}}", partition.topic);
    let found = scrapes(&mut cluster, &[1, 2, 3]);
    for (series, expected) in [
        ("transactions_total{outcome=\"commit\"}", 2),
        ("transactions_total{outcome=\"abort\"}", 1),
        (&records_in, 3),
        ("replicas", 3),
    ] {
        assert_eq!(sum(&found, series), expected, "{series}");
    }
    // A node that is slow for a second counts as down.
    eventually("the cluster shows as whole", || {
        let found = scrapes(&mut cluster, &[1, 2, 3]);
        ["led_partitions", "under_replicated_partitions", "nodes{state=\"up\"}"].map(|each| sum(&found, each))
            == [1, 0, 9]
    });

    let leader = cluster.leader_of(&partition);
    let others = cluster.others(leader);
    let before = scrapes(&mut cluster, &others);
    cluster[leader].kill();
    eventually("the others show the loss", || {
        let found = scrapes(&mut cluster, &others);
        sum(&found, "elections_total") > sum(&before, "elections_total")
            && ["led_partitions", "under_replicated_partitions", "nodes{state=\"down\"}"].map(|each| sum(&found, each))
                == [1, 1, 2]
    });
    let found = scrapes(&mut cluster, &others);
    assert!(found.iter().zip(&before).all(|(now, before)| now.outcomes() == before.outcomes()));
}

#[test]
fn a_coordinator_and_a_leader_that_share_no_replica_put_their_halves_together() {
    // So that the coordinator stays where it is found.
    let mut cluster = Cluster::start_with(3, |_, launcher| launcher.set("auto.leader.rebalance.enable=false"));
    let (partitions, mut router) = (cluster.partitions::<3>(1, &[]), cluster.router());
    let mut member = Member { id: unique_name(), generation: 0, ..Member::outsider_to_new_group() };
    let coordinator = router.coordinator_of(&member);
    let remote = partitions.iter().find(|partition| cluster.leader_of(partition) != coordinator).unwrap();
    let (leader, mut transactor) = (cluster.leader_of(remote), router.transactor(Protocol::Second));
    for outcome in [Commit, Commit, Abort] {
        router.write(&transactor, remote, "a");
        router.end(&mut transactor, outcome);
    }
    for (offset, expected) in [(0, 2), (3, 0)] {
        cluster[coordinator].client().commit_offset(&member.outsider(), remote, offset).unwrap();
        eventually("the coordinator alone shows the lag", || {
            let found = scrapes(&mut cluster, &[1, 2, 3]);
            Vec::from_iter(found.iter().filter_map(|scrape| scrape.lag(&member, remote))) == [expected]
        });
    }

    let request = wire::messages::consumer_group_heartbeat::ConsumerGroupHeartbeatRequest {
        rebalance_timeout_ms: 120_000,
        subscribed_topic_names: Some(vec![remote.topic.clone()]),
        topic_partitions: Some(Vec::new()),
        ..member.consumer_heartbeat()
    };
    let to_coordinator = cluster[coordinator].client();
    member.generation = to_coordinator.beat(&request).unwrap().member_epoch;
    cluster[leader].client().fetch(remote, 0, Uncommitted).unwrap();
    eventually("the leader names the group", || {
        member.generation = to_coordinator.beat(&member.consumer_heartbeat()).unwrap().member_epoch;
        observed_by(&cluster[leader].client(), leader).uncommitted_readers[0].groups == [member.group.clone()]
    });

    cluster[leader].kill();
    eventually("the lag is left out, and not shown as zero", || {
        let found = scrapes(&mut cluster, &[coordinator]).remove(0);
        let counts = ["consumer_lag_omitted_series", "leaderless_partitions"].map(|name| found.count(name));
        (found.lag(&member, remote), counts) == (None, [1, 1])
    });
}
