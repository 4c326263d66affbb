//! Whether the sender of a commit still speaks for the partitions it names.

use wire::ErrorCode;

use crate::groups::Partition;
use crate::groups::classic::group::{ClassicGroup, Phase};
use crate::groups::consumer::group::ConsumerGroup;
use crate::groups::state::Membership;

/// Who a commit says it is from.
pub struct Committer<'a> {
    pub member_id: &'a str,
    pub instance_id: Option<&'a str>,
    /// A generation or a member epoch, depending on the group's type.
    pub epoch: i32,
    /// Only for a transactional commit.
    pub producer_id: Option<i64>,
    /// Whether the request's version knows GROUP_ID_NOT_FOUND and STALE_MEMBER_EPOCH.
    pub knows_member_epochs: bool,
}

impl Committer<'_> {
    /// A refusal holds for the whole request.
    pub fn check<'a>(
        &self,
        membership: Option<&Membership>,
        partitions: impl Iterator<Item = &'a Partition>,
    ) -> Result<(), ErrorCode> {
        // Administrators and consumers that assign themselves have a group without members.
        if self.epoch < 0 && membership.is_none_or(Membership::is_empty) {
            return Ok(());
        }
        // A producer from before KIP-447 cannot say whose offsets it sends.
        let is_anonymous = self.epoch < 0 && self.member_id.is_empty() && self.instance_id.is_none();
        if is_anonymous && self.producer_id.is_some() {
            return Ok(());
        }
        match membership {
            None => Err(self.in_its_terms(ErrorCode::GROUP_ID_NOT_FOUND)),
            Some(Membership::Classic(group)) => self.check_generation(group),
            Some(Membership::Consumer(group)) => self.check_member_epoch(group, partitions),
        }
    }

    fn check_generation(&self, group: &ClassicGroup) -> Result<(), ErrorCode> {
        group.current_member(self.member_id, self.instance_id, self.epoch)?;
        if group.phase == Phase::Syncing && self.producer_id.is_none() {
            return Err(ErrorCode::REBALANCE_IN_PROGRESS);
        }
        Ok(())
    }

    fn check_member_epoch<'a>(
        &self,
        group: &ConsumerGroup,
        mut partitions: impl Iterator<Item = &'a Partition>,
    ) -> Result<(), ErrorCode> {
        let member = group.members.get(self.member_id).ok_or(ErrorCode::UNKNOWN_MEMBER_ID)?;
        if self.producer_id.is_none() && !self.knows_member_epochs {
            return Err(ErrorCode::UNSUPPORTED_VERSION);
        }
        // KIP-1251: a heartbeat may overtake a commit, which is harmless if nothing changed hands.
        let only_overtaken = self.epoch < member.epoch && partitions.all(|p| member.has_held_since(p, self.epoch));
        if self.epoch == member.epoch || only_overtaken {
            Ok(())
        } else {
            Err(self.in_its_terms(ErrorCode::STALE_MEMBER_EPOCH))
        }
    }

    fn in_its_terms(&self, error: ErrorCode) -> ErrorCode {
        if self.knows_member_epochs { error } else { ErrorCode::ILLEGAL_GENERATION }
    }
}
