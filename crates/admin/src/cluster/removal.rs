//! Takes a node out of the cluster, and watches it being drained.

use std::{thread, time::Duration};

use wire::messages::{api_versions::ApiVersionsRequest, unregister_broker::UnregisterBrokerRequest};

use super::status::{describe_cluster, partitions};
use crate::{Client, Error, doctor::observations};

/// Outlasts the wait for a node that has fallen silent.
const PATIENCE: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(250);
/// A partition is also leaderless for a moment in each election.
const POLLS_UNTIL_STUCK: u32 = 12;

/// Returns once the node is gone. The cluster goes on draining it even if this does not wait.
pub fn remove_node(client: &mut Client, node: i32, mut tell: impl FnMut(&str)) -> Result<(), Error> {
    // The node that leaves stops when it is done, and may be the one that was reached. So another is kept at hand.
    let mut others = client.endpoints()?.into_iter().filter(|other| other.id != node);
    others.any(|other| client.call_node(other.id, &ApiVersionsRequest::default()).is_ok());
    refuse_to_strand(client, node)?;
    let accepted = client.call(&UnregisterBrokerRequest { broker_id: node })?;
    Error::unless_none(accepted.error_code, &accepted.error_message)?;
    tell(&format!("Draining node {node}. That goes on if this command is interrupted."));
    let (mut told, mut unchanged_polls) = (None, 0);
    loop {
        client.set_patience(PATIENCE);
        let Some(Left { replicas, leaderless }) = client.persist(|client| left_on(client, node))? else { break };
        if told.replace(replicas) != Some(replicas) {
            tell(&format!("{replicas} replica(s) left to move"));
            unchanged_polls = 0;
        } else if let Some(partition) = leaderless {
            unchanged_polls += 1;
            if unchanged_polls == POLLS_UNTIL_STUCK {
                tell(&format!("{partition} cannot move without a leader. Start its nodes, or delete its topic."));
            }
        }
        thread::sleep(POLL);
    }
    tell(&format!("Node {node} is removed."));
    Ok(())
}

/// Kafka takes the same request, but only forgets the node.
fn refuse_to_strand(client: &mut Client, node: i32) -> Result<(), Error> {
    let is_kafka =
        client.endpoints()?.iter().find_map(|any| observations(client, any).ok()).is_some_and(|seen| seen.is_none());
    if is_kafka && left_on(client, node)?.is_some_and(|left| left.replicas > 0) {
        let cause = format!("node {node} holds replicas, and this cluster would not move them. Reassign them first");
        return Err(Error::Impossible(cause));
    }
    Ok(())
}

struct Left {
    replicas: usize,
    /// One of them, if any is.
    leaderless: Option<String>,
}

/// None once the node is gone.
fn left_on(client: &mut Client, node: i32) -> Result<Option<Left>, Error> {
    if describe_cluster(client)?.brokers.iter().all(|broker| broker.broker_id != node) {
        return Ok(None);
    }
    let mut held = partitions(client)?;
    held.retain(|partition| partition.replicas.contains(&node));
    let leaderless = held.iter().find(|partition| partition.leader.is_none());
    let leaderless = leaderless.map(|stuck| stuck.at.to_string());
    Ok(Some(Left { replicas: held.len(), leaderless }))
}
