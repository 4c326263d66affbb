//! `/api/producers`: those that wrote last. The others, which may be millions, are only counted.

use std::{cmp::Reverse, collections::BTreeMap};

use admin::{
    Client, Notes, TopicPartition,
    topic::{self, Producer},
    txn,
};
use axum::{extract::Query, response::Response};
use serde::{Deserialize, Serialize};

use super::{
    problem::Problem,
    reports::{Name, all_partitions},
    visit::Visit,
};

const MAX_PRODUCERS: usize = 2000;
const PARTITIONS_AT_ONCE: usize = 4096;

#[derive(Deserialize)]
pub struct OfTopicOrAll {
    name: Option<Name>,
}

#[derive(Default, Serialize)]
struct Producers {
    producers: Vec<ProducerAt>,
    total: usize,
    notes: Notes,
}

#[derive(Serialize)]
struct ProducerAt {
    #[serde(flatten)]
    at: TopicPartition,
    #[serde(flatten)]
    producer: Producer,
    transactional_id: Option<String>,
}

pub async fn latest(visit: Visit, Query(OfTopicOrAll { name }): Query<OfTopicOrAll>) -> Result<Response, Problem> {
    visit.report(move |client, _| gather(client, name)).await
}

fn gather(client: &mut Client, name: Option<Name>) -> Result<Producers, Problem> {
    let partitions = match &name {
        Some(Name(name)) => client.layout(name)?.addresses(),
        None => all_partitions(client)?,
    };
    let mut report = Producers::default();
    for some in partitions.chunks(PARTITIONS_AT_ONCE) {
        for (at, answer) in topic::producers(client, some)? {
            let found = match answer {
                Err(error) if error.is_forbidden() && name.is_some() => return Err(error.into()),
                Err(error) if error.is_forbidden() => continue,
                answer => report.notes.keep("the producers", answer),
            };
            report.add(&at, found.unwrap_or_default());
        }
    }
    report.trim();
    report.find_transactional_ids(client);
    // Or the rows would change places with every write.
    report
        .producers
        .sort_by(|one, other| (other.producer.producer_id, &one.at).cmp(&(one.producer.producer_id, &other.at)));
    Ok(report)
}

impl Producers {
    /// `found` has the latest first.
    fn add(&mut self, at: &TopicPartition, found: Vec<Producer>) {
        self.total += found.len();
        let latest = found.into_iter().take(MAX_PRODUCERS);
        self.producers.extend(latest.map(|producer| ProducerAt { at: at.clone(), producer, transactional_id: None }));
        if self.producers.len() >= 2 * MAX_PRODUCERS {
            self.trim();
        }
    }

    fn trim(&mut self) {
        self.producers.sort_by_key(|one| Reverse(one.producer.last_timestamp_ms));
        self.producers.truncate(MAX_PRODUCERS);
    }

    fn find_transactional_ids(&mut self, client: &mut Client) {
        let wanted = Vec::from_iter(self.producers.iter().map(|one| one.producer.producer_id));
        let Some(found) = self.notes.keep("the transactional ids", txn::of_producers(client, wanted)) else { return };
        let ids = BTreeMap::from_iter(found.transactions.into_iter().map(|each| (each.producer_id, each.id)));
        for one in &mut self.producers {
            one.transactional_id = ids.get(&one.producer.producer_id).cloned();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_are_held_and_all_are_counted() {
        let producer = |time_ms: i64| Producer {
            producer_id: time_ms,
            epoch: 0,
            last_sequence: None,
            last_timestamp_ms: Some(time_ms),
            transaction_start_offset: None,
        };
        let mut report = Producers::default();
        for partition in 0..100 {
            let times_ms = (0..300).rev().map(|round: i64| round * 100 + i64::from(partition));
            report.add(&TopicPartition::new("t", partition), times_ms.map(producer).collect());
            assert!(report.producers.len() < 2 * MAX_PRODUCERS);
        }
        report.trim();
        assert_eq!(report.total, 30_000);
        assert!(report.producers.iter().map(|one| one.producer.producer_id).eq((28_000_i64..30_000).rev()));
    }
}
