//! Takes a node out of the cluster, and watches it being drained.

use std::{thread, time::Duration};

use wire::messages::unregister_broker::UnregisterBrokerRequest;

use super::status::{address_of, describe_cluster, partitions};
use crate::{Client, Error};

const POLL: Duration = Duration::from_millis(250);
/// A partition is also leaderless for a moment in each election.
const POLLS_UNTIL_STUCK: u32 = 12;

/// Returns once the node is gone. The cluster goes on draining it even if this does not wait.
pub fn remove_node(bootstrap: &[String], node: i32, mut tell: impl FnMut(&str)) -> Result<(), Error> {
    let mut client = Client::connect(bootstrap)?;
    // The node that leaves stops when it is done, and may be the one that was reached.
    let others = describe_cluster(&mut client)?.brokers.into_iter().filter(|broker| broker.broker_id != node);
    let others = Vec::from_iter(others.map(|broker| address_of(&broker)).chain(bootstrap.iter().cloned()));
    let accepted = client.call(&UnregisterBrokerRequest { broker_id: node })?;
    Error::unless_none(accepted.error_code, &accepted.error_message)?;
    tell(&format!("Draining node {node}. That goes on if this command is interrupted."));
    let (mut told, mut unchanged_polls) = (None, 0);
    loop {
        let left = match left_on(&mut client, node) {
            Err(Error::Unanswered { .. }) => {
                client = Client::connect(&others)?;
                left_on(&mut client, node)?
            }
            left => left?,
        };
        let Some(Left { replicas, leaderless }) = left else { break };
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
    let leaderless = leaderless.map(|stuck| format!("{}-{}", stuck.topic, stuck.partition));
    Ok(Some(Left { replicas: held.len(), leaderless }))
}
