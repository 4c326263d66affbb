//! The leader's view of a shard: the stored state run ahead, and what lives only in memory.
//!
//! Each kind of request adds its methods to [`GroupCoordinator`] in a file of its own.

use std::collections::BTreeMap;
use std::mem;

use wire::ErrorCode;
use wire::messages::join_group::JoinGroupResponse;
use wire::messages::sync_group::SyncGroupResponse;

use super::classic::round::Round;
use super::consumer::subscriptions::Resolver;
use super::deadlines::{Deadlines, Timer};
use super::ids::MemberIds;
use super::state::{Change, Membership};
use super::{GroupFact, GroupSettings, Groups, TopicLookup};
use crate::Refusal;

/// The host's name for a request that is answered later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub u64);

#[derive(Clone, Debug, PartialEq)]
pub enum Deferred {
    Join(JoinGroupResponse),
    Sync(SyncGroupResponse),
}

/// After every `&mut self` call, and after [`new`](Self::new), the host proposes
/// [`take_facts`](Self::take_facts) as one entry, and holds every reply until all that it has
/// proposed is committed.
pub struct GroupCoordinator {
    pub(super) state: Groups,
    pub(super) settings: GroupSettings,
    /// The time of the call in progress, or of the latest one that was given a time.
    pub(super) now_ms: i64,
    pub(super) deadlines: Deadlines,
    pub(super) member_ids: MemberIds,
    /// Only for classic groups that are waiting for someone.
    pub(super) rounds: BTreeMap<String, Round>,
    /// Only for consumer groups that have members.
    pub(super) resolvers: BTreeMap<String, Resolver>,
    pub(super) replies: Vec<(Ticket, Deferred)>,
    facts: Vec<GroupFact>,
    past_limit: Option<Refusal>,
}

impl GroupCoordinator {
    /// Takes over a shard, giving every member a full timeout in which to find the new leader.
    ///
    /// Member ids come from `seed`, so it must differ from every earlier leader's.
    pub fn new(state: Groups, settings: GroupSettings, now_ms: i64, seed: u64) -> Self {
        let group_ids: Vec<String> = state.iter().map(|(id, _)| id.clone()).collect();
        let mut coordinator = Self {
            state,
            settings,
            now_ms,
            deadlines: Deadlines::default(),
            member_ids: MemberIds::new(seed),
            rounds: BTreeMap::new(),
            resolvers: BTreeMap::new(),
            replies: Vec::new(),
            facts: Vec::new(),
            past_limit: None,
        };
        let check_ms = coordinator.next_retention_check_ms();
        for group_id in &group_ids {
            coordinator.deadlines.set(group_id, Timer::Retention, check_ms);
            coordinator.resume_classic(group_id);
            coordinator.resume_consumer(group_id);
        }
        coordinator
    }

    /// Includes the facts that are still in flight.
    pub fn state(&self) -> &Groups {
        &self.state
    }

    pub fn take_facts(&mut self) -> Vec<GroupFact> {
        mem::take(&mut self.facts)
    }

    /// Answers to JoinGroup and SyncGroup: exactly one for each ticket.
    pub fn take_replies(&mut self) -> Vec<(Ticket, Deferred)> {
        mem::take(&mut self.replies)
    }

    /// Why a new group was refused, for the host to log: most of the responses have no message.
    pub fn take_past_limit(&mut self) -> Option<Refusal> {
        self.past_limit.take()
    }

    /// Call before a request's first change, which would create the group.
    pub(super) fn check_room_for(&mut self, group_id: &str) -> Result<(), Refusal> {
        if self.state.get(group_id).is_some() {
            return Ok(());
        }
        let room = self.settings.max_groups.check(self.state.count());
        room.inspect_err(|refusal| self.past_limit = Some(refusal.clone()))
    }

    /// Answers NOT_COORDINATOR for every ticket that the host has yet to get back.
    pub fn step_down(self) -> Vec<(Ticket, Deferred)> {
        let error = ErrorCode::NOT_COORDINATOR;
        let decided = self.replies.iter().map(|(ticket, reply)| match reply {
            Deferred::Join(_) => (*ticket, Deferred::join_refusal(error, "")),
            Deferred::Sync(_) => (*ticket, Deferred::sync_refusal(error)),
        });
        decided.chain(self.rounds.values().flat_map(|round| round.refusals(error))).collect()
    }

    /// When [`tick`](Self::tick) next has work to do.
    pub fn next_deadline(&self) -> Option<i64> {
        self.deadlines.earliest_ms()
    }

    pub fn tick(&mut self, now_ms: i64, topics: &dyn TopicLookup) {
        self.now_ms = now_ms;
        while let Some((group_id, timer)) = self.deadlines.pop_due(now_ms) {
            let membership = self.state.get(&group_id).map(|group| &group.membership);
            let is_consumer = matches!(membership, Some(Membership::Consumer(_)));
            match timer {
                Timer::Session(member_id) if !is_consumer => {
                    self.expire_classic_member(&group_id, &member_id);
                }
                Timer::Session(member_id) | Timer::Revocation(member_id) => {
                    self.remove_consumer_member(&group_id, &member_id);
                }
                Timer::Invitation(member_id) => {
                    self.withdraw_invitation(&group_id, &member_id);
                    self.close_join_if_complete(&group_id);
                }
                Timer::Join => self.join_timed_out(&group_id),
                Timer::Sync => self.sync_timed_out(&group_id),
                Timer::Retention => self.enforce_retention(&group_id, topics),
            }
        }
    }

    /// Drops the offsets of deleted topics.
    ///
    /// A consumer group notices a change at its next heartbeat, which is the first chance to tell
    /// a member anyway.
    pub fn topics_changed(&mut self, now_ms: i64, topics: &dyn TopicLookup) {
        self.now_ms = now_ms;
        let known = self.state.topics_seen_by(topics.version());
        let deleted: Vec<_> = known.filter(|topic| topics.name_of(*topic).is_none()).collect();
        for topic in deleted {
            self.record(GroupFact::TopicDeleted { topic });
        }
    }

    /// Whether offsets were committed under a newer catalog, so that this one may lack their topics.
    pub fn is_ahead_of(&self, topics: &dyn TopicLookup) -> bool {
        self.state.catalog_version() > topics.version()
    }

    pub(super) fn record(&mut self, fact: GroupFact) {
        // Any change may have left something to expire; the check works out when.
        let check_ms = self.next_retention_check_ms();
        for group_id in self.state.touched_by(&fact) {
            self.deadlines.set_no_later_than(group_id, Timer::Retention, check_ms);
        }
        self.state.apply(&fact);
        self.facts.push(fact);
    }

    pub(super) fn change(&mut self, group_id: &str, change: impl Into<Change>) {
        self.record(GroupFact::Changed { group_id: group_id.to_owned(), change: change.into() });
    }

    pub(super) fn set_timer(&mut self, group_id: &str, timer: Timer, after_ms: i32) {
        self.deadlines.set(group_id, timer, self.now_ms + i64::from(after_ms));
    }
}
