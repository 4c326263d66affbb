//! All of a shard's groups at once, for monitoring.

use std::collections::BTreeSet;

use uuid::Uuid;
use wire::messages::consumer_protocol::{ConsumerProtocolSubscription, Embedded};

use super::classic::group::{CONSUMER_PROTOCOL_TYPE, ClassicMember};
use super::state::Membership;
use super::{Groups, Partition, TopicLookup};

pub struct Subscriber<'a> {
    pub group_id: &'a str,
    pub client_id: &'a str,
    pub client_host: &'a str,
    pub topics: BTreeSet<Uuid>,
}

impl Groups {
    /// Each group's id, with its committed offsets.
    pub fn committed_offsets(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = (Partition, i64)>)> {
        self.iter().map(|(group_id, group)| {
            (group_id.as_str(), group.offsets.committed().map(|(partition, entry)| (*partition, entry.position.offset)))
        })
    }

    /// The consumers whose client id and host are wanted.
    pub fn subscribers(&self, topics: &dyn TopicLookup, is_wanted: impl Fn(&str, &str) -> bool) -> Vec<Subscriber<'_>> {
        let mut found = Vec::new();
        for (group_id, group) in self.iter() {
            let mut consider = |client_id, client_host, topics: &dyn Fn() -> BTreeSet<Uuid>| {
                if is_wanted(client_id, client_host) {
                    found.push(Subscriber { group_id, client_id, client_host, topics: topics() });
                }
            };
            match &group.membership {
                Membership::Classic(group) if group.protocol_type.as_deref() == Some(CONSUMER_PROTOCOL_TYPE) => {
                    for member in group.members.values() {
                        consider(&member.profile.client_id, &member.profile.client_host, &|| {
                            subscribed(member, topics)
                        });
                    }
                }
                Membership::Classic(_) => {}
                Membership::Consumer(group) => {
                    for member in group.members.values() {
                        let assigned = || member.assigned.keys().map(|partition| partition.topic).collect();
                        consider(&member.profile.client_id, &member.profile.client_host, &assigned);
                    }
                }
            }
        }
        found
    }
}

/// Each of a member's protocols names the same topics.
fn subscribed(member: &ClassicMember, topics: &dyn TopicLookup) -> BTreeSet<Uuid> {
    let metadata = member.profile.protocols.first().map(|(_, metadata)| metadata);
    let subscription = metadata.and_then(|metadata| ConsumerProtocolSubscription::from_bytes(metadata).ok());
    let names = subscription.iter().flat_map(|(_, subscription)| &subscription.topics);
    names.filter_map(|name| Some(topics.by_name(name)?.id)).collect()
}
