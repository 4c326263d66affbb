//! Answers the cleaner. Compaction is local to a replica, so nothing here waits for a commit.

use store::GroupId;

use super::Worker;
use crate::{CleanerRequest, Reply, group::Host, partition::PartitionHost};

impl Worker {
    pub(super) fn serve_cleaner(&mut self, request: CleanerRequest) {
        let now_ms = self.node.now_ms;
        match request {
            CleanerRequest::Survey(reply) => {
                let candidates = self.groups.iter().filter_map(|(id, group)| match &group.host {
                    Host::Partition(partition) => partition.compaction_candidate(*id, now_ms),
                    _ => None,
                });
                self.answer(reply, candidates.collect());
            }
            CleanerRequest::Plan(id, reply) => {
                let plan = self.partition(id).and_then(|partition| partition.plan_compaction(now_ms));
                self.answer(reply, plan);
            }
            CleanerRequest::Swap(id, swap, reply) => {
                let needless = match self.partition(id) {
                    Some(partition) => partition.swap(swap).err(),
                    None => Some(swap.replacement.id()),
                };
                self.node.effects.deletions.extend(needless);
                self.answer(reply, ());
            }
            CleanerRequest::Failed(id, segment, failure, reply) => {
                if let Some(partition) = self.partition(id) {
                    partition.compaction_failed(segment, &failure, now_ms);
                }
                self.answer(reply, ());
            }
        }
    }

    fn partition(&mut self, id: GroupId) -> Option<&mut PartitionHost> {
        match &mut self.groups.get_mut(&id)?.host {
            Host::Partition(partition) => Some(partition),
            _ => None,
        }
    }

    fn answer<T: Send + 'static>(&mut self, reply: Reply<T>, outcome: T) {
        self.node.effects.answers.push(Box::new(|| reply(outcome)));
    }
}
