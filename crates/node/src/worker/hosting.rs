//! Starts and removes a worker's groups, as the controller's catalog says.

use std::{mem, sync::Arc};

use serde::de::DeserializeOwned;
use store::GroupId;

use super::Worker;
use crate::{
    CONTROLLER, Change, Fault, TopicView,
    context::Context,
    controller::ControllerHost,
    group::{Group, Host},
    partition::PartitionHost,
    replica::{Replica, Restored},
    shard::ShardHost,
    view::Difference,
};

impl Worker {
    pub(super) fn changed(&mut self, Change { view, difference }: Change) {
        self.node.view = view.clone();
        let shards = view.catalog.coordinator_shards().iter().map(|placement| GroupId(placement.group));
        match difference {
            Difference::Everything => {
                for (number, id) in (0..).zip(shards) {
                    self.host(id, |restored| Host::Shard(Box::new(ShardHost::new(number, restored.state))));
                }
                view.topics().for_each(|topic| self.host_partitions(topic));
                self.forget_dormant(view.catalog.next_group());
            }
            Difference::Created(topic) => self.host_partitions(&topic),
            Difference::Deleted(topic) => {
                topic.groups().for_each(|id| self.remove_partition(id));
                for id in shards {
                    self.touch(id, |Group { replica, host, .. }, node| {
                        if let Host::Shard(shard) = host {
                            shard.topics_changed(&mut Context { replica, node });
                        }
                    });
                }
            }
        }
    }

    pub(super) fn host_controller(&mut self) {
        self.host(CONTROLLER, |restored| Host::Controller(Box::new(ControllerHost::new(restored.state))));
        self.settle();
        self.touch(CONTROLLER, |Group { replica, host, .. }, node| {
            if let Host::Controller(controller) = host {
                controller.publish_recovered(&mut Context { replica, node });
            }
        });
    }

    /// Starts a group if it is this worker's.
    fn host<State: Default + DeserializeOwned>(&mut self, id: GroupId, host: impl FnOnce(Restored<State>) -> Host) {
        if !self.owns(id) {
            return;
        }
        match Replica::restore(id, self.node.me, self.dormant.remove(&id).unwrap_or_default()) {
            Ok((replica, restored)) => {
                self.groups.insert(id, Group::new(replica, host(restored)));
                self.touch(id, |_, _| ());
            }
            Err(fault) => self.node.fault = Some(fault),
        }
    }

    fn host_partitions(&mut self, topic: &Arc<TopicView>) {
        for (index, id) in (0..).zip(topic.groups()) {
            self.host(id, |restored| Host::Partition(Box::new(PartitionHost::new(id, topic.clone(), index, restored))));
        }
    }

    fn remove_partition(&mut self, id: GroupId) {
        if let Some(Group { host: Host::Partition(mut partition), .. }) = self.groups.remove(&id) {
            partition.wake_watchers();
            self.node.effects.deletions.extend(partition.log.drop_below(i64::MAX));
            self.forgotten.insert(id);
        }
    }

    /// What the catalog does not name was deleted before the node stopped.
    fn forget_dormant(&mut self, next_group: u64) {
        for (id, stored) in mem::take(&mut self.dormant) {
            if id.0 >= next_group {
                self.node.fault = Some(Fault::UnknownGroup { group: id.0 });
            }
            let log = stored.checkpoint.and_then(|checkpoint| checkpoint.log).unwrap_or_default();
            self.node.effects.deletions.extend(log.segment_ids());
            self.forgotten.insert(id);
        }
    }
}
