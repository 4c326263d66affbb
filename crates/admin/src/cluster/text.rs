//! The cluster's status, for people.

use std::fmt;

use super::status::{Moving, Node, Status};
use crate::{
    Placement, printable,
    table::{write_section, write_table},
    words::list,
};

const MAX_ROWS: usize = 20;

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cluster_id, controller, nodes, partitions, under_replicated, leaderless, moving } = self;
        writeln!(f, "Cluster     {}", printable(cluster_id))?;
        match controller {
            Some(node) => writeln!(f, "Controller  node {node}")?,
            None => writeln!(f, "Controller  none: this node cannot reach a majority")?,
        }
        writeln!(
            f,
            "Partitions  {partitions} ({} under-replicated, {} leaderless, {} moving)\n",
            under_replicated.len(),
            leaderless.len(),
            moving.len()
        )?;
        write_table(f, ["NODE", "ADDRESS", "RACK", "STATE", "REPLICAS", "LEADERS"], nodes.iter().map(node_row))?;
        write_some(f, ["LEADERLESS", "LEADER", "REPLICAS", "IN SYNC"], leaderless, partition_row)?;
        let led = Vec::from_iter(under_replicated.iter().filter(|partition| partition.leader.is_some()).cloned());
        write_some(f, ["UNDER-REPLICATED", "LEADER", "REPLICAS", "IN SYNC"], &led, partition_row)?;
        write_some(f, ["MOVING", "ADDING", "REMOVING"], moving, moving_row)
    }
}

fn write_some<T, const COLUMNS: usize>(
    f: &mut fmt::Formatter<'_>,
    headings: [&str; COLUMNS],
    items: &[T],
    row: fn(&T) -> [String; COLUMNS],
) -> fmt::Result {
    write_section(f, headings, items.iter().take(MAX_ROWS).map(row))?;
    if items.len() > MAX_ROWS {
        writeln!(f, "and {} more; --json lists them all", items.len() - MAX_ROWS)?;
    }
    Ok(())
}

fn node_row(Node { id, address, rack, up, draining, replicas, leaders }: &Node) -> [String; 6] {
    let state = [if *up { "up" } else { "down" }, if *draining { ", draining" } else { "" }].concat();
    [id.to_string(), address.clone(), list(rack), state, replicas.to_string(), leaders.to_string()]
}

fn partition_row(Placement { at, leader, replicas, in_sync }: &Placement) -> [String; 4] {
    [at.to_string(), list(leader), list(replicas), list(in_sync)]
}

fn moving_row(Moving { topic, partition, adding, removing }: &Moving) -> [String; 3] {
    [format!("{topic}-{partition}"), list(adding), list(removing)]
}
