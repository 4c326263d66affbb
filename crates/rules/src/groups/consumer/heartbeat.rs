//! ConsumerGroupHeartbeat: the one request by which a member joins, stays, moves and leaves.

use std::collections::BTreeSet;

use wire::messages::consumer_group_heartbeat::{
    Assignment, ConsumerGroupHeartbeatRequest as Request, ConsumerGroupHeartbeatResponse as Response, TopicPartitions,
};

use super::group::{AWAY_EPOCH, ConsumerChange, ConsumerMember, Profile, Step};
use super::reconcile::next_step;
use super::screening::{Refusal, Sender};
use crate::groups::deadlines::Timer;
use crate::groups::state::Change;
use crate::groups::{GroupCoordinator, Partition, RequestContext};

impl GroupCoordinator {
    pub fn consumer_group_heartbeat(&mut self, cx: &RequestContext, request: &Request) -> Response {
        self.now_ms = cx.now_ms;
        let group_id = request.group_id.as_str();
        let owned = owned_partitions(request);
        let sender = match self.screen_heartbeat(cx.version, request, owned.as_ref()) {
            Ok(Sender::Leaver) => return self.leave_consumer_group(request),
            Ok(sender) => sender,
            Err(Refusal { code, message }) => {
                return Response { error_code: code, error_message: Some(message), ..Default::default() };
            }
        };
        if let Err(full) = self.check_room_for(group_id) {
            let error_message = Some(full.message.into_owned());
            return Response { error_code: full.code, error_message, ..Default::default() };
        }

        let member_id = match request.member_id.as_str() {
            "" => self.member_ids.uuid().to_string(),
            chosen => chosen.to_owned(),
        };
        if let Sender::Successor(old_id) = sender {
            self.deadlines.cancel(group_id, Timer::Session(old_id.clone()));
            self.change(group_id, ConsumerChange::Replaced { old_id, new_id: member_id.clone() });
        }
        self.update_profile(cx, request, &member_id);
        self.refresh_target(group_id, cx.topics);
        let assignment_changed = self.reconcile(group_id, &member_id, owned.as_ref());
        self.renew_consumer_session(group_id, &member_id);

        let member = self.consumer_member(group_id, &member_id).expect("it has just been stored");
        let needs_assignment = assignment_changed || request.member_epoch != member.epoch || is_full(request);
        Response {
            member_epoch: member.epoch,
            heartbeat_interval_ms: self.settings.heartbeat_interval_ms_of(group_id),
            assignment: needs_assignment.then(|| assignment_of(member)),
            member_id: Some(member_id),
            ..Default::default()
        }
    }

    fn consumer_member(&self, group_id: &str, member_id: &str) -> Option<&ConsumerMember> {
        self.state.consumer(group_id)?.members.get(member_id)
    }

    fn update_profile(&mut self, cx: &RequestContext, request: &Request, member_id: &str) {
        let known = self.consumer_member(&request.group_id, member_id).map(|m| &m.profile);
        let profile = updated(known.cloned().unwrap_or_default(), cx, request);
        if known == Some(&profile) {
            return;
        }
        let target_still_fits = known.is_some_and(|old| {
            (&old.topic_names, &old.topic_pattern, &old.assignor)
                == (&profile.topic_names, &profile.topic_pattern, &profile.assignor)
        });
        let member_id = member_id.to_owned();
        self.change(&request.group_id, ConsumerChange::Joined { member_id, profile });
        if !target_still_fits {
            self.outdate_target(&request.group_id);
        }
    }

    /// Says whether the member's assigned partitions have changed.
    fn reconcile(&mut self, group_id: &str, member_id: &str, owned: Option<&BTreeSet<Partition>>) -> bool {
        let Some(group) = self.state.consumer(group_id) else {
            return false;
        };
        let member = group.members.get(member_id);
        let Some(step) = member.and_then(|member| next_step(group, member, owned)) else {
            return false;
        };
        let changed = match &step {
            Step::Revoke(_) => true,
            Step::Advance { granted, dropped, .. } => !granted.is_empty() || !dropped.is_empty(),
        };
        self.change(group_id, ConsumerChange::Stepped { member_id: member_id.to_owned(), step });
        self.time_revocation(group_id, member_id);
        changed
    }

    fn leave_consumer_group(&mut self, request: &Request) -> Response {
        let (group_id, member_id) = (request.group_id.as_str(), request.member_id.as_str());
        if request.member_epoch != AWAY_EPOCH {
            self.remove_consumer_member(group_id, member_id);
        } else if self.consumer_member(group_id, member_id).is_some_and(|m| m.epoch != AWAY_EPOCH) {
            // Its session runs on, and is how long a successor has to turn up.
            self.change(group_id, ConsumerChange::WentAway { member_id: member_id.to_owned() });
            self.time_revocation(group_id, member_id);
        }
        Response { member_id: Some(member_id.to_owned()), member_epoch: request.member_epoch, ..Default::default() }
    }

    pub(in crate::groups) fn remove_consumer_member(&mut self, group_id: &str, member_id: &str) {
        self.deadlines.cancel(group_id, Timer::Session(member_id.to_owned()));
        self.deadlines.cancel(group_id, Timer::Revocation(member_id.to_owned()));
        self.change(group_id, ConsumerChange::Removed { member_id: member_id.to_owned() });
        self.outdate_target(group_id);
        if self.state.get(group_id).is_some_and(|group| group.membership.is_empty()) {
            self.resolvers.remove(group_id);
            self.change(group_id, Change::Emptied { at_ms: self.now_ms });
        }
    }

    /// Restarts the timers that the previous leader held.
    pub(in crate::groups) fn resume_consumer(&mut self, group_id: &str) {
        let Some(group) = self.state.consumer(group_id) else {
            return;
        };
        for member_id in group.members.ids().cloned().collect::<Vec<_>>() {
            self.renew_consumer_session(group_id, &member_id);
            self.time_revocation(group_id, &member_id);
        }
    }

    fn renew_consumer_session(&mut self, group_id: &str, member_id: &str) {
        let timeout_ms = self.settings.session_timeout_ms_of(group_id);
        self.set_timer(group_id, Timer::Session(member_id.to_owned()), timeout_ms);
    }

    fn time_revocation(&mut self, group_id: &str, member_id: &str) {
        let timer = Timer::Revocation(member_id.to_owned());
        match self.consumer_member(group_id, member_id).filter(|m| !m.revoking.is_empty()) {
            Some(member) => self.set_timer(group_id, timer, member.profile.rebalance_timeout_ms),
            None => self.deadlines.cancel(group_id, timer),
        }
    }
}

/// A heartbeat leaves out whatever has not changed.
fn updated(old: Profile, cx: &RequestContext, request: &Request) -> Profile {
    let names = request.subscribed_topic_names.as_ref();
    let pattern = request.subscribed_topic_regex.clone().or(old.topic_pattern);
    Profile {
        instance_id: request.instance_id.clone().or(old.instance_id),
        rack_id: request.rack_id.clone().or(old.rack_id),
        client_id: cx.client_id.to_owned(),
        client_host: cx.client_host.to_owned(),
        rebalance_timeout_ms: match request.rebalance_timeout_ms {
            ..0 => old.rebalance_timeout_ms,
            timeout_ms => timeout_ms,
        },
        topic_names: names.map_or(old.topic_names, |names| names.iter().cloned().collect()),
        // An empty pattern is how a member drops the one it had.
        topic_pattern: pattern.filter(|pattern| !pattern.is_empty()),
        assignor: request.server_assignor.clone().or(old.assignor),
    }
}

/// A client sends every field after an error or a lost reply, and wants a full answer.
fn is_full(request: &Request) -> bool {
    request.rebalance_timeout_ms >= 0
        && request.topic_partitions.is_some()
        && (request.subscribed_topic_names.is_some() || request.subscribed_topic_regex.is_some())
}

fn owned_partitions(request: &Request) -> Option<BTreeSet<Partition>> {
    let topics = request.topic_partitions.as_ref()?.iter();
    let owned =
        topics.flat_map(|owned| owned.partitions.iter().map(|&index| Partition { topic: owned.topic_id, index }));
    Some(owned.collect())
}

fn assignment_of(member: &ConsumerMember) -> Assignment {
    let topics = Partition::by_topic(member.assigned.keys()).into_iter();
    let topics = topics.map(|(topic_id, partitions)| TopicPartitions { topic_id, partitions });
    Assignment { topic_partitions: topics.collect() }
}
