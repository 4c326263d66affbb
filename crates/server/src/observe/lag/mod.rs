//! Consumer lag in records that a read_committed member could read now.
//!
//! A difference of offsets would count markers, aborted records and the gaps of deduplication and
//! compaction, and so never reach 0. The coordinator has the offsets, and asks each partition's leader.

mod backlog;
mod counting;

use std::{collections::BTreeMap, sync::Arc};

pub(super) use backlog::{Backlogs, Position, backlogs};
use rules::{NodeId, shard::Shard};
use uuid::Uuid;

use super::{
    census::in_shards,
    inquiry::{self, Answer, Question},
};
use crate::broker::Broker;

/// Groups beyond this, in the order of their ids, are left out.
const MAX_OFFSETS_PER_SHARD: usize = 1 << 16;

/// By group and topic, for the groups that this node coordinates. None if a partition's leader gave no answer.
pub async fn of_groups(Broker { engine, node_id, .. }: &Broker) -> BTreeMap<(Arc<str>, Uuid), Option<u64>> {
    let (view, mut lags) = (engine.view(), BTreeMap::new());
    let mut by_leader = BTreeMap::<NodeId, (Vec<_>, Vec<_>)>::new();
    for (group_id, offsets) in in_shards(engine, committed_offsets).await {
        // A negative offset stands for none.
        for (partition, offset) in offsets.into_iter().filter(|(_, offset)| *offset >= 0) {
            let Some(group) = view.topic(partition.topic).and_then(|topic| topic.group(partition.index)) else {
                continue;
            };
            let key = (group_id.clone(), partition.topic);
            lags.entry(key.clone()).or_insert(Sum::default()).unanswered += 1;
            if let Some(leader) = engine.cluster.leadership(group).and_then(|known| known.leader) {
                let (keys, positions) = by_leader.entry(leader).or_default();
                keys.push(key);
                positions.push(Position { group, offset });
            }
        }
    }
    let questions = by_leader.iter_mut().map(|(node, (_, asked))| (*node, Question::Backlogs(std::mem::take(asked))));
    for (node, answer) in inquiry::ask(engine, *node_id, questions.collect()).await {
        let Answer::Backlogs(backlogs) = answer else { continue };
        for (key, backlog) in by_leader[&node].0.iter().zip(backlogs) {
            if let Some((sum, records)) = lags.get_mut(key).zip(backlog) {
                *sum = Sum { records: sum.records + records, unanswered: sum.unanswered - 1 };
            }
        }
    }
    lags.into_iter().map(|(key, sum)| (key, (sum.unanswered == 0).then_some(sum.records))).collect()
}

#[derive(Default)]
struct Sum {
    records: u64,
    unanswered: usize,
}

type Offsets = Vec<(rules::groups::Partition, i64)>;

fn committed_offsets(shard: &Shard) -> Vec<(Arc<str>, Offsets)> {
    let mut count = 0;
    let groups = shard.groups().committed_offsets().map_while(|(group_id, offsets)| {
        let offsets = (count < MAX_OFFSETS_PER_SHARD).then(|| Vec::from_iter(offsets))?;
        count += offsets.len();
        Some((group_id.into(), offsets))
    });
    groups.collect()
}
