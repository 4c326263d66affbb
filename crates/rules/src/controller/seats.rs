//! Chooses nodes for replicas: those that are up, over as many racks as there are, the least loaded first.

use std::collections::BTreeMap;

use super::{Catalog, ControllerFact, Placement, ReplicaId};
use crate::NodeId;

const PREFERRED_REPLICAS: usize = 3;

#[derive(Debug, Clone, Copy, Default)]
pub struct Load {
    pub replicas: i64,
    pub leaders: i64,
}

/// What each node holds, by the groups' targets.
#[derive(Default)]
pub struct Loads(BTreeMap<NodeId, Load>);

impl Loads {
    pub fn of(catalog: &Catalog) -> Self {
        Self::default().add(catalog.placements().map(|(_, placed)| placed), 1)
    }

    /// None if they must be counted again.
    pub fn after(self, fact: &ControllerFact, before: &Catalog) -> Option<Self> {
        match fact {
            ControllerFact::TopicCreated(topic) | ControllerFact::TopicPlaced(topic, _) => {
                Some(self.add(&topic.partitions, 1))
            }
            ControllerFact::TopicDeleted(id) => Some(self.add(&before.topic(*id)?.partitions, -1)),
            ControllerFact::ProducerIdsReserved { .. }
            | ControllerFact::Settled(_)
            | ControllerFact::AccessChanged(_)
            | ControllerFact::UserChanged(_)
            | ControllerFact::SettingsChanged(..) => Some(self),
            _ => None,
        }
    }

    fn add<'a>(mut self, placements: impl IntoIterator<Item = &'a Placement>, sign: i64) -> Self {
        for (rank, node) in placements.into_iter().flat_map(|placed| placed.nodes().enumerate()) {
            let load = self.0.entry(node).or_default();
            load.replicas += sign;
            load.leaders += sign * i64::from(rank == 0);
        }
        self
    }
}

pub struct Seat {
    pub directory: ReplicaId,
    /// The same number for the same rack. Nodes without one share a number.
    rack: usize,
    pub is_up: bool,
    pub is_draining: bool,
    pub overall: Load,
    /// Of the topic at hand.
    pub in_topic: Load,
}

/// The nodes, in the order of their ids. A group is a list of positions here, its preferred leader first.
pub struct Seats(pub Vec<Seat>);

impl Seats {
    pub fn new(catalog: &Catalog, loads: &Loads, up: &[ReplicaId]) -> Self {
        let mut racks = BTreeMap::new();
        let seats = catalog.nodes().iter().map(|&directory| {
            let (node, next_rack) = (directory.node(), racks.len());
            Seat {
                directory,
                rack: *racks.entry(catalog.node(node).and_then(|info| info.rack.as_ref())).or_insert(next_rack),
                is_up: up.contains(&directory),
                is_draining: catalog.is_draining(node),
                overall: loads.0.get(&node).copied().unwrap_or_default(),
                in_topic: Load::default(),
            }
        });
        Self(seats.collect())
    }

    pub fn position(&self, member: ReplicaId) -> usize {
        let found = self.0.binary_search_by_key(&member.node(), |seat| seat.directory.node());
        found.expect("a node is removed only when no group names it")
    }

    pub fn positions(&self, placed: &Placement) -> Vec<usize> {
        placed.replicas.iter().map(|member| self.position(*member)).collect()
    }

    pub fn staying(&self) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(|seat| !self.0[*seat].is_draining)
    }

    pub fn default_factor(&self) -> usize {
        self.staying().take(PREFERRED_REPLICAS).count()
    }

    /// How many of `group` are in the rack of `seat`.
    pub fn rack_mates(&self, seat: usize, group: &[usize]) -> usize {
        group.iter().filter(|other| self.0[**other].rack == self.0[seat].rack).count()
    }

    /// Makes the topic with these groups the one at hand.
    pub fn turn_to(&mut self, groups: impl IntoIterator<Item = impl AsRef<[usize]>>) {
        self.0.iter_mut().for_each(|seat| seat.in_topic = Load::default());
        for group in groups {
            group.as_ref().iter().for_each(|seat| self.0[*seat].in_topic.replicas += 1);
            self.0[group.as_ref()[0]].in_topic.leaders += 1;
        }
    }

    /// Adds a group of the topic at hand to the loads, or with a `sign` of -1 takes it off.
    pub fn count(&mut self, group: &[usize], sign: i64) {
        for (rank, seat) in group.iter().enumerate() {
            let Seat { overall, in_topic, .. } = &mut self.0[*seat];
            for load in [overall, in_topic] {
                load.replicas += sign;
                load.leaders += sign * i64::from(rank == 0);
            }
        }
    }

    /// The best node to add to `group`.
    pub fn next_for(&self, group: &[usize]) -> Option<usize> {
        let (last, count) = (group.last().copied().unwrap_or(0), self.0.len());
        self.staying().filter(|seat| !group.contains(seat)).min_by_key(|&seat| {
            let Seat { is_up, overall, in_topic, .. } = &self.0[seat];
            let turn = (seat + count - last) % count;
            (!is_up, self.rack_mates(seat, group), in_topic.replicas, overall.replicas, turn)
        })
    }

    fn next_leader(&self) -> Option<usize> {
        self.staying().min_by_key(|&seat| {
            let Seat { is_up, overall, in_topic, .. } = &self.0[seat];
            (!is_up, in_topic.leaders, overall.leaders, in_topic.replicas, overall.replicas)
        })
    }

    /// The members of `count` more partitions of a topic. There must be `factor` nodes that stay.
    pub fn spread(mut self, existing: &[Placement], count: usize, factor: usize) -> Vec<Vec<ReplicaId>> {
        self.turn_to(existing.iter().map(|placed| self.positions(placed)).collect::<Vec<_>>());
        let place = |_| {
            let mut group = Vec::from_iter(self.next_leader());
            while group.len() < factor {
                group.push(self.next_for(&group).expect("the factor was checked"));
            }
            self.count(&group, 1);
            group.iter().map(|seat| self.0[*seat].directory).collect()
        };
        (0..count).map(place).collect()
    }
}
