//! Each kind of failure, under idempotent and transactional load.

use std::fs;
use std::path::Path;

use super::load::under_load;
use crate::support::*;

fn flip_text(path: &Path, text: &str) -> bool {
    let mut bytes = fs::read(path).unwrap();
    let Some(position) = bytes.windows(text.len()).position(|window| window == text.as_bytes()) else { return false };
    bytes[position] ^= 1;
    fs::write(path, bytes).unwrap();
    true
}

#[test]
fn each_node_is_killed_in_turn() {
    under_load(&mut Cluster::start(), |cluster, load| {
        for id in 1..=3 {
            cluster[id].kill();
            load.advance();
            cluster[id].resume();
        }
    });
}

#[test]
fn all_nodes_are_killed_at_once() {
    under_load(&mut Cluster::start(), |cluster, load| {
        for _ in 0..2 {
            cluster.nodes.values_mut().for_each(Node::freeze);
            cluster.nodes.values_mut().for_each(Node::kill);
            cluster.nodes.values_mut().for_each(|node| _ = node.spawn());
            load.advance();
        }
    });
}

#[test]
fn a_frozen_node_wakes_to_find_itself_deposed() {
    under_load(&mut Cluster::start(), |cluster, load| {
        cluster[1].freeze();
        load.advance();
        cluster[1].thaw();
        load.settle(cluster);
    });
}

#[test]
fn a_node_is_cut_off_from_its_peers_but_not_from_clients() {
    under_load(&mut Cluster::start(), |cluster, load| {
        cluster.cut_off(2);
        load.advance();
        cluster.heal();
        load.settle(cluster);
    });
}

#[test]
fn a_rolling_restart_hands_every_leadership_over() {
    under_load(&mut Cluster::start(), |cluster, load| {
        for id in 1..=3 {
            cluster[id].stop();
            assert!(!cluster[id].process().log().contains("not taken over"));
            load.advance();
            cluster[id].resume();
            load.settle(cluster);
        }
    });
}

#[test]
fn the_founder_is_wiped_and_rebuilds_itself() {
    under_load(&mut Cluster::start(), |cluster, load| {
        cluster[1].kill();
        cluster[1].wipe();
        cluster[1].resume();
        load.settle(cluster);
        // From here on nothing is stored without the rebuilt node, and it serves what was stored before.
        assert!(load.plain.iter().any(|partition| cluster.leader_of(partition) == 1));
        cluster[2].kill();
    });
}

#[test]
fn a_node_with_a_damaged_journal_rebuilds_itself_and_keeps_the_evidence() {
    under_load(&mut Cluster::start(), |cluster, load| {
        cluster[2].stop();
        let journals = cluster[2].launcher.files("journal");
        assert!(journals.iter().filter(|journal| flip_text(journal, "record ")).count() > 0);
        cluster[2].resume();
        cluster[2].await_log("is damaged at byte");
        let aside = cluster[2].launcher.data().join("damaged-1");
        cluster[2].await_log(aside.to_str().unwrap());
        assert_eq!(fs::read_dir(aside.join("journal")).unwrap().count(), journals.len());
        load.settle(cluster);
        cluster[3].kill();
    });
}

#[test]
fn a_leader_that_finds_a_damaged_segment_gets_the_records_back() {
    let mut cluster = Cluster::start();
    let [partition] = cluster.partitions(3, &[]);
    let values = Vec::from_iter((0..40).map(|number| format!("record {number}.{:60000}", "")));
    let leader = cluster.leader_of(&partition);
    cluster.router().append(&partition, &values);
    cluster[leader].stop();
    assert!(flip_text(&cluster[leader].launcher.files_of(&partition, "segment")[0], "record 1."));
    cluster[leader].resume();
    cluster.await_settled(std::slice::from_ref(&partition));

    assert_eq!(cluster[leader].client().fetch(&partition, 1, Committed), Err(ErrorCode::KAFKA_STORAGE_ERROR));
    cluster[leader].await_log("is damaged at byte");
    assert!(cluster.router().read(&partition, Committed) == values);
    let repaired = cluster[leader].client();
    eventually("it leads again, with sound records", || repaired.fetch(&partition, 1, Committed).is_ok());
    assert!(cluster.router().read(&partition, Committed) == values);
}
