//! Reads the gauges off the workers, in steps so short that no request waits for long.

use std::{collections::BTreeMap, sync::Arc};

use node::{Survey, SurveyedPartition};
use rules::{
    shard::Shard,
    transactions::{Phase, ProducerIdentity, TransactionalId},
};
use store::GroupId;
use uuid::Uuid;
use wire::observations::Disk;

use crate::{broker::Broker, engine::Engine};

/// For each step.
pub(super) const PARTITIONS_AT_ONCE: usize = 256;

/// Over the replicas of a topic that this node has.
#[derive(Clone, Copy, Default)]
pub struct OfPartitions {
    pub replicas: u64,
    pub bytes: u64,
    pub led: u64,
    /// This and the rest are of those that it leads.
    pub under_replicated: u64,
    pub unstable_offsets: u64,
    pub producers: u64,
}

impl OfPartitions {
    fn of(SurveyedPartition { committed, log, is_led_here, is_under_replicated }: SurveyedPartition) -> Self {
        let held =
            Self { replicas: 1, bytes: log.segments().map(|segment| segment.batch_bytes).sum(), ..Self::default() };
        if !is_led_here {
            return held;
        }
        Self {
            led: 1,
            under_replicated: is_under_replicated.into(),
            unstable_offsets: (committed.high_watermark() - committed.last_stable_offset()) as u64,
            producers: committed.producers().len() as u64,
            ..held
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.replicas += other.replicas;
        self.bytes += other.bytes;
        self.led += other.led;
        self.under_replicated += other.under_replicated;
        self.unstable_offsets += other.unstable_offsets;
        self.producers += other.producers;
    }
}

/// By topic.
pub async fn partitions(engine: &Engine) -> BTreeMap<Uuid, OfPartitions> {
    let mut topics = BTreeMap::<_, OfPartitions>::new();
    for worker in 0..engine.workers() {
        let mut next = Some(GroupId(0));
        while let Some(first) = next {
            let step = move |survey: Survey| {
                let mut partitions = survey.partitions_from(first);
                let seen = partitions.by_ref().take(PARTITIONS_AT_ONCE);
                let seen = Vec::from_iter(seen.map(|(_, each)| (each.log.name().topic_id, OfPartitions::of(each))));
                (seen, partitions.next().map(|(group, _)| group))
            };
            let seen;
            (seen, next) = engine.survey(worker, step).await.unwrap_or_default();
            seen.iter().for_each(|(topic_id, partition)| topics.entry(*topic_id).or_default().add(partition));
        }
    }
    topics
}

/// What `look` finds in the shards that this node leads.
pub(super) async fn in_shards<T: Send + 'static>(
    engine: &Engine,
    look: impl Fn(&Shard) -> Vec<T> + Send + Sync + 'static,
) -> Vec<T> {
    let (view, look, mut found) = (engine.view(), Arc::new(look), Vec::new());
    for shard in view.catalog.coordinator_shards() {
        let (shard, look) = (GroupId(shard.group), look.clone());
        let step =
            engine.survey(engine.owner_of(shard), move |survey| survey.led_shard(shard).map(|shard| look(shard)));
        found.extend(step.await.ok().flatten().unwrap_or_default());
    }
    found
}

pub struct Open {
    pub id: TransactionalId,
    pub producer: ProducerIdentity,
    pub timeout_ms: i32,
    pub started_ms: i64,
}

/// Those that this node coordinates, the oldest first.
pub async fn open_transactions(engine: &Engine) -> Vec<Open> {
    let look = |shard: &Shard| {
        let open = shard.transactions().iter().filter_map(|(id, transaction)| {
            let Phase::Ongoing { started_ms } = transaction.phase else { return None };
            Some(Open {
                id: id.clone(),
                producer: transaction.producer,
                timeout_ms: transaction.timeout_ms,
                started_ms,
            })
        });
        open.collect()
    };
    let mut open: Vec<Open> = in_shards(engine, look).await;
    open.sort_by_key(|open| open.started_ms);
    open
}

pub async fn disk(broker: &Broker) -> Disk {
    let directory = broker.data_dir.clone();
    let space = tokio::task::spawn_blocking(move || rustix::fs::statvfs(directory).ok()).await.ok().flatten();
    let (total_bytes, available_bytes) =
        space.map_or((0, 0), |space| (space.f_blocks * space.f_frsize, space.f_bavail * space.f_frsize));
    Disk { total_bytes, available_bytes, is_full: broker.engine.is_disk_full() }
}
