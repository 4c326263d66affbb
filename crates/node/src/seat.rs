//! Where the catalog wants a group, and the next step that takes it there.

use rules::controller::{Catalog, Placement, ReplicaId};

use crate::{CONTROLLER, consensus::Members};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Seat {
    /// The first voter is the preferred leader.
    pub target: Members,
    /// Not in the target, but maybe still in the group.
    pub leaving: Vec<ReplicaId>,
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
            target: Members { learners: others.copied().collect(), voters, generation: catalog.generation() },
            leaving: moving.map(|moving| moving.leaving.clone()).unwrap_or_default(),
            move_generation: moving.map(|moving| moving.generation),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = ReplicaId> {
        self.target.all().chain(self.leaving.iter().copied())
    }

    /// Whether the two differ in more than the catalog's generation.
    pub fn differs_from(&self, other: &Self) -> bool {
        let Self { target: Members { voters, learners, .. }, leaving, move_generation } = other;
        (&self.target.voters, &self.target.learners, &self.leaving, &self.move_generation)
            != (voters, learners, leaving, move_generation)
    }

    /// Whether this is at least as new as whatever made `members`.
    pub fn speaks_for(&self, members: &Members) -> bool {
        !self.target.voters.is_empty() && self.target.generation >= members.generation
    }

    /// A member whose disk is gone for good.
    pub fn lost_among(&self, members: &Members) -> Option<ReplicaId> {
        members.all().find(|member| self.speaks_for(members) && !self.all().any(|seated| seated == *member))
    }

    /// Never leaves the group without a majority that is up. `is_ready` holds for those that are up and have caught up.
    pub fn next_step(&self, members: &Members, leader: ReplicaId, is_ready: impl Fn(ReplicaId) -> bool) -> Step {
        if !self.speaks_for(members) {
            return Step::Wait;
        }
        let (target, next) = (&self.target, Members { generation: self.target.generation, ..members.clone() });
        let is_sound = |next: &Members| next.voters.iter().filter(|voter| is_ready(**voter)).count() >= next.majority();
        let needless = members.learners.iter().copied().find(|learner| !target.contains(*learner));
        if let Some(gone) = self.lost_among(members).filter(|lost| *lost != leader).or(needless) {
            return Step::Propose(next.without(gone));
        }
        if let Some(newcomer) = target.all().find(|member| !members.contains(*member)) {
            return Step::Propose(next.with_learner(newcomer));
        }
        let mut learning = target.voters.iter().copied().filter(|voter| !members.voters.contains(voter)).peekable();
        if learning.peek().is_some() {
            return learning
                .find(|voter| is_ready(*voter))
                .map_or(Step::Wait, |ready| Step::Propose(next.with_voter(ready)));
        }
        let extra = members.voters.iter().copied().filter(|voter| !target.voters.contains(voter));
        match extra.min_by_key(|voter| (*voter == leader, is_ready(*voter))) {
            Some(voter) if voter == leader => Step::HandOver,
            Some(voter) => {
                let next = if target.contains(voter) { next.with_learner(voter) } else { next.without(voter) };
                if is_sound(&next) { Step::Propose(next) } else { Step::Wait }
            }
            // Even with nothing to change, so that no later leader acts on the target before this one.
            None if self.move_generation.is_some_and(|moved| moved > members.generation) => Step::Propose(next),
            None => Step::Arrived,
        }
    }
}
