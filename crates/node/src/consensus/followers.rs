//! What a leader knows of its followers.

use raft::Progress;
use rules::controller::ReplicaId;

use super::Consensus;
use crate::budget::Charge;

/// Beyond this, a follower is fed from the disk.
const KEPT_BYTES: usize = 8 << 20;

impl Consensus {
    fn progress(&self, member: ReplicaId) -> Option<&Progress> {
        self.member.raft.prs().get(member.0)
    }

    /// Learners too.
    pub fn followers(&self) -> impl Iterator<Item = ReplicaId> + Clone {
        let me = self.me();
        self.members().all().filter(move |member| *member != me)
    }

    /// The last entry that it is known to hold durably.
    pub fn matched(&self, member: ReplicaId) -> u64 {
        self.progress(member).map_or(0, |progress| progress.matched)
    }

    /// Whether entries from this index on are in memory.
    pub fn can_send_from(&self, index: u64) -> bool {
        index >= self.member.store().first()
    }

    pub fn is_behind(&self, follower: ReplicaId) -> bool {
        self.progress(follower).is_some_and(|progress| !self.can_send_from(progress.next_idx))
    }

    pub fn has_reached(&self, follower: ReplicaId, index: u64) -> bool {
        self.matched(follower) >= index.max(1) && !self.is_behind(follower) && !self.unheard.contains(&follower)
    }

    pub fn knows_all(&self, follower: ReplicaId) -> bool {
        let last = self.last_index();
        self.has_reached(follower, last) && self.progress(follower).is_some_and(|known| known.committed_index >= last)
    }

    /// It may have restarted, or have lost track of its leader.
    pub fn doubt(&mut self, follower: ReplicaId) {
        if let Some(progress) = self.member.raft.mut_prs().get_mut(follower.0) {
            progress.committed_index = 0;
            if !self.unheard.contains(&follower) {
                self.unheard.push(follower);
            }
        }
    }

    /// Keeps applied entries for the followers that take them and lack them, as far as the budget goes.
    pub fn trim(&mut self, takes_records: impl Fn(ReplicaId) -> bool, charge: &mut Charge) {
        let waiting = self.followers().filter(|follower| self.is_leader() && takes_records(*follower));
        let held_by_all = waiting.map(|follower| self.matched(follower)).min().unwrap_or(u64::MAX);
        let window = self.member.mut_store();
        // Recovery left the records of committed entries on the disk.
        window.trim(held_by_all.max(window.first_commit), KEPT_BYTES);
        charge.set(window.kept_bytes);
        if window.kept_bytes > 0 && charge.budget.is_spent() {
            window.trim(0, window.kept_bytes / 2);
            charge.set(window.kept_bytes);
        }
    }
}
