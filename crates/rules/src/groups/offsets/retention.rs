//! Forgetting offsets, by OffsetDelete or by age. Neither touches a topic that members are reading.

use std::collections::BTreeSet;

use uuid::Uuid;
use wire::ErrorCode;
use wire::messages::consumer_protocol::{ConsumerProtocolSubscription, Embedded};
use wire::messages::offset_delete::{
    OffsetDeleteRequest, OffsetDeleteResponse, OffsetDeleteResponsePartition, OffsetDeleteResponseTopic,
};

use super::ledger::Entry;
use crate::groups::classic::group::{ClassicGroup, Phase};
use crate::groups::consumer::subscriptions::Resolver;
use crate::groups::deadlines::Timer;
use crate::groups::state::{Change, Group, Membership};
use crate::groups::{GroupCoordinator, GroupFact, RequestContext, TopicLookup};

/// The topics that a group's members are reading.
enum InUse {
    Topics(BTreeSet<Uuid>),
    /// The members' metadata does not say, so any topic may be.
    Unknown,
}

impl InUse {
    fn by(membership: &Membership, topics: &dyn TopicLookup) -> Self {
        match membership {
            _ if membership.is_empty() => Self::Topics(BTreeSet::new()),
            Membership::Classic(group) => classic_topics(group, topics).map_or(Self::Unknown, Self::Topics),
            Membership::Consumer(group) => {
                let subscriptions = Resolver::default().resolve(group, topics).subscriptions;
                Self::Topics(subscriptions.into_iter().flat_map(|s| s.into_keys()).collect())
            }
        }
    }

    fn includes(&self, topic: Uuid) -> bool {
        match self {
            Self::Topics(topics) => topics.contains(&topic),
            Self::Unknown => true,
        }
    }
}

fn classic_topics(group: &ClassicGroup, topics: &dyn TopicLookup) -> Option<BTreeSet<Uuid>> {
    let protocol = group.protocol.as_deref().filter(|_| group.holds_consumers())?;
    let mut ids = BTreeSet::new();
    for member in group.members.values() {
        let metadata = member.profile.metadata_for(protocol)?;
        let (_, subscription) = ConsumerProtocolSubscription::from_bytes(metadata).ok()?;
        ids.extend(subscription.topics.iter().filter_map(|name| topics.by_name(name)).map(|t| t.id));
    }
    Some(ids)
}

impl GroupCoordinator {
    pub fn offset_delete(&mut self, cx: &RequestContext, request: &OffsetDeleteRequest) -> OffsetDeleteResponse {
        self.now_ms = cx.now_ms;
        let group = match self.group_open_to_deletes(&request.group_id) {
            Ok(group) => group,
            Err(error_code) => {
                return OffsetDeleteResponse { error_code, ..Default::default() };
            }
        };
        let in_use = InUse::by(&group.membership, cx.topics);
        let mut doomed = Vec::new();
        let mut reply = OffsetDeleteResponse::default();
        for topic in &request.topics {
            let found = cx.topics.by_name(&topic.name);
            let partitions = topic.partitions.iter().map(|p| {
                let error_code = match found.and_then(|topic| topic.partition(p.partition_index)) {
                    None => ErrorCode::UNKNOWN_TOPIC_OR_PARTITION,
                    Some(partition) if in_use.includes(partition.topic) => ErrorCode::GROUP_SUBSCRIBED_TO_TOPIC,
                    Some(partition) => {
                        doomed.push(partition);
                        ErrorCode::NONE
                    }
                };
                OffsetDeleteResponsePartition { partition_index: p.partition_index, error_code }
            });
            let partitions = partitions.collect();
            reply.topics.push(OffsetDeleteResponseTopic { name: topic.name.clone(), partitions });
        }
        doomed.retain(|p| group.offsets.get(p).is_some() || group.offsets.is_staged(p));
        if !doomed.is_empty() {
            self.change(&request.group_id, Change::OffsetsDeleted(doomed));
        }
        reply
    }

    fn group_open_to_deletes(&self, group_id: &str) -> Result<&Group, ErrorCode> {
        if group_id.is_empty() {
            return Err(ErrorCode::INVALID_GROUP_ID);
        }
        let group = self.state.get(group_id).ok_or(ErrorCode::GROUP_ID_NOT_FOUND)?;
        match &group.membership {
            Membership::Classic(classic) if classic.phase != Phase::Empty && !classic.holds_consumers() => {
                Err(ErrorCode::NON_EMPTY_GROUP)
            }
            _ => Ok(group),
        }
    }

    pub(in crate::groups) fn next_retention_check_ms(&self) -> i64 {
        self.now_ms.saturating_add(self.settings.offsets_retention_check_interval_ms.max(1))
    }

    /// Expires what is due, and comes back for the next offset that could be. Whatever is spared
    /// for another reason than its age needs no timer: the fact that ends that reason sets one.
    pub(in crate::groups) fn enforce_retention(&mut self, group_id: &str, topics: &dyn TopicLookup) {
        let Some(group) = self.state.get(group_id) else {
            return;
        };
        let in_use = match self.state.classic(group_id).map(|classic| classic.phase) {
            Some(Phase::Joining | Phase::Syncing) => return,
            _ => InUse::by(&group.membership, topics),
        };
        let mut expired = Vec::new();
        let mut next_due_ms = i64::MAX;
        for (partition, entry) in group.offsets.committed() {
            // A topic that this node has yet to hear of cannot be matched to a subscription.
            let may_be_in_use = in_use.includes(partition.topic)
                || !group.membership.is_empty() && topics.name_of(partition.topic).is_none();
            if may_be_in_use || group.offsets.is_staged(partition) {
                continue;
            }
            match self.expires_at_ms(group, entry) {
                due_ms if due_ms <= self.now_ms => expired.push(*partition),
                due_ms => next_due_ms = next_due_ms.min(due_ms),
            }
        }

        if !expired.is_empty() {
            self.change(group_id, Change::OffsetsDeleted(expired));
        }
        if self.state.get(group_id).is_some_and(|g| g.membership.is_empty() && g.offsets.is_empty()) {
            self.record(GroupFact::Deleted { group_id: group_id.to_owned() });
        }
        self.deadlines.cancel(group_id, Timer::Retention);
        if next_due_ms < i64::MAX {
            self.deadlines.set(group_id, Timer::Retention, next_due_ms.max(self.next_retention_check_ms()));
        }
    }

    fn expires_at_ms(&self, group: &Group, entry: &Entry) -> i64 {
        if let Some(retention_ms) = entry.retention_ms {
            return entry.at_ms.saturating_add(retention_ms);
        }
        // An old offset of a quiet topic must survive its consumers' restart.
        let emptied_at_ms = group.emptied_at_ms.filter(|_| group.membership.is_empty());
        let unused_since_ms = emptied_at_ms.map_or(entry.at_ms, |at_ms| at_ms.max(entry.at_ms));
        unused_since_ms + i64::from(self.settings.offsets_retention_minutes) * 60_000
    }
}
