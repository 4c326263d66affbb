//! Turns members' topic names and patterns into the topics that exist now. Never stored.

use std::collections::BTreeMap;

use super::assignor::Subscription;
use super::group::{ConsumerGroup, Profile};
use super::pattern::TopicPattern;
use crate::groups::TopicLookup;

/// One group's memory of the catalog, which spares most heartbeats a look at it.
#[derive(Default)]
pub struct Resolver {
    catalog_version: Option<(u64, u64)>,
    /// The topics matching each pattern in use.
    matches: BTreeMap<String, Subscription>,
    /// The subscriptions that the group's target was last computed from.
    pub assigned_from: Option<Vec<Subscription>>,
}

pub struct Resolved {
    /// Members that subscribe alike share an entry.
    pub subscriptions: Vec<Subscription>,
    /// For each member in the roster's order, its place in `subscriptions`.
    pub of_members: Vec<usize>,
}

impl Resolver {
    pub fn is_current(&self, topics: &dyn TopicLookup) -> bool {
        self.catalog_version == Some((topics.version(), topics.visibility_version()))
    }

    pub fn resolve(&mut self, group: &ConsumerGroup, topics: &dyn TopicLookup) -> Resolved {
        let mut earlier = std::mem::take(&mut self.matches);
        if !self.is_current(topics) {
            earlier.clear();
        }
        self.catalog_version = Some((topics.version(), topics.visibility_version()));

        let mut places = BTreeMap::new();
        let mut subscriptions = Vec::new();
        let mut of_members = Vec::with_capacity(group.members.len());
        for member in group.members.values() {
            let Profile { topic_names, topic_pattern, .. } = &member.profile;
            of_members.push(*places.entry((topic_names, topic_pattern)).or_insert_with(|| {
                let mut subscription = existing(topic_names.iter().map(String::as_str), topics);
                if let Some(pattern) = topic_pattern {
                    let matches = self
                        .matches
                        .entry(pattern.clone())
                        .or_insert_with(|| earlier.remove(pattern).unwrap_or_else(|| matching(pattern, topics)));
                    subscription.extend(matches.iter());
                }
                subscriptions.push(subscription);
                subscriptions.len() - 1
            }));
        }
        Resolved { subscriptions, of_members }
    }
}

fn existing<'a>(names: impl Iterator<Item = &'a str>, topics: &dyn TopicLookup) -> Subscription {
    names.filter_map(|name| topics.by_name(name)).map(|topic| (topic.id, topic.partitions)).collect()
}

fn matching(pattern: &str, topics: &dyn TopicLookup) -> Subscription {
    // It compiled when it was stored, but perhaps under another release's limits.
    let Ok(pattern) = TopicPattern::compile(pattern) else {
        return Subscription::new();
    };
    existing(topics.names().filter(|name| pattern.matches(name)), topics)
}
