//! Gives a group a new target, and ends its move when it reports that it has got there.

use wire::ErrorCode;

use super::{
    Catalog, Controller, ControllerFact, Move, MoveCause, Placement, ReplicaId, Retarget, Subject, TopicRef,
    new_topic::assigned_directories,
};
use crate::{NodeId, Refusal};

impl Catalog {
    /// Whether every member that ever held the group's log went with a disk. Such a move never settles.
    pub(super) fn is_lost(&self, placed: &Placement) -> bool {
        self.move_of(placed.group).is_some_and(|Move { generation, from, leaving, .. }| {
            let is_blank = |member: &ReplicaId| *member == ReplicaId::fresh(member.node(), *generation);
            from.is_empty() && leaving.is_empty() && placed.replicas.iter().all(is_blank)
        })
    }

    /// The change that sends a group to these directories. It holds for the next fact only.
    pub(super) fn send(&self, subject: Subject, placed: &Placement, to: &[ReplicaId], cause: MoveCause) -> Retarget {
        let (generation, former) = (self.next_generation(), self.move_of(placed.group));
        let mut members = Vec::new();
        if !self.is_lost(placed) {
            members.extend(placed.replicas.iter().chain(former.iter().flat_map(|former| &former.leaving)));
        }
        let member_on =
            |&directory: &ReplicaId| match members.iter().find(|known: &&ReplicaId| known.node() == directory.node()) {
                Some(known) => *known,
                None if subject == Subject::Controller => directory,
                None => ReplicaId::fresh(directory.node(), generation),
            };
        let replicas: Vec<_> = to.iter().map(member_on).collect();
        let is_reordering = members.len() == replicas.len() && members.iter().all(|member| replicas.contains(member));
        members.retain(|member| !replicas.contains(member));
        let moving = (former.is_some() || !is_reordering).then(|| Move {
            generation,
            from: former.map_or(&placed.replicas, |former| &former.from).clone(),
            leaving: members,
            cause,
        });
        Retarget { subject, replicas, moving }
    }
}

impl Controller {
    pub(super) fn reassign(&mut self, name: String, partition: i32, nodes: Option<Vec<NodeId>>) -> Result<(), Refusal> {
        let (catalog, topic) = (&self.catalog, self.find(&TopicRef::Name(name))?);
        let placed = topic.partition(partition).ok_or_else(|| {
            Refusal::new(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, format!("{} has no partition {partition}", topic.name))
        })?;
        let target = match nodes {
            Some(nodes) => assigned_directories(&nodes, nodes.len(), catalog)?,
            None => origin(placed, catalog.move_of(placed.group))?,
        };
        if placed.nodes().eq(target.iter().map(|member| member.node())) && catalog.is_placed_by_hand(placed.group) {
            return Ok(());
        }
        let subject = Subject::Partition(topic.id, partition as usize);
        let groups = vec![catalog.send(subject, placed, &target, MoveCause::Asked)];
        self.record(ControllerFact::Retargeted { groups, by_hand: true });
        Ok(())
    }

    pub(super) fn settle(&mut self, mut reports: Vec<(u64, u64)>) {
        reports
            .retain(|(group, generation)| self.catalog.move_of(*group).is_some_and(|it| it.generation == *generation));
        if !reports.is_empty() {
            self.record(ControllerFact::Settled(reports.into_iter().map(|(group, _)| group).collect()));
        }
    }
}

/// Where cancelling sends a partition.
fn origin(placed: &Placement, moving: Option<&Move>) -> Result<Vec<ReplicaId>, Refusal> {
    match moving.filter(|moving| moving.cause != MoveCause::Rebuild && moving.from != placed.replicas) {
        None => Err(Refusal::new(ErrorCode::NO_REASSIGNMENT_IN_PROGRESS, "the partition is not being reassigned")),
        Some(moving) if moving.from.is_empty() => Err(Refusal::new(
            ErrorCode::INVALID_REPLICA_ASSIGNMENT,
            "the replicas that the partition came from have lost their data",
        )),
        Some(moving) => Ok(moving.from.clone()),
    }
}
