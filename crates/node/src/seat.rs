//! Where the catalog wants a group, and the next step that takes it there.

use rules::controller::{Catalog, Placement, ReplicaId};

use crate::{CONTROLLER, consensus::Members};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Seat {
    /// The first is the preferred leader.
    pub voters: Vec<ReplicaId>,
    learners: Vec<ReplicaId>,
    /// Not wanted, but maybe still in the group.
    leaving: Vec<ReplicaId>,
    /// Of the move that the controller waits to hear the end of.
    pub move_generation: Option<u64>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    Propose(Members),
    /// The leader itself is the next to go.
    HandOver,
    Wait,
    Arrived,
}

impl Seat {
    pub fn of(catalog: &Catalog, placement: &Placement) -> Self {
        let (voters, moving) = (placement.replicas.clone(), catalog.move_of(placement.group));
        // Every node follows the controller.
        let others = catalog.nodes().iter().filter(|node| placement.group == CONTROLLER.0 && !voters.contains(node));
        Self {
            learners: others.copied().collect(),
            voters,
            leaving: moving.map(|moving| moving.leaving.clone()).unwrap_or_default(),
            move_generation: moving.map(|moving| moving.generation),
        }
    }

    fn wanted(&self) -> impl Iterator<Item = ReplicaId> {
        self.voters.iter().chain(&self.learners).copied()
    }

    pub fn all(&self) -> impl Iterator<Item = ReplicaId> {
        self.wanted().chain(self.leaving.iter().copied())
    }

    /// Whether the catalog is at least as new as whatever made `members`.
    fn speaks_for(&self, catalog: &Catalog, members: &Members) -> bool {
        !self.voters.is_empty() && catalog.generation() >= members.generation
    }

    /// A member whose disk is gone for good.
    pub fn lost_among(&self, catalog: &Catalog, members: &Members) -> Option<ReplicaId> {
        members.all().find(|member| self.speaks_for(catalog, members) && !self.all().any(|seated| seated == *member))
    }

    /// Never leaves the group without a majority that is up. `is_ready` holds for those that are up and have caught up.
    pub fn next_step(
        &self,
        catalog: &Catalog,
        members: &Members,
        leader: ReplicaId,
        is_ready: impl Fn(ReplicaId) -> bool,
    ) -> Step {
        if !self.speaks_for(catalog, members) {
            return Step::Wait;
        }
        let next = Members { generation: catalog.generation(), has_shrunk: false, ..members.clone() };
        let is_wanted = |member| self.wanted().any(|wanted| wanted == member);
        let is_sound = |next: &Members| next.voters.iter().filter(|voter| is_ready(**voter)).count() >= next.majority();
        let needless = members.learners.iter().copied().find(|learner| !is_wanted(*learner));
        if let Some(gone) = self.lost_among(catalog, members).filter(|lost| *lost != leader).or(needless) {
            return Step::Propose(next.without(gone));
        }
        if let Some(newcomer) = self.wanted().find(|member| !members.contains(*member)) {
            return Step::Propose(next.with_learner(newcomer));
        }
        let mut learning = self.voters.iter().copied().filter(|voter| !members.voters.contains(voter)).peekable();
        if learning.peek().is_some() {
            return learning
                .find(|voter| is_ready(*voter))
                .map_or(Step::Wait, |ready| Step::Propose(next.with_voter(ready)));
        }
        let extra = members.voters.iter().copied().filter(|voter| !self.voters.contains(voter));
        match extra.min_by_key(|voter| (*voter == leader, is_ready(*voter))) {
            Some(voter) if voter == leader => Step::HandOver,
            Some(voter) => {
                let next = if is_wanted(voter) { next.with_learner(voter) } else { next.without(voter) };
                if is_sound(&next) { Step::Propose(Members { has_shrunk: true, ..next }) } else { Step::Wait }
            }
            // Whoever holds a later change knows that this one has committed.
            None if members.has_shrunk => Step::Propose(next),
            // Even with nothing to change, so that no later leader acts on the target before this one.
            None if self.move_generation.is_some_and(|moved| moved > members.generation) => Step::Propose(next),
            None => Step::Arrived,
        }
    }
}
