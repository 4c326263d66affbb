//! SyncGroup: the leader's assignment reaches the other members.

use std::mem;

use bytes::Bytes;
use wire::ErrorCode;
use wire::messages::sync_group::{SyncGroupRequest, SyncGroupResponse};

use super::group::{ClassicChange, Phase};
use crate::groups::deadlines::Timer;
use crate::groups::{Deferred, GroupCoordinator, RequestContext, Ticket};

impl GroupCoordinator {
    /// Answers through [`take_replies`](Self::take_replies), once the leader has assigned.
    pub fn sync_group(&mut self, cx: &RequestContext, ticket: Ticket, request: &SyncGroupRequest) {
        self.now_ms = cx.now_ms;
        let (group_id, member_id) = (request.group_id.as_str(), request.member_id.as_str());
        if let Err(error) = self.screen_sync(request) {
            return self.replies.push((ticket, Deferred::sync_refusal(error)));
        }

        // An earlier copy of this request may still be parked.
        self.unpark(group_id, member_id, ErrorCode::REBALANCE_IN_PROGRESS);
        self.with_round(group_id, |round| round.syncs.insert(member_id.to_owned(), ticket));
        if self.rounds[group_id].unsynced.is_empty() {
            self.deadlines.cancel(group_id, Timer::Sync);
        }

        let group = self.classic_group(group_id);
        if group.phase == Phase::Syncing {
            if !group.is_led_by(member_id) {
                return;
            }
            let shares = request.assignments.iter();
            let shares = shares.filter(|share| group.members.get(&share.member_id).is_some());
            let shares = shares.map(|s| (s.member_id.clone(), Bytes::copy_from_slice(&s.assignment)));
            self.change(group_id, ClassicChange::Assigned(shares.collect()));
        }
        self.hand_out_assignments(group_id);
    }

    fn screen_sync(&self, request: &SyncGroupRequest) -> Result<(), ErrorCode> {
        let group = self.classic_group_of_member(&request.group_id)?;
        let instance_id = request.group_instance_id.as_deref();
        group.current_member(&request.member_id, instance_id, request.generation_id)?;
        let differs = |sent: &Option<String>, in_use| sent.is_some() && sent != in_use;
        if differs(&request.protocol_type, &group.protocol_type) || differs(&request.protocol_name, &group.protocol) {
            return Err(ErrorCode::INCONSISTENT_GROUP_PROTOCOL);
        }
        if group.phase == Phase::Joining { Err(ErrorCode::REBALANCE_IN_PROGRESS) } else { Ok(()) }
    }

    fn hand_out_assignments(&mut self, group_id: &str) {
        for (member_id, ticket) in self.with_round(group_id, |round| mem::take(&mut round.syncs)) {
            let group = self.classic_group(group_id);
            let assignment = group.members.get(&member_id).map(|member| member.assignment.clone());
            let reply = SyncGroupResponse {
                protocol_type: group.protocol_type.clone(),
                protocol_name: group.protocol.clone(),
                assignment: assignment.unwrap_or_default(),
                ..Default::default()
            };
            self.replies.push((ticket, Deferred::Sync(reply)));
            self.renew_classic_session(group_id, &member_id);
        }
    }

    /// Heartbeats alone must not let a member sit on partitions that it never asked for.
    pub(in crate::groups) fn sync_timed_out(&mut self, group_id: &str) {
        let unsynced = self.with_round(group_id, |round| mem::take(&mut round.unsynced));
        for member_id in &unsynced {
            self.remove_classic_member(group_id, member_id);
        }
        if !unsynced.is_empty() {
            self.rebalance(group_id);
        }
    }
}
