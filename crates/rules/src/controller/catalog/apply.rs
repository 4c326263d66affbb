//! Turns facts into state, alike on every replica.

use std::sync::Arc;

use uuid::Uuid;

use super::{CONTROLLER_GROUP, Catalog, collision_key};
use crate::{
    NodeId,
    controller::{
        Chosen, Configured, ControllerFact, Move, MoveCause, NodeInfo, Placement, ReplicaId, Retarget, Subject, Topic,
    },
};

impl Catalog {
    pub fn apply(&mut self, fact: &ControllerFact) {
        if !matches!(fact, ControllerFact::ProducerIdsReserved { .. }) {
            self.generation = self.next_generation();
        }
        match fact {
            ControllerFact::Founded { nodes, coordinator_shards } => {
                self.nodes = Arc::new(nodes.clone());
                self.coordinator_shards = Arc::new(coordinator_shards.clone());
                self.last_group += coordinator_shards.len() as u64;
            }
            ControllerFact::TopicCreated(topic) => self.add_topic(topic, false),
            ControllerFact::TopicPlaced(topic, chosen) => {
                self.add_topic(topic, *chosen == Chosen::Nodes);
                self.chosen_factors.insert_mut(topic.id);
            }
            ControllerFact::TopicDeleted(id) => self.remove_topic(*id),
            ControllerFact::ProducerIdsReserved { end } => self.next_producer_id = *end,
            ControllerFact::PartitionsAdded { topic, partitions, by_hand } => {
                self.topic_mut(*topic).partitions.extend_from_slice(partitions);
                self.count_partitions(partitions, *by_hand);
            }
            ControllerFact::NodeRegistered(info) => self.register(info),
            ControllerFact::DrainStarted(node) => {
                self.draining.insert_mut(*node);
                self.is_rebalancing = true;
            }
            ControllerFact::NodeRemoved(node) => self.remove_node(*node),
            ControllerFact::Retargeted { groups, by_hand } => {
                for retarget in groups {
                    let group = self.retarget(retarget.clone());
                    if *by_hand {
                        self.placed_by_hand.insert_mut(group);
                    }
                }
            }
            ControllerFact::Settled(groups) => {
                for group in groups {
                    self.moves.remove_mut(group);
                }
            }
            ControllerFact::Configured(whom, settings) => self.configure(whom, settings),
            ControllerFact::Balanced => self.is_rebalancing = false,
            ControllerFact::SettingsChanged(topic, settings) => self.topic_mut(*topic).settings = settings.clone(),
            ControllerFact::UserChanged(change) => self.users.apply(change),
            ControllerFact::AccessChanged(change) => self.access.apply(change),
        }
    }

    /// What the next fact makes it. Skips a number that would give a fresh member a directory's id.
    pub(in crate::controller) fn next_generation(&self) -> u64 {
        let is_taken = |generation| {
            let mut directories = self.nodes.iter().chain(&self.retired);
            directories.any(|directory| *directory == ReplicaId::fresh(directory.node(), generation))
        };
        (self.generation + 1..).find(|generation| !is_taken(*generation)).expect("directories are few")
    }

    fn add_topic(&mut self, topic: &Arc<Topic>, by_hand: bool) {
        self.topic_ids.insert_mut(collision_key(&topic.name), topic.id);
        self.topics.insert_mut(topic.id, topic.clone());
        self.count_partitions(&topic.partitions, by_hand);
    }

    fn count_partitions(&mut self, partitions: &[Placement], by_hand: bool) {
        self.partition_count += partitions.len() as u64;
        self.last_group += partitions.len() as u64;
        self.topic_changes += 1;
        if by_hand {
            partitions.iter().for_each(|placed| self.placed_by_hand.insert_mut(placed.group));
        }
    }

    fn remove_topic(&mut self, id: Uuid) {
        let topic = self.topics[&id].clone();
        self.topics.remove_mut(&id);
        self.topic_ids.remove_mut(&collision_key(&topic.name));
        self.chosen_factors.remove_mut(&id);
        for Placement { group, .. } in &topic.partitions {
            self.moves.remove_mut(group);
            self.first_replicas.remove_mut(group);
            self.placed_by_hand.remove_mut(group);
        }
        self.partition_count -= topic.partitions.len() as u64;
        self.topic_changes += 1;
    }

    fn topic_mut(&mut self, id: Uuid) -> &mut Topic {
        Arc::make_mut(self.topics.get_mut(&id).expect("a fact names only topics that exist"))
    }

    fn register(&mut self, info: &NodeInfo) {
        let node = info.id.node();
        let former = self.directory_of(node);
        let former_rack = self.node(node).and_then(|known| known.rack.as_ref());
        self.is_rebalancing |= former.is_none() || former_rack != info.rack.as_ref();
        self.node_infos.insert_mut(node, info.clone());
        if former == Some(info.id) {
            return;
        }
        self.voters = Arc::new(self.controller().replicas);
        let nodes = Arc::make_mut(&mut self.nodes);
        nodes.retain(|directory| directory.node() != node);
        nodes.push(info.id);
        nodes.sort();
        if let Some(former) = former {
            self.retired.insert_mut(former);
            self.replace_members(info.id);
        }
    }

    /// The node's former members are gone with its disk, so no move waits for them to leave.
    fn replace_members(&mut self, directory: ReplicaId) {
        let node = directory.node();
        let others = |members: &[ReplicaId]| members.iter().copied().filter(|member| member.node() != node).collect();
        let controller = self.controller();
        let groups = self.placements().chain([(Subject::Controller, &controller)]);
        let retargets = groups.filter_map(|(subject, placed)| {
            let former = self.move_of(placed.group);
            let leaving = former.map_or(&[][..], |former| &former.leaving);
            placed.replicas.iter().chain(leaving).find(|member| member.node() == node)?;
            let fresh = match subject {
                Subject::Controller => directory,
                _ => ReplicaId::fresh(node, self.generation),
            };
            let replicas = placed.replicas.iter().map(|member| if member.node() == node { fresh } else { *member });
            let is_asked = former.is_some_and(|former| former.cause == MoveCause::Asked);
            let moving = Move {
                generation: self.generation,
                from: others(former.map_or(&placed.replicas, |former| &former.from)),
                leaving: others(leaving),
                cause: if is_asked { MoveCause::Asked } else { MoveCause::Rebuild },
            };
            Some(Retarget { subject, replicas: replicas.collect(), moving: Some(moving) })
        });
        for retarget in retargets.collect::<Vec<_>>() {
            self.retarget(retarget);
        }
    }

    fn remove_node(&mut self, node: NodeId) {
        let directory = self.directory_of(node).expect("a fact names only nodes that exist");
        Arc::make_mut(&mut self.nodes).retain(|other| *other != directory);
        self.retired.insert_mut(directory);
        self.node_infos.remove_mut(&node);
        self.configured.remove_mut(&Configured::Broker(node));
        self.draining.remove_mut(&node);
    }

    /// Returns the group.
    fn retarget(&mut self, Retarget { subject, replicas, moving }: Retarget) -> u64 {
        let replace =
            |placed: &mut Placement, replicas| (placed.group, std::mem::replace(&mut placed.replicas, replicas));
        let (group, former) = match subject {
            Subject::Controller => {
                let former = self.controller().replicas;
                self.voters = Arc::new(replicas);
                (CONTROLLER_GROUP, former)
            }
            Subject::Shard(index) => replace(&mut Arc::make_mut(&mut self.coordinator_shards)[index], replicas),
            Subject::Partition(topic, index) => replace(&mut self.topic_mut(topic).partitions[index], replicas),
        };
        if !self.first_replicas.contains_key(&group) {
            self.first_replicas.insert_mut(group, former);
        }
        if let Some(moving) = moving {
            self.moves.insert_mut(group, moving);
        }
        group
    }
}
