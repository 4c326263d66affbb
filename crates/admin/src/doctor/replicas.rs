//! Nodes that are down, and partitions that lack a leader or a replica.

use std::{
    collections::{BTreeMap, BTreeSet},
    thread,
    time::Duration,
};

use super::{Answers, Diagnosis, Finding, Kind};
use crate::{
    Client, Error, Placement,
    cluster::{controller, describe_cluster, partitions},
    transport::address_of,
    words::{count, list, some_of},
};

/// A new topic or an election looks like a fault for a moment, so each is looked at twice.
const SECOND_LOOK: Duration = Duration::from_secs(1);

pub fn examine(client: &mut Client, answers: &Answers, diagnosis: &mut Diagnosis) -> Result<(), Error> {
    diagnosis.findings.extend(nodes_down(client, answers)?);
    match lacks_controller(client) {
        Ok(false) => {}
        Ok(true) => {
            let summary = "The controller has no majority, so topics cannot change and new producers may get no id.";
            let cure = "start the nodes that are down, and check the network between the nodes.";
            diagnosis.findings.push(Finding::new(Kind::NoController, summary.into(), cure));
        }
        Err(error) => diagnosis.skip(&[Kind::NoController], error.to_string()),
    }
    let (leaderless, short): (Vec<_>, Vec<_>) = ailing(client)?.into_iter().partition(|of| of.leader.is_none());
    diagnosis.findings.extend(finding(Kind::Leaderless, &leaderless, "Nothing can be read or written there."));
    diagnosis.findings.extend(finding(Kind::UnderReplicated, &short, "One more failure may stop them."));
    Ok(())
}

fn nodes_down(client: &mut Client, answers: &Answers) -> Result<Vec<Finding>, Error> {
    let fenced = client.persist(describe_cluster)?.brokers.into_iter().filter(|broker| broker.is_fenced);
    let mut down = BTreeMap::from_iter(fenced.map(|broker| {
        (broker.broker_id, format!("Node {} at {} is down.", broker.broker_id, address_of(&broker.host, broker.port)))
    }));
    for (node, answer) in answers {
        if let Err(error @ (Error::Unanswered { .. } | Error::Rejected { .. })) = answer {
            down.entry(*node).or_insert(format!("Node {node} cannot be reached from here: {error}."));
        }
    }
    let findings = down.into_iter().map(|(node, summary)| {
        let cure =
            format!("start it, or mend the way to it. If it is gone for good: `semel cluster remove-node {node}`");
        Finding { nodes: vec![node], ..Finding::new(Kind::NodeDown, summary, cure) }
    });
    Ok(findings.collect())
}

fn lacks_controller(client: &mut Client) -> Result<bool, Error> {
    if controller(client)?.is_some() {
        return Ok(false);
    }
    thread::sleep(SECOND_LOOK);
    Ok(controller(client)?.is_none())
}

fn ailing(client: &mut Client) -> Result<Vec<Placement>, Error> {
    let mut look = || -> Result<_, Error> {
        Ok(Vec::from_iter(partitions(client)?.into_iter().filter(|of| of.leader.is_none() || of.is_under_replicated())))
    };
    let first = BTreeSet::from_iter(look()?.into_iter().map(|placement| placement.at));
    if first.is_empty() {
        return Ok(Vec::new());
    }
    thread::sleep(SECOND_LOOK);
    Ok(look()?.into_iter().filter(|placement| first.contains(&placement.at)).collect())
}

fn finding(kind: Kind, partitions: &[Placement], harm: &str) -> Option<Finding> {
    let is_missed = |of: &Placement, node: &i32| of.leader.is_none() || !of.in_sync.contains(node);
    let missed = partitions.iter().flat_map(|of| of.replicas.iter().copied().filter(move |node| is_missed(of, node)));
    let nodes = Vec::from_iter(BTreeSet::from_iter(missed));
    let topics = BTreeSet::from_iter(partitions.iter().map(|of| of.at.topic.clone())).into_iter().collect();
    let summary =
        format!("{}: {}. {harm}", count(partitions.len(), "partition"), some_of(partitions.iter().map(|of| &of.at)));
    let cure =
        format!("start node {}, or wait while it catches up. `semel cluster status` shows the progress.", list(&nodes));
    (!partitions.is_empty()).then(|| Finding { nodes, topics, ..Finding::new(kind, summary, cure) })
}
