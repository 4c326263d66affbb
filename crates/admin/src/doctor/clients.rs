//! Judges what the nodes have seen their clients do.

use std::collections::{BTreeMap, BTreeSet};

use wire::observations::{Client, Contest, Observations, contests};

use super::{Diagnosis, Finding, Kind};
use crate::words::{count, duration, some_of};

pub const KINDS: [Kind; 5] =
    [Kind::Fencing, Kind::OutOfOrder, Kind::NoIdempotence, Kind::UncommittedReads, Kind::ProducerChurn];
/// Within the nodes' window. More than a pool of producers takes when it starts.
const CHURNING_IDS: u64 = 100;
const ANONYMOUS: &str = "User:ANONYMOUS";

pub fn examine(nodes: &[&Observations], diagnosis: &mut Diagnosis) {
    let findings = &mut diagnosis.findings;
    findings.extend(contests(nodes.iter().copied()).into_iter().map(fencing));
    findings.extend(out_of_order(nodes));
    findings.extend(no_idempotence(nodes));
    findings.extend(uncommitted_reads(nodes));
    findings.extend(churn(nodes));
}

pub fn name(Client { id, host, principal }: &Client) -> String {
    let user = if principal == ANONYMOUS || principal.is_empty() { String::new() } else { format!(" as {principal}") };
    format!("{id:?} at {host}{user}")
}

/// What all nodes have seen of one thing.
#[derive(Default)]
struct Sightings<'a> {
    clients: BTreeSet<&'a Client>,
    topics: BTreeSet<&'a str>,
    count: u64,
    age_ms: Option<i64>,
    /// Of the latest.
    detail: String,
}

impl<'a> Sightings<'a> {
    fn add(&mut self, client: &'a Client, topic: Option<&'a str>, count: u64, age_ms: i64, detail: String) {
        self.clients.insert(client);
        self.topics.extend(topic);
        self.count = self.count.saturating_add(count);
        if self.age_ms.is_none_or(|latest_ms| age_ms < latest_ms) {
            (self.age_ms, self.detail) = (Some(age_ms), detail);
        }
    }

    fn who(&self) -> String {
        some_of(self.clients.iter().copied().map(name))
    }

    fn when(&self) -> String {
        format!("last {} ago", duration(self.age_ms.unwrap_or(0)))
    }

    fn finding(self, kind: Kind, summary: String, cure: &str) -> Finding {
        let (clients, topics) = (self.clients.into_iter().cloned(), self.topics.into_iter().map(String::from));
        Finding {
            clients: clients.collect(),
            topics: topics.collect(),
            age_ms: self.age_ms,
            ..Finding::new(kind, summary, cure)
        }
    }
}

fn fencing(Contest { transactional_id, fencings, clients, age_ms }: Contest) -> Finding {
    let summary = format!(
        "The transactional id {transactional_id:?} was taken from a live producer {}, last {} ago, among {}. \
         Each time the loser's transaction is aborted.",
        count(fencings, "time"),
        duration(age_ms),
        some_of(clients.iter().map(name)),
    );
    let cure = "give each running instance a transactional.id of its own, or stop the one that should not run.";
    let (transactional_id, clients) = (Some(transactional_id), clients.into_iter().collect());
    Finding { transactional_id, clients, age_ms: Some(age_ms), ..Finding::new(Kind::Fencing, summary, cure) }
}

fn out_of_order(nodes: &[&Observations]) -> impl Iterator<Item = Finding> {
    let mut by_client = BTreeMap::<_, Sightings>::new();
    for seen in nodes.iter().flat_map(|node| &node.sequence_errors) {
        let detail = format!("producer {} on {}-{}: {}", seen.producer_id, seen.topic, seen.partition, seen.message);
        by_client.entry(&seen.client).or_default().add(
            &seen.client,
            Some(&seen.topic),
            seen.count,
            seen.age_ms,
            detail,
        );
    }
    by_client.into_values().map(|seen| {
        let summary = format!(
            "The client {} had {} refused as out of order, {} ({}). An earlier batch never arrived or was given up on, \
             and a client that then starts a new epoch may store records twice.",
            seen.who(),
            count(seen.count, "batch"),
            seen.when(),
            seen.detail,
        );
        let cure = "look for failed sends in its log. Keep max.in.flight.requests.per.connection at 5 or less, \
                    leave retries unlimited, and raise delivery.timeout.ms.";
        seen.finding(Kind::OutOfOrder, summary, cure)
    })
}

fn no_idempotence(nodes: &[&Observations]) -> impl Iterator<Item = Finding> {
    let mut by_client = BTreeMap::<_, Sightings>::new();
    for seen in nodes.iter().flat_map(|node| &node.plain_producers) {
        by_client.entry(&seen.client).or_default().add(&seen.client, Some(&seen.topic), 1, seen.age_ms, String::new());
    }
    by_client.into_values().map(|seen| {
        let summary = format!(
            "The client {} wrote to {} without idempotence, {}. If an acknowledgement is lost, its retry is stored twice.",
            seen.who(),
            some_of(&seen.topics),
            seen.when(),
        );
        let cure = "set enable.idempotence=true and acks=all in that producer.";
        seen.finding(Kind::NoIdempotence, summary, cure)
    })
}

/// Only groups: a lone reader that sees everything is usually a tool that means to.
fn uncommitted_reads(nodes: &[&Observations]) -> impl Iterator<Item = Finding> {
    let mut by_group = BTreeMap::<_, (Sightings, bool)>::new();
    for reader in nodes.iter().flat_map(|node| &node.uncommitted_readers) {
        for group in &reader.groups {
            let (seen, is_certain) = by_group.entry(group).or_default();
            seen.add(&reader.client, Some(&reader.topic), 1, reader.age_ms, String::new());
            *is_certain |= !reader.is_ambiguous;
        }
    }
    by_group.into_iter().map(|(group, (seen, is_certain))| {
        let summary = format!(
            "The group {group:?} {} {} with read_uncommitted, through {}, {}. Transactions write there, \
             so it is given aborted records too.",
            if is_certain { "reads" } else { "may be reading" },
            some_of(&seen.topics),
            seen.who(),
            seen.when(),
        );
        let doubt =
            if is_certain { "" } else { " Several consumers share that client.id: give each its own to be sure." };
        let cure = format!("set isolation.level=read_committed in its consumers.{doubt}");
        Finding { groups: vec![group.clone()], ..seen.finding(Kind::UncommittedReads, summary, &cure) }
    })
}

fn churn(nodes: &[&Observations]) -> impl Iterator<Item = Finding> {
    let mut by_client = BTreeMap::<_, Sightings>::new();
    for seen in nodes.iter().flat_map(|node| &node.new_producer_ids) {
        // Clients number their instances, and each node shows the latest that it has seen.
        let Client { id, host, principal } = &seen.client;
        let family = (id.replace(|character: char| character.is_ascii_digit(), ""), host, principal);
        by_client.entry(family).or_default().add(&seen.client, None, seen.count, seen.age_ms, String::new());
    }
    by_client.into_values().filter(|seen| seen.count >= CHURNING_IDS).map(|seen| {
        let summary = format!(
            "The client {} has lately taken {} producer ids, {}. A retry is only recognised under the same id, \
             and partitions keep every id for producer.id.expiration.ms.",
            seen.who(),
            seen.count,
            seen.when(),
        );
        let cure = "create one producer and keep it, instead of one for each record or request. \
                    If it must be short-lived, send message ids to a topic with dedup.window.ms.";
        seen.finding(Kind::ProducerChurn, summary, cure)
    })
}
