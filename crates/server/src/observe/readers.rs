//! Finds the groups of those who fetch. A Fetch names no group, so they are matched by client id, host and topic.

use std::collections::{BTreeMap, BTreeSet};

use rules::shard::Shard;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    census::in_shards,
    inquiry::{self, Answer, Question},
    shortened,
};
use crate::{broker::Broker, engine::Engine};

const MAX_GROUPS_PER_READER: usize = 16;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Reader {
    pub client_id: String,
    pub host: String,
    pub topic_id: Uuid,
}

/// For each reader, from all coordinators that answer.
pub(super) async fn groups_of(Broker { engine, node_id, .. }: &Broker, readers: Vec<Reader>) -> Vec<Vec<String>> {
    let (view, mut groups) = (engine.view(), vec![BTreeSet::new(); readers.len()]);
    let shards = view.catalog.coordinator_shards().iter().filter(|_| !readers.is_empty());
    let coordinators =
        BTreeSet::from_iter(shards.filter_map(|shard| engine.cluster.leadership(store::GroupId(shard.group))?.leader));
    let questions = coordinators.into_iter().map(|node| (node, Question::GroupsOf(readers.clone())));
    for (_, answer) in inquiry::ask(engine, *node_id, questions.collect()).await {
        let Answer::GroupsOf(found) = answer else { continue };
        groups.iter_mut().zip(found).for_each(|(groups, found)| groups.extend(found));
    }
    groups.into_iter().map(|groups| groups.into_iter().take(MAX_GROUPS_PER_READER).collect()).collect()
}

/// For each reader, of the groups that this node coordinates.
pub(super) async fn groups_here(engine: &Engine, readers: Vec<Reader>) -> Vec<Vec<String>> {
    let (view, mut groups) = (engine.view(), vec![BTreeSet::new(); readers.len()]);
    let look = move |shard: &Shard| {
        let mut by_client = BTreeMap::<_, Vec<_>>::new();
        for (position, Reader { client_id, host, topic_id }) in readers.iter().enumerate() {
            by_client.entry((client_id.as_str(), host.as_str())).or_default().push((position, topic_id));
        }
        let is_wanted = |id: &str, host: &str| by_client.contains_key(&as_observed(id, host));
        let mut found = Vec::new();
        for member in shard.groups().subscribers(&view.catalog, is_wanted) {
            let readers = by_client[&as_observed(member.client_id, member.client_host)].iter();
            let matching = readers.filter(|(_, topic_id)| member.topics.contains(topic_id));
            found.extend(matching.map(|(position, _)| (*position, member.group_id.to_owned())));
        }
        found
    };
    for (position, group_id) in in_shards(engine, look).await {
        groups[position].insert(group_id);
    }
    groups.into_iter().map(|groups| groups.into_iter().take(MAX_GROUPS_PER_READER).collect()).collect()
}

fn as_observed<'a>(client_id: &'a str, host: &'a str) -> (&'a str, &'a str) {
    (shortened(client_id), host.trim_start_matches('/'))
}
