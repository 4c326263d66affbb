//! Processes and networks that fail, under idempotent and transactional load.

use std::mem;

use super::load::under_load;
use crate::support::*;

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
fn links_that_fall_silent_are_made_anew() {
    under_load(&mut Cluster::start(), |cluster, _| cluster.forget_connections());
}

#[test]
fn a_node_returns_at_other_addresses() {
    // Kept, since they are still dialled.
    let mut former_ports = None;
    under_load(&mut Cluster::start(), |cluster, load| {
        cluster[3].kill();
        let node = &mut cluster[3];
        former_ports =
            Some([&mut node.peer_port, &mut node.client_port].map(|port| mem::replace(port, Port::reserve().unwrap())));
        let seed = cluster[1].peer_port.address.clone();
        cluster[3].spawn_with(&["--join", &seed]).await_address();
        load.settle(cluster);
        cluster[1].kill();
    });
}
