//! Heartbeat, LeaveGroup and session timeouts: how a classic member stays, and how it goes.

use wire::ErrorCode;
use wire::messages::heartbeat::{HeartbeatRequest, HeartbeatResponse};
use wire::messages::leave_group::{LeaveGroupRequest, LeaveGroupResponse, MemberResponse};

use super::group::{ClassicChange, ClassicGroup, Phase};
use crate::groups::deadlines::Timer;
use crate::groups::{GroupCoordinator, RequestContext};

const FIRST_VERSION_WITH_BATCH_LEAVE: i16 = 3;

impl GroupCoordinator {
    pub fn heartbeat(&mut self, cx: &RequestContext, request: &HeartbeatRequest) -> HeartbeatResponse {
        self.now_ms = cx.now_ms;
        let error_code = self.accept_heartbeat(request).err().unwrap_or(ErrorCode::NONE);
        HeartbeatResponse { error_code, ..Default::default() }
    }

    fn accept_heartbeat(&mut self, request: &HeartbeatRequest) -> Result<(), ErrorCode> {
        let group = self.classic_group_of_member(&request.group_id)?;
        let instance_id = request.group_instance_id.as_deref();
        group.current_member(&request.member_id, instance_id, request.generation_id)?;
        let must_rejoin = group.phase == Phase::Joining;
        self.renew_classic_session(&request.group_id, &request.member_id);
        if must_rejoin { Err(ErrorCode::REBALANCE_IN_PROGRESS) } else { Ok(()) }
    }

    /// Also serves consumer groups, since this is how administrators remove their members.
    pub fn leave_group(&mut self, cx: &RequestContext, request: &LeaveGroupRequest) -> LeaveGroupResponse {
        self.now_ms = cx.now_ms;
        let group_id = request.group_id.as_str();
        let refusal = |error_code| LeaveGroupResponse { error_code, ..Default::default() };
        if group_id.is_empty() {
            return refusal(ErrorCode::INVALID_GROUP_ID);
        }
        if self.state.get(group_id).is_none() && !self.rounds.contains_key(group_id) {
            return refusal(ErrorCode::UNKNOWN_MEMBER_ID);
        }

        let size = |this: &Self| this.state.classic(group_id).map(|group| group.members.len());
        let size_before = size(self);
        let mut reply = LeaveGroupResponse::default();
        let mut leave =
            |member_id, instance_id| self.let_leave(group_id, member_id, instance_id).err().unwrap_or(ErrorCode::NONE);
        if cx.version < FIRST_VERSION_WITH_BATCH_LEAVE {
            reply.error_code = leave(&request.member_id, None);
        }
        for leaver in &request.members {
            reply.members.push(MemberResponse {
                member_id: leaver.member_id.clone(),
                group_instance_id: leaver.group_instance_id.clone(),
                error_code: leave(&leaver.member_id, leaver.group_instance_id.as_deref()),
            });
        }
        if size(self) == size_before {
            self.close_join_if_complete(group_id);
        } else {
            self.rebalance(group_id);
        }
        reply
    }

    fn let_leave(&mut self, group_id: &str, member_id: &str, instance_id: Option<&str>) -> Result<(), ErrorCode> {
        if self.is_invited(group_id, member_id) {
            self.withdraw_invitation(group_id, member_id);
        } else if let Some(group) = self.state.consumer(group_id) {
            let member_id = group.members.leaver(member_id, instance_id)?;
            self.remove_consumer_member(group_id, &member_id);
        } else {
            let group = self.classic_group_of_member(group_id)?;
            let member_id = group.members.leaver(member_id, instance_id)?;
            self.remove_classic_member(group_id, &member_id);
        }
        Ok(())
    }

    /// The group that a request claims to come from a member of.
    pub(super) fn classic_group_of_member(&self, group_id: &str) -> Result<&ClassicGroup, ErrorCode> {
        if group_id.is_empty() {
            return Err(ErrorCode::INVALID_GROUP_ID);
        }
        self.state.classic(group_id).ok_or(ErrorCode::UNKNOWN_MEMBER_ID)
    }

    /// Does nothing for anyone but a classic member.
    pub(in crate::groups) fn renew_classic_session(&mut self, group_id: &str, member_id: &str) {
        let member = self.state.classic(group_id).and_then(|group| group.members.get(member_id));
        let is_newcomer = self.parked_join(group_id, member_id).is_some_and(|join| join.is_newcomer);
        if let Some(member) = member.filter(|_| !is_newcomer) {
            let timeout_ms = member.profile.session_timeout_ms;
            self.set_timer(group_id, Timer::Session(member_id.to_owned()), timeout_ms);
        }
    }

    pub(in crate::groups) fn expire_classic_member(&mut self, group_id: &str, member_id: &str) {
        // A member cannot heartbeat behind a parked request. Its reply starts a new session.
        let is_parked = self.rounds.get(group_id).is_some_and(|round| {
            round.syncs.contains_key(member_id) || round.joins.get(member_id).is_some_and(|join| !join.is_newcomer)
        });
        if !is_parked {
            self.remove_classic_member(group_id, member_id);
            self.rebalance(group_id);
        }
    }

    /// The caller starts the rebalance, so that a batch of departures costs only one.
    pub(super) fn remove_classic_member(&mut self, group_id: &str, member_id: &str) {
        self.unpark(group_id, member_id, ErrorCode::UNKNOWN_MEMBER_ID);
        self.deadlines.cancel(group_id, Timer::Session(member_id.to_owned()));
        self.change(group_id, ClassicChange::Removed { member_id: member_id.to_owned() });
    }

    pub(in crate::groups) fn withdraw_invitation(&mut self, group_id: &str, member_id: &str) {
        self.with_round(group_id, |round| round.invited.remove(member_id));
        self.deadlines.cancel(group_id, Timer::Invitation(member_id.to_owned()));
    }
}
