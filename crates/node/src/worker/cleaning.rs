//! Answers the cleaner, and has message ids merged. Both are local to a replica, so nothing here waits for a commit.

use store::GroupId;

use super::Worker;
use crate::{CleanerRequest, Errand, Reply, errand::Work, partition::PartitionHost};

impl Worker {
    pub(super) fn serve_cleaner(&mut self, request: CleanerRequest) {
        let now_ms = self.node.now_ms;
        match request {
            CleanerRequest::Survey(reply) => {
                let may_discard = self.node.cluster.may_discard();
                let free = self.groups.iter().filter(|(_, group)| may_discard && group.may_compact());
                let candidates =
                    free.filter_map(|(id, group)| group.host.partition()?.compaction_candidate(*id, now_ms));
                self.answer(reply, candidates.collect());
            }
            CleanerRequest::Plan(id, reply) => {
                let group = self.groups.get_mut(&id).filter(|group| group.may_compact());
                let plan = group.and_then(|group| group.host.partition_mut()?.plan_compaction(now_ms));
                self.answer(reply, plan);
            }
            CleanerRequest::Swap(id, swap, reply) => {
                let group = self.groups.get_mut(&id);
                let needless = match group.and_then(|it| it.host.partition_mut().zip(Some(&mut it.replica.trail))) {
                    Some((partition, trail)) => partition.swap(swap, trail).err(),
                    None => Some(swap.replacement.id()),
                };
                self.touch(id, |group, _| group.cancel_snapshots());
                self.node.effects.delete(needless);
                self.answer(reply, ());
            }
            CleanerRequest::Failed(id, segment, failure, reply) => {
                self.act(id, |host, cx| {
                    host.partition_mut()
                        .into_iter()
                        .for_each(|partition| partition.compaction_failed(cx, segment, &failure));
                });
                self.answer(reply, ());
            }
        }
    }

    pub(super) fn start_merge(&mut self) {
        while let Some(group) = self.node.merges.next_turn() {
            if let Some(merge) = self.partition(group).and_then(|partition| partition.log.ids.plan_merge()) {
                self.node.merges.is_busy = true;
                self.node.effects.errands.push(Errand { group, ticket: 0, work: Work::Merge(merge) });
            }
        }
    }

    fn partition(&mut self, id: GroupId) -> Option<&mut PartitionHost> {
        self.groups.get_mut(&id)?.host.partition_mut()
    }

    fn answer<T: Send + 'static>(&mut self, reply: Reply<T>, outcome: T) {
        self.node.effects.answers.push(Box::new(|| reply(outcome)));
    }
}
