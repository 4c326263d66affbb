//! Starts, moves and removes a worker's groups, as the controller's catalog says.

use std::{collections::BTreeSet, mem, sync::Arc};

use rules::controller::{Catalog, Placement, ReplicaId};
use store::{GroupId, RecoveredGroup};

use super::Worker;
use crate::{
    CONTROLLER, Change, Fault, TopicView, View,
    checkpoint::{Checkpoint, Kept},
    consensus::Recording,
    controller::ControllerHost,
    group::Group,
    host::Host,
    partition::PartitionHost,
    replica::{Origin, Replica, Restored},
    seat::Seat,
    shard::ShardHost,
    view::{Difference, Placements},
};

impl Worker {
    pub(super) fn changed(&mut self, Change { view, difference }: Change) {
        self.node.view = view.clone();
        match difference {
            Difference::Everything => self.host_everything(&view),
            Difference::Placements(placements) => return self.host_moved(&view, placements),
            Difference::CreatedOrAltered(topic) => return self.host_partitions(&topic),
            Difference::CatalogOnly => return,
            Difference::Deleted(topic) => {
                for id in topic.groups() {
                    self.remove(id);
                    self.node.cluster.forget_group(id);
                }
            }
        }
        for placement in view.catalog.coordinator_shards() {
            self.act(GroupId(placement.group), |host, cx| {
                if let Host::Shard(shard) = host {
                    shard.topics_changed(cx);
                }
            });
        }
    }

    fn host_moved(&mut self, view: &View, Placements { retargeted_topics: mut topics, settled }: Placements) {
        self.host_controller_and_shards(&view.catalog);
        // The end of a move seats nobody, so it concerns only the groups that are here.
        let hosted = settled.iter().filter_map(|id| self.groups.get(id)?.host.partition());
        topics.extend(hosted.map(PartitionHost::topic_id));
        topics.into_iter().filter_map(|id| view.topic(id)).for_each(|topic| self.host_partitions(topic));
        // One that has lost a member may have waited for a catalog as new as this.
        view.catalog.moves().for_each(|(group, _)| self.touch(GroupId(group), |_, _| ()));
    }

    fn host_controller_and_shards(&mut self, catalog: &Catalog) {
        self.touch(CONTROLLER, |group, node| group.reseat(node, Seat::of(catalog, &catalog.controller())));
        for (number, placement) in (0..).zip(catalog.coordinator_shards()) {
            self.host(placement, Recording::ForMembersOnly, |restored| {
                Host::Shard(Box::new(ShardHost::new(number, restored.state)))
            });
        }
    }

    fn host_everything(&mut self, view: &View) {
        let catalog = &view.catalog;
        self.host_controller_and_shards(catalog);
        view.topics().for_each(|topic| self.host_partitions(topic));

        let placements =
            catalog.coordinator_shards().iter().chain(catalog.topics().flat_map(|topic| &topic.partitions));
        let existing: BTreeSet<_> = placements.map(|placement| GroupId(placement.group)).chain([CONTROLLER]).collect();
        for id in self.groups.keys().copied().filter(|id| !existing.contains(id)).collect::<Vec<_>>() {
            self.remove(id);
        }
        if self.owns(CONTROLLER) {
            self.node.cluster.keep_groups(|id| id.0 >= catalog.next_group() || existing.contains(&id));
        }
        // What is left was deleted, or had moved away, before the node stopped.
        for (id, stored) in mem::take(&mut self.dormant) {
            if id.0 >= catalog.next_group() {
                self.node.fault = Some(Fault::UnknownGroup { group: id.0 });
            }
            self.discard(id, stored);
        }
    }

    pub(super) fn host_controller(&mut self) {
        let cluster = &self.node.cluster;
        let origin = Origin {
            id: CONTROLLER,
            me: cluster.me,
            first_voters: (!cluster.has_joined).then(|| vec![cluster.me]),
            seat: Seat::default(),
            recording: Recording::BeforeApplying,
        };
        self.start(origin, |restored| Host::Controller(Box::new(ControllerHost::new(restored.state))));
    }

    fn host_partitions(&mut self, topic: &Arc<TopicView>) {
        let recording =
            if self.node.cluster.info.is_some() { Recording::WithEntries } else { Recording::ForMembersOnly };
        for (index, placement) in (0..).zip(&topic.topic.partitions) {
            let (id, random) = (GroupId(placement.group), self.node.random.u64(..));
            self.host(placement, recording, |restored| {
                Host::Partition(Box::new(PartitionHost::new(id, topic.clone(), index, restored, random)))
            });
            if let Some(partition) = self.groups.get_mut(&id).and_then(|group| group.host.partition_mut()) {
                partition.refresh(topic, &mut self.node);
            }
        }
    }

    /// Makes this worker's member of a group what the catalog says: new, in another seat, or gone.
    fn host<State: Kept>(
        &mut self,
        placement: &Placement,
        recording: Recording,
        host: impl FnOnce(Restored<State>) -> Host,
    ) {
        let (id, view) = (GroupId(placement.group), self.node.view.clone());
        if !self.owns(id) {
            return;
        }
        let seat = Seat::of(&view.catalog, placement);
        let mine = seat.all().find(|member| member.node() == self.node.id());
        if self.groups.get(&id).is_some_and(|group| Some(group.replica.me()) != mine) {
            self.remove(id);
        }
        match mine {
            Some(_) if self.groups.contains_key(&id) => self.touch(id, |group, node| group.reseat(node, seat)),
            Some(me) => {
                let first_voters = view.catalog.first_replicas(placement);
                let first_voters = first_voters.contains(&me).then(|| first_voters.to_vec());
                self.start(Origin { id, me, first_voters, seat, recording }, host);
            }
            None => {}
        }
    }

    fn start<State: Kept>(&mut self, origin: Origin, host: impl FnOnce(Restored<State>) -> Host) {
        let id = origin.id;
        let mut stored = self.dormant.remove(&id).unwrap_or_default();
        if member_of(&stored).is_some_and(|member| member != origin.me) {
            self.discard(id, mem::take(&mut stored));
        }
        match Replica::restore(origin, stored) {
            Ok((replica, restored)) => {
                self.groups.insert(id, Group::new(replica, host(restored), &mut self.node));
                self.touch(id, |_, _| ());
            }
            Err(fault) => self.node.fault = Some(fault),
        }
    }

    fn remove(&mut self, id: GroupId) {
        let Some(mut group) = self.groups.remove(&id) else { return };
        group.dismiss(&mut self.node);
        if let Some(partition) = group.host.partition_mut() {
            self.node.effects.delete(partition.log.drop_below(i64::MAX));
            self.node.effects.delete(partition.log.ids.files());
        }
        self.ticking.remove(&id);
        self.forgotten.insert(id);
    }

    fn discard(&mut self, id: GroupId, stored: RecoveredGroup) {
        let log = stored.checkpoint.and_then(|checkpoint| checkpoint.log).unwrap_or_default();
        self.node.effects.delete(log.file_ids());
        self.forgotten.insert(id);
    }
}

fn member_of(stored: &RecoveredGroup) -> Option<ReplicaId> {
    Some(Checkpoint::open(&stored.checkpoint.as_ref()?.state).ok()?.member)
}
