//! What needs a majority, and what needs more.

use wire::messages::produce::ProduceRequest;

use crate::support::*;

#[test]
fn a_leader_without_a_majority_acknowledges_nothing_and_shows_nothing() {
    let cluster = Cluster::start();
    let ([partition], mut router) = (cluster.partitions(3, &[]), cluster.router());
    router.append(&partition, &["committed"]);
    let old = router.leader_of(&partition);
    let (writer, reader) = (cluster[old].client(), cluster[old].client());
    cluster.cut_off(old);

    // No setting of acks weakens this.
    let doomed = writer.send(&ProduceRequest { acks: 1, ..produce_request(&[(&partition, batch(&["doomed"]))]) });
    eventually("the leader steps down", || match reader.fetch(&partition, 0, Uncommitted) {
        Ok(fetched) => {
            assert_eq!((fetched.base_offsets(), fetched.high_watermark), (vec![0], 1));
            false
        }
        Err(code) => code == ErrorCode::NOT_LEADER_OR_FOLLOWER,
    });
    let code = first_offset(writer.receive(doomed)).unwrap_err();
    assert!([ErrorCode::REQUEST_TIMED_OUT, ErrorCode::NOT_LEADER_OR_FOLLOWER].contains(&code), "{code}");
    assert_eq!(writer.produce(&partition, batch(&["refused"])), Err(ErrorCode::NOT_LEADER_OR_FOLLOWER));

    router.append(&partition, &["elsewhere"]);
    cluster.heal();
    cluster.await_settled(std::slice::from_ref(&partition));
    assert_eq!(router.read(&partition, Uncommitted), ["committed", "elsewhere"]);
}

#[test]
fn the_in_sync_set_follows_the_nodes_and_its_minimum_is_honoured() {
    let mut cluster = Cluster::start();
    let [partition] = cluster.partitions(3, &["min.insync.replicas=3"]);
    let leader = cluster.leader_of(&partition);
    let (client, followers) = (cluster[leader].client(), cluster.others(leader));
    assert_eq!(client.produce(&partition, batch(&["three"])), Ok(0));

    cluster[followers[0]].kill();
    cluster.await_in_sync(&partition, &[leader, followers[1]]);
    assert_eq!(client.produce(&partition, batch(&["refused"])), Err(ErrorCode::NOT_ENOUGH_REPLICAS));
    let content = ProduceRequest { acks: 1, ..produce_request(&[(&partition, batch(&["two"]))]) };
    assert_eq!(first_offset(client.call(&content)), Ok(1));

    cluster[followers[0]].resume();
    cluster.await_in_sync(&partition, &[1, 2, 3]);
    cluster.router().append(&partition, &["three again"]);
    assert_eq!(cluster.router().read(&partition, Committed), ["three", "two", "three again"]);
}

#[test]
fn a_minimum_that_is_changed_through_a_follower_reaches_the_leader_and_a_node_that_was_down() {
    let mut cluster = Cluster::start();
    let [partition] = cluster.partitions(3, &[]);
    let leader = cluster.leader_of(&partition);
    let [asked, absent] = cluster.others(leader)[..] else { unreachable!() };
    let (client, follower) = (cluster[leader].client(), cluster[asked].client());
    cluster[absent].stop();
    cluster.await_in_sync(&partition, &[leader, asked]);
    assert_eq!(client.produce(&partition, batch(&["two"])), Ok(0));

    let own = ["min.insync.replicas=3"];
    eventually("the controller takes the change", || follower.replace_settings(&partition.topic, &own).is_ok());
    assert_eq!(follower.own_settings(&partition.topic), own);
    eventually("the leader has it", || client.own_settings(&partition.topic) == own);
    assert_eq!(client.produce(&partition, batch(&["refused"])), Err(ErrorCode::NOT_ENOUGH_REPLICAS));
    cluster[absent].resume();
    eventually("the absent node has it", || cluster[absent].client().own_settings(&partition.topic) == own);
}
