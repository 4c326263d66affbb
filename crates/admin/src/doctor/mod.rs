//! `semel doctor`: what threatens exactly-once, and what to do about it. It changes nothing.

mod clients;
mod disks;
mod replicas;
mod report;
mod text;
mod transactions;

use std::{collections::BTreeMap, time::Duration};

pub use report::{Diagnosis, Finding, Kind, Unchecked};
use wire::observations::Observations;

use crate::{Client, Endpoint, Error, error::Subject};

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// A transaction is named once it has been open this long.
    pub open_for: Duration,
    /// The share of a disk that must be free. None leaves it to the disk's size.
    pub min_free_percent: Option<u8>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { open_for: Duration::from_secs(60), min_free_percent: None }
    }
}

pub fn examine(client: &mut Client, limits: Limits) -> Result<Diagnosis, Error> {
    let mut diagnosis = Diagnosis::default();
    let answers = client.ask_nodes(observations)?;
    replicas::examine(client, &answers, &mut diagnosis)?;
    let observed = Vec::from_iter(answers.values().flatten().flatten());
    if let Err(error) = transactions::examine(client, &observed, limits.open_for, &mut diagnosis) {
        diagnosis.skip(&[Kind::OpenTransaction], error.to_string());
    }
    clients::examine(&observed, &mut diagnosis);
    for (node, answer) in &answers {
        match answer {
            Ok(Some(_)) => {}
            Ok(None) => diagnosis.skip(&clients::KINDS, "only a Semel broker keeps these observations".into()),
            Err(error) => diagnosis.skip(&clients::KINDS, error.to_string()),
        }
        disks::examine(client, *node, answer, limits.min_free_percent, &mut diagnosis);
    }
    diagnosis.window_ms = observed.iter().map(|seen| seen.window_ms.min(seen.uptime_ms)).min();
    diagnosis.findings.sort_by_key(|finding| finding.kind);
    Ok(diagnosis)
}

/// What each node that is up has seen of its clients.
type Answers = BTreeMap<i32, Result<Option<Observations>, Error>>;

/// None from Kafka.
pub fn observations(client: &mut Client, node: &Endpoint) -> Result<Option<Observations>, Error> {
    let id = node.id.to_string();
    let Some(result) = client.call_at(Some(node), &Observations::request(node.id))?.results.pop() else {
        return Ok(None);
    };
    Subject::Node(&id).check(result.error_code, &result.error_message)?;
    Observations::from_result(&result)
        .map_err(|cause| Error::Impossible(format!("the observations of node {id} cannot be read: {cause}")))
}
