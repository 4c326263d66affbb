//! JoinGroup: who is let in, and whether that calls for a rebalance.

use bytes::Bytes;
use wire::ErrorCode;
use wire::messages::join_group::{JoinGroupRequest, JoinGroupResponse, JoinGroupResponseMember};

use super::group::{ClassicChange, ClassicGroup, Phase, Profile};
use super::round::ParkedJoin;
use crate::groups::deadlines::Timer;
use crate::groups::{Deferred, GroupCoordinator, RequestContext, Ticket};

/// KIP-394: a client that is told its id first cannot leave a member behind with each retry.
const FIRST_VERSION_TOLD_ITS_ID: i16 = 4;
/// KIP-814.
const FIRST_VERSION_TO_SKIP_ASSIGNMENT: i16 = 9;
/// A new member that has waited this long has probably given up, and cannot say so.
const NEWCOMER_TIMEOUT_MS: i32 = 300_000;
/// Choosing a protocol is quadratic in this. Clients offer two or three.
const MAX_PROTOCOLS: usize = 64;

enum Joiner {
    /// Has no id yet, and must come back with one.
    Stranger,
    Newcomer(String),
    Member,
    /// A new incarnation of the static member with this id.
    Successor(String),
}

impl GroupCoordinator {
    /// Answers through [`take_replies`](Self::take_replies), at once or when the rebalance ends.
    pub fn join_group(&mut self, cx: &RequestContext, ticket: Ticket, request: &JoinGroupRequest) {
        self.now_ms = cx.now_ms;
        let group_id = request.group_id.as_str();
        let screened = self.screen_join(cx, request);
        match screened.and_then(|joiner| self.check_room_for(group_id).map(|()| joiner).map_err(|full| full.code)) {
            Err(error) => {
                let keeps_id = error != ErrorCode::GROUP_MAX_SIZE_REACHED;
                let member_id = if keeps_id { request.member_id.as_str() } else { "" };
                self.replies.push((ticket, Deferred::join_refusal(error, member_id)));
            }
            Ok(Joiner::Stranger) => {
                let member_id = self.member_ids.prefixed(cx.client_id);
                let reply = Deferred::join_refusal(ErrorCode::MEMBER_ID_REQUIRED, &member_id);
                self.replies.push((ticket, reply));
                self.with_round(group_id, |round| round.invited.insert(member_id.clone()));
                self.set_timer(group_id, Timer::Invitation(member_id), request.session_timeout_ms);
            }
            Ok(Joiner::Newcomer(member_id)) => {
                self.withdraw_invitation(group_id, &member_id);
                self.store_profile(cx, request, &member_id);
                self.set_timer(group_id, Timer::Session(member_id.clone()), NEWCOMER_TIMEOUT_MS);
                self.park_join(group_id, &member_id, ticket, true);
            }
            Ok(Joiner::Member) => self.rejoin(cx, ticket, request),
            Ok(Joiner::Successor(old_id)) => self.succeed(cx, ticket, request, old_id),
        }
    }

    fn screen_join(&mut self, cx: &RequestContext, request: &JoinGroupRequest) -> Result<Joiner, ErrorCode> {
        let (group_id, member_id) = (request.group_id.as_str(), request.member_id.as_str());
        let instance_id = request.group_instance_id.as_deref();
        let timeouts = self.settings.min_session_timeout_ms..=self.settings.max_session_timeout_ms;
        if group_id.is_empty() {
            return Err(ErrorCode::INVALID_GROUP_ID);
        }
        if !timeouts.contains(&request.session_timeout_ms) {
            return Err(ErrorCode::INVALID_SESSION_TIMEOUT);
        }
        if self.state.consumer(group_id).is_some_and(|group| !group.members.is_empty()) {
            return Err(ErrorCode::INCONSISTENT_GROUP_PROTOCOL);
        }

        let absent = ClassicGroup::default();
        let group = self.state.classic(group_id).unwrap_or(&absent);
        let holder = instance_id.and_then(|id| group.members.holder_of(id));
        let predecessor = holder.filter(|_| member_id.is_empty());
        if !self.has_room(group_id, group, predecessor.unwrap_or(member_id)) {
            return Err(ErrorCode::GROUP_MAX_SIZE_REACHED);
        }
        if !shares_a_protocol(group, request) {
            return Err(ErrorCode::INCONSISTENT_GROUP_PROTOCOL);
        }

        if let Some(old_id) = predecessor {
            Ok(Joiner::Successor(old_id.to_owned()))
        } else if instance_id.is_none() && self.is_invited(group_id, member_id) {
            Ok(Joiner::Newcomer(member_id.to_owned()))
        } else if !member_id.is_empty() {
            group.members.identify(member_id, instance_id).map(|_| Joiner::Member)
        } else if instance_id.is_none() && cx.version >= FIRST_VERSION_TOLD_ITS_ID {
            Ok(Joiner::Stranger)
        } else {
            Ok(Joiner::Newcomer(self.member_ids.prefixed(instance_id.unwrap_or(cx.client_id))))
        }
    }

    fn has_room(&self, group_id: &str, group: &ClassicGroup, member_id: &str) -> bool {
        if group.phase == Phase::Joining {
            // Seats go to whoever rejoins first, which is how a group shrinks to a lowered limit.
            let seated = self.rounds.get(group_id).map_or(0, |round| round.joins.len());
            seated < self.settings.max_size || self.parked_join(group_id, member_id).is_some()
        } else {
            group.members.len() < self.settings.max_size || group.members.get(member_id).is_some()
        }
    }

    fn rejoin(&mut self, cx: &RequestContext, ticket: Ticket, request: &JoinGroupRequest) {
        let (group_id, member_id) = (request.group_id.as_str(), request.member_id.as_str());
        let group = self.classic_group(group_id);
        let offered = request.protocols.iter().map(|protocol| (&protocol.name, &protocol.metadata));
        let unchanged = group
            .members
            .get(member_id)
            .is_some_and(|member| member.profile.protocols.iter().map(|(name, metadata)| (name, metadata)).eq(offered));
        let only_missed_the_reply = match group.phase {
            Phase::Syncing => unchanged,
            // Rejoining is how a leader asks for a rebalance, as when a topic has grown.
            Phase::Stable => unchanged && !group.is_led_by(member_id),
            Phase::Empty | Phase::Joining => false,
        };
        if only_missed_the_reply {
            self.replies.push((ticket, Deferred::Join(welcome(group, member_id))));
            self.renew_classic_session(group_id, member_id);
        } else {
            self.store_profile(cx, request, member_id);
            self.park_join(group_id, member_id, ticket, false);
        }
    }

    fn succeed(&mut self, cx: &RequestContext, ticket: Ticket, request: &JoinGroupRequest, old_id: String) {
        let group_id = request.group_id.as_str();
        let new_id = self.member_ids.prefixed(request.group_instance_id.as_deref().unwrap_or(""));
        self.unpark(group_id, &old_id, ErrorCode::FENCED_INSTANCE_ID);
        self.deadlines.cancel(group_id, Timer::Session(old_id.clone()));
        self.change(group_id, ClassicChange::Replaced { old_id: old_id.clone(), new_id: new_id.clone() });
        self.store_profile(cx, request, &new_id);
        self.renew_classic_session(group_id, &new_id);

        let group = self.classic_group(group_id);
        // While syncing, the leader is assigning to the old id, so only a stable group is spared.
        if group.phase != Phase::Stable || group.elect_protocol() != group.protocol.as_deref() {
            return self.park_join(group_id, &new_id, ticket, false);
        }
        let mut reply = welcome(group, &new_id);
        if group.is_led_by(&new_id) {
            if cx.version >= FIRST_VERSION_TO_SKIP_ASSIGNMENT {
                reply.skip_assignment = true;
            } else {
                // An older client that knew it led would compute an assignment nobody receives.
                reply.leader = old_id;
                reply.members.clear();
            }
        }
        self.replies.push((ticket, Deferred::Join(reply)));
    }

    fn store_profile(&mut self, cx: &RequestContext, request: &JoinGroupRequest, member_id: &str) {
        let group = self.state.classic(&request.group_id);
        let known = group.and_then(|group| group.members.get(member_id)).map(|m| &m.profile);
        // Copied, or a few stored bytes would keep the whole request's buffer alive.
        let protocols = request.protocols.iter();
        let protocols = protocols.map(|p| (p.name.clone(), Bytes::copy_from_slice(&p.metadata)));
        let profile = Profile {
            instance_id: known.map_or(&request.group_instance_id, |old| &old.instance_id).clone(),
            client_id: cx.client_id.to_owned(),
            client_host: cx.client_host.to_owned(),
            session_timeout_ms: request.session_timeout_ms,
            rebalance_timeout_ms: match request.rebalance_timeout_ms {
                // Version 0 has one timeout for both purposes.
                ..0 => request.session_timeout_ms,
                timeout_ms => timeout_ms,
            },
            protocols: protocols.collect(),
        };
        if known != Some(&profile) {
            let (member_id, protocol_type) = (member_id.to_owned(), request.protocol_type.clone());
            self.change(&request.group_id, ClassicChange::Joined { member_id, protocol_type, profile });
        }
    }

    fn park_join(&mut self, group_id: &str, member_id: &str, ticket: Ticket, is_newcomer: bool) {
        let superseded = self.with_round(group_id, |round| {
            if let Some(join) = round.joins.get_mut(member_id) {
                return Some(std::mem::replace(&mut join.ticket, ticket));
            }
            if let Some(gathering) = &mut round.gathering {
                gathering.anyone_arrived |= is_newcomer;
            }
            let join = ParkedJoin { ticket, arrival: round.joins.len(), is_newcomer };
            round.joins.insert(member_id.to_owned(), join);
            None
        });
        let retry = || Deferred::join_refusal(ErrorCode::REBALANCE_IN_PROGRESS, member_id);
        self.replies.extend(superseded.map(|ticket| (ticket, retry())));
        self.rebalance(group_id);
    }
}

fn shares_a_protocol(group: &ClassicGroup, request: &JoinGroupRequest) -> bool {
    let type_fits = match &group.protocol_type {
        Some(in_use) if !group.members.is_empty() => *in_use == request.protocol_type,
        _ => !request.protocol_type.is_empty(),
    };
    type_fits
        && request.protocols.len() <= MAX_PROTOCOLS
        && request.protocols.iter().any(|protocol| group.all_support(&protocol.name))
}

/// The current generation, as this member sees it. Only the leader is told of the others.
pub fn welcome(group: &ClassicGroup, member_id: &str) -> JoinGroupResponse {
    let members = group.members.iter().map(|(id, member)| JoinGroupResponseMember {
        member_id: id.clone(),
        group_instance_id: member.profile.instance_id.clone(),
        metadata: group.metadata_of(member),
    });
    JoinGroupResponse {
        generation_id: group.generation,
        protocol_type: group.protocol_type.clone(),
        protocol_name: group.protocol.clone(),
        leader: group.leader.clone().unwrap_or_default(),
        member_id: member_id.to_owned(),
        members: if group.is_led_by(member_id) { members.collect() } else { Vec::new() },
        ..Default::default()
    }
}
