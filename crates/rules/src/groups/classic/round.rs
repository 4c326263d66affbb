//! Whom a classic rebalance is waiting for, and the requests parked meanwhile. Never stored.

use std::collections::{BTreeMap, BTreeSet};

use wire::ErrorCode;
use wire::messages::join_group::JoinGroupResponse;
use wire::messages::sync_group::SyncGroupResponse;

use crate::groups::{Deferred, GroupCoordinator, Ticket};

#[derive(Default)]
pub struct Round {
    /// Ids handed out with MEMBER_ID_REQUIRED, whose owners have yet to come back.
    pub invited: BTreeSet<String>,
    pub joins: BTreeMap<String, ParkedJoin>,
    pub syncs: BTreeMap<String, Ticket>,
    /// Members of the current generation that have not sent SyncGroup.
    pub unsynced: BTreeSet<String>,
    pub gathering: Option<Gathering>,
}

pub struct ParkedJoin {
    pub ticket: Ticket,
    /// The earliest arrival leads, if the old leader is absent.
    pub arrival: usize,
    pub is_newcomer: bool,
}

/// The first rebalance of an empty group lingers for as long as members keep arriving.
pub struct Gathering {
    pub anyone_arrived: bool,
    pub ends_by_ms: i64,
}

impl Round {
    fn is_idle(&self) -> bool {
        self.invited.is_empty()
            && self.joins.is_empty()
            && self.syncs.is_empty()
            && self.unsynced.is_empty()
            && self.gathering.is_none()
    }

    /// An error for each parked request.
    pub fn refusals(&self, error: ErrorCode) -> impl Iterator<Item = (Ticket, Deferred)> {
        let joins = self.joins.iter();
        let syncs = self.syncs.values().map(move |ticket| (*ticket, Deferred::sync_refusal(error)));
        joins.map(move |(id, join)| (join.ticket, Deferred::join_refusal(error, id))).chain(syncs)
    }
}

impl Deferred {
    pub(in crate::groups) fn join_refusal(error_code: ErrorCode, member_id: &str) -> Self {
        Self::Join(JoinGroupResponse {
            error_code,
            generation_id: -1,
            // Null is not allowed before version 7, and every version takes an empty name.
            protocol_name: Some(String::new()),
            member_id: member_id.to_owned(),
            ..Default::default()
        })
    }

    pub(in crate::groups) fn sync_refusal(error_code: ErrorCode) -> Self {
        Self::Sync(SyncGroupResponse { error_code, ..Default::default() })
    }
}

impl GroupCoordinator {
    /// The one way to change a round, so that none is left behind with nothing in it.
    pub(super) fn with_round<T>(&mut self, group_id: &str, edit: impl FnOnce(&mut Round) -> T) -> T {
        let round = self.rounds.entry(group_id.to_owned()).or_default();
        let result = edit(round);
        if round.is_idle() {
            self.rounds.remove(group_id);
        }
        result
    }

    pub(super) fn is_invited(&self, group_id: &str, member_id: &str) -> bool {
        self.rounds.get(group_id).is_some_and(|round| round.invited.contains(member_id))
    }

    pub(super) fn parked_join(&self, group_id: &str, member_id: &str) -> Option<&ParkedJoin> {
        self.rounds.get(group_id)?.joins.get(member_id)
    }

    /// Stops waiting for this member, and answers whatever it has parked with `error`.
    pub(super) fn unpark(&mut self, group_id: &str, member_id: &str, error: ErrorCode) {
        let (join, sync) = self.with_round(group_id, |round| {
            round.unsynced.remove(member_id);
            (round.joins.remove(member_id), round.syncs.remove(member_id))
        });
        self.replies.extend(join.map(|join| (join.ticket, Deferred::join_refusal(error, member_id))));
        self.replies.extend(sync.map(|ticket| (ticket, Deferred::sync_refusal(error))));
    }
}
