//! The joining phase of a classic rebalance: when it starts, and how it ends in a new generation.

use std::mem;

use wire::ErrorCode;

use super::group::{ClassicChange, ClassicGroup, Phase};
use super::join::welcome;
use super::round::Gathering;
use crate::groups::deadlines::Timer;
use crate::groups::state::Change;
use crate::groups::{Deferred, GroupCoordinator};

/// Keeps a rebalance timeout of zero from spinning while nobody has rejoined.
const MIN_RETRY_MS: i32 = 1_000;

impl GroupCoordinator {
    pub(super) fn classic_group(&self, group_id: &str) -> &ClassicGroup {
        let group = self.state.classic(group_id);
        group.unwrap_or_else(|| panic!("group {group_id:?} is rebalancing but is not classic"))
    }

    /// Restarts the timers that the previous leader held.
    pub(in crate::groups) fn resume_classic(&mut self, group_id: &str) {
        let Some(group) = self.state.classic(group_id) else {
            return;
        };
        let (phase, timeout_ms) = (group.phase, group.rebalance_timeout_ms());
        let member_ids: Vec<String> = group.members.ids().cloned().collect();
        for member_id in &member_ids {
            self.renew_classic_session(group_id, member_id);
        }
        match phase {
            Phase::Joining => {
                self.set_timer(group_id, Timer::Join, timeout_ms);
                // The ids it was waiting for may have been invitations, which are forgotten.
                self.close_join_if_complete(group_id);
            }
            _ if member_ids.len() > self.settings.max_size => self.rebalance(group_id),
            Phase::Syncing => self.await_syncs(group_id),
            Phase::Empty | Phase::Stable => {}
        }
    }

    /// Starts a rebalance unless one is under way, and ends it if nobody is missing.
    pub(in crate::groups) fn rebalance(&mut self, group_id: &str) {
        let group = self.classic_group(group_id);
        let phase = group.phase;
        if phase != Phase::Joining {
            let mut wait_ms = group.rebalance_timeout_ms();
            self.change(group_id, ClassicChange::RebalanceStarted);
            self.abandon_syncs(group_id);
            if phase == Phase::Empty && self.settings.initial_rebalance_delay_ms > 0 {
                let ends_by_ms = self.now_ms + i64::from(wait_ms);
                let gathering = Gathering { anyone_arrived: false, ends_by_ms };
                self.with_round(group_id, |round| round.gathering = Some(gathering));
                wait_ms = self.settings.initial_rebalance_delay_ms;
            }
            self.set_timer(group_id, Timer::Join, wait_ms);
        }
        self.close_join_if_complete(group_id);
    }

    pub(in crate::groups) fn close_join_if_complete(&mut self, group_id: &str) {
        let Some(group) = self.state.classic(group_id) else {
            return;
        };
        let complete = self.rounds.get(group_id).map_or(group.members.is_empty(), |round| {
            round.gathering.is_none() && round.invited.is_empty() && round.joins.len() == group.members.len()
        });
        if group.phase == Phase::Joining && complete {
            self.close_join(group_id);
        }
    }

    pub(in crate::groups) fn join_timed_out(&mut self, group_id: &str) {
        match self.with_round(group_id, |round| round.gathering.take()) {
            Some(Gathering { anyone_arrived: true, ends_by_ms }) if self.now_ms < ends_by_ms => {
                let gathering = Gathering { anyone_arrived: false, ends_by_ms };
                self.with_round(group_id, |round| round.gathering = Some(gathering));
                let until_ms = self.now_ms + i64::from(self.settings.initial_rebalance_delay_ms);
                self.deadlines.set(group_id, Timer::Join, until_ms.min(ends_by_ms));
            }
            _ => self.close_join(group_id),
        }
    }

    fn close_join(&mut self, group_id: &str) {
        self.deadlines.cancel(group_id, Timer::Join);
        let joins = self.with_round(group_id, |round| mem::take(&mut round.joins));

        // A static member keeps its place until its session ends, rejoined or not.
        let members = self.classic_group(group_id).members.iter();
        let absent = members.filter(|(id, m)| m.profile.instance_id.is_none() && !joins.contains_key(*id));
        for member_id in absent.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.remove_classic_member(group_id, &member_id);
        }

        let group = self.classic_group(group_id);
        let generation = group.next_generation();
        let Some(protocol) = group.elect_protocol().map(str::to_owned) else {
            self.change(group_id, ClassicChange::Disbanded { generation });
            return self.change(group_id, Change::Emptied { at_ms: self.now_ms });
        };
        let leader = joins.iter().min_by_key(|(id, join)| (!group.is_led_by(id), join.arrival));
        let Some(leader) = leader.map(|(id, _)| id.clone()) else {
            let retry_ms = group.rebalance_timeout_ms().max(MIN_RETRY_MS);
            return self.set_timer(group_id, Timer::Join, retry_ms);
        };

        self.change(group_id, ClassicChange::GenerationStarted { generation, protocol, leader });
        for (member_id, join) in joins {
            let reply = welcome(self.classic_group(group_id), &member_id);
            self.replies.push((join.ticket, Deferred::Join(reply)));
            self.renew_classic_session(group_id, &member_id);
        }
        self.await_syncs(group_id);
    }

    fn await_syncs(&mut self, group_id: &str) {
        let group = self.classic_group(group_id);
        let (unsynced, timeout_ms) = (group.members.ids().cloned().collect(), group.rebalance_timeout_ms());
        self.with_round(group_id, |round| round.unsynced = unsynced);
        self.set_timer(group_id, Timer::Sync, timeout_ms);
    }

    fn abandon_syncs(&mut self, group_id: &str) {
        self.deadlines.cancel(group_id, Timer::Sync);
        let syncs = self.with_round(group_id, |round| {
            round.unsynced.clear();
            mem::take(&mut round.syncs)
        });
        for (member_id, ticket) in syncs {
            self.replies.push((ticket, Deferred::sync_refusal(ErrorCode::REBALANCE_IN_PROGRESS)));
            self.renew_classic_session(group_id, &member_id);
        }
    }
}
