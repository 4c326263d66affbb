//! Fetch: look at each partition, wait if there is too little, then read. Sessions are declined.

mod response;

use std::{
    collections::BTreeSet,
    sync::{Arc, Weak},
};

use node::{Fetched, Isolation, Watcher};
use response::{add_leader_hints, partition_data};
use rules::Refusal;
use store::{Batches, GroupId, ReadFailure, ReadPlan};
use tokio::{
    sync::Notify,
    time::{Instant, timeout_at},
};
use wire::{ErrorCode, messages::fetch::*};

use super::{
    Call, Close, Serve,
    partitions::{confirmed, find_partition, find_topic, isolation, off_thread, outcome, report_failure},
};
use crate::{broker::Broker, clock::millis, engine::Engine};

const FIRST_WITH_TOPIC_IDS: i16 = 13;
const FIRST_WITH_LEADER_HINTS: i16 = 16;
/// A fetch may always return this much, so that clients which do not read starve no others.
const GUARANTEED_BYTES: usize = 1 << 20;

#[derive(Default)]
struct Waiter(Notify);

impl Watcher for Waiter {
    fn wake(&self) {
        self.0.notify_one();
    }
}

/// One partition of the request.
pub struct Wanted {
    group: Result<GroupId, Refusal>,
    offset: i64,
    leader_epoch: i32,
    max_bytes: usize,
}

type Look = Result<Fetched, Refusal>;

impl Serve for FetchRequest {
    async fn serve(mut self, call: &mut Call<'_>) -> Result<FetchResponse, Close> {
        if !matches!(self.session_epoch, -1 | 0) {
            return Ok(FetchResponse { error_code: ErrorCode::FETCH_SESSION_ID_NOT_FOUND, ..Default::default() });
        }
        let (engine, isolation) = (call.engine(), isolation(self.isolation_level));
        let max_bytes = self.max_bytes.clamp(0, call.broker().settings.max_fetch_bytes) as usize;
        let min_bytes = (self.min_bytes.max(0) as usize).min(max_bytes.max(1));
        let deadline = Instant::now() + millis(self.max_wait_ms);
        drop_repeats(&mut self.topics);
        let mut wanted = wanted(&self, call, max_bytes);
        let (looks, reads) = loop {
            let looks = look_until_enough(engine, &wanted, isolation, min_bytes, deadline).await;
            let max_bytes = reserve_memory(call, available_bytes(&wanted, &looks).max(GUARANTEED_BYTES).min(max_bytes));
            match read(call.broker(), &wanted, &looks, max_bytes).await {
                Ok(reads) => break (looks, reads),
                Err((position, failure)) => {
                    let group = wanted[position].group.clone().expect("it had a plan");
                    wanted[position].group = report_failure(engine, group, failure).await.map(|()| group);
                }
            }
        };
        let mut results = wanted.iter().zip(looks).zip(reads);
        let responses = self.topics.into_iter().map(|FetchTopic { topic, topic_id, partitions }| {
            let partitions = partitions.iter().zip(&mut results).map(|(asked, ((wanted, look), read))| PartitionData {
                partition_index: asked.partition,
                ..partition_data(wanted, look, read, isolation, call.version())
            });
            FetchableTopicResponse { topic, topic_id, partitions: partitions.collect() }
        });
        let mut response = FetchResponse { responses: responses.collect(), ..Default::default() };
        if call.version() >= FIRST_WITH_LEADER_HINTS {
            add_leader_hints(call, &wanted, &mut response);
        }
        Ok(response)
    }
}

/// Each would cost a plan and a read of its own.
fn drop_repeats(topics: &mut [FetchTopic]) {
    let mut seen = BTreeSet::new();
    for FetchTopic { topic, topic_id, partitions } in topics {
        let topic: &str = topic;
        partitions.retain(|asked| seen.insert((asked.partition, *topic_id, topic)));
    }
}

fn wanted(request: &FetchRequest, call: &Call, max_bytes: usize) -> Vec<Wanted> {
    let view = call.engine().view();
    let mut wanted = Vec::new();
    for FetchTopic { topic, topic_id, partitions } in &request.topics {
        let topic = find_topic(&view, topic, (call.version() >= FIRST_WITH_TOPIC_IDS).then_some(*topic_id));
        wanted.extend(partitions.iter().map(|asked| Wanted {
            group: find_partition(&topic, asked.partition),
            offset: asked.fetch_offset,
            leader_epoch: asked.current_leader_epoch,
            max_bytes: (asked.partition_max_bytes.max(0) as usize).min(max_bytes),
        }));
    }
    wanted
}

async fn look_until_enough(
    engine: &Engine,
    wanted: &[Wanted],
    isolation: Isolation,
    min_bytes: usize,
    deadline: Instant,
) -> Vec<Look> {
    loop {
        let waiter = Arc::new(Waiter::default());
        let looks = look(engine, wanted, isolation, &(Arc::downgrade(&waiter) as Weak<dyn Watcher>)).await;
        // Waiting cannot add to a read that ends at a limit or at a segment's end.
        let is_final =
            |look: &Look| look.as_ref().map_or(true, |found| found.plan.as_ref().is_some_and(|plan| plan.has_more));
        let is_enough = looks.is_empty() || looks.iter().any(is_final) || available_bytes(wanted, &looks) >= min_bytes;
        if is_enough || Instant::now() >= deadline || timeout_at(deadline, waiter.0.notified()).await.is_err() {
            return looks;
        }
    }
}

async fn look(engine: &Engine, wanted: &[Wanted], isolation: Isolation, watcher: &Weak<dyn Watcher>) -> Vec<Look> {
    let ask = |&Wanted { ref group, offset, leader_epoch, max_bytes }| {
        let watcher = watcher.clone();
        Ok(engine.inspect(group.clone()?, move |mut partition| {
            partition.check_leader_epoch(leader_epoch)?;
            partition.watch(watcher);
            partition.fetch(offset, isolation, max_bytes)
        }))
    };
    let mut looks = Vec::with_capacity(wanted.len());
    for asked in wanted.iter().map(ask).collect::<Vec<_>>() {
        looks.push(outcome(asked).await);
    }
    // A client that is out of range gives up its position, so only the true leader may tell it so.
    let is_out_of_range = |look: &Look| look.as_ref().is_err_and(|it| it.code == ErrorCode::OFFSET_OUT_OF_RANGE);
    let doubted = Vec::from_iter((0..looks.len()).filter(|position| is_out_of_range(&looks[*position])));
    let groups = confirmed(engine, doubted.iter().map(|position| wanted[*position].group.clone())).await;
    for (position, group) in doubted.into_iter().zip(groups) {
        looks[position] = outcome(group.and_then(|_| ask(&wanted[position]))).await;
    }
    looks
}

fn plans<'a>(wanted: &'a [Wanted], looks: &'a [Look]) -> impl Iterator<Item = (usize, &'a ReadPlan, usize)> {
    let numbered = looks.iter().zip(wanted).enumerate();
    numbered
        .filter_map(|(position, (look, wanted))| Some((position, look.as_ref().ok()?.plan.as_ref()?, wanted.max_bytes)))
}

fn available_bytes(wanted: &[Wanted], looks: &[Look]) -> usize {
    plans(wanted, looks).map(|(_, plan, max_bytes)| (plan.batch_bytes as usize).min(max_bytes.max(1))).sum()
}

/// How much of `bytes` this fetch may return.
fn reserve_memory(call: &mut Call, bytes: usize) -> usize {
    call.fetch_memory = None;
    let (memory, guaranteed) = (&call.broker().fetch_memory, bytes.min(GUARANTEED_BYTES));
    let extra = (bytes - guaranteed).min(memory.available_permits());
    call.fetch_memory = memory.clone().try_acquire_many_owned(extra as u32).ok();
    guaranteed + call.fetch_memory.as_ref().map_or(0, |permit| permit.num_permits())
}

/// Reads in request order, until `max_bytes` are used. Fails with the position of a partition.
async fn read(
    broker: &Broker,
    wanted: &[Wanted],
    looks: &[Look],
    max_bytes: usize,
) -> Result<Vec<Batches>, (usize, ReadFailure)> {
    let mut reads: Vec<_> = wanted.iter().map(|_| Batches::default()).collect();
    let mut used_bytes = 0;
    for (position, plan, partition_max_bytes) in plans(wanted, looks) {
        let (limit, is_first) = (partition_max_bytes.min(max_bytes.saturating_sub(used_bytes)), used_bytes == 0);
        if limit == 0 && !is_first {
            continue;
        }
        reads[position] = read_one(broker, plan, limit, is_first).await.map_err(|failure| (position, failure))?;
        used_bytes += reads[position].bytes;
    }
    let next = plans(wanted, looks)
        .filter(|(position, ..)| reads[*position].bytes > 0)
        .filter_map(|(position, plan, limit)| Some((plan.rest_of_file(reads[position].end_offset)?, limit)));
    broker.read_ahead.start(&broker.engine.reader, next);
    Ok(reads)
}

async fn read_one(broker: &Broker, plan: &ReadPlan, limit: usize, is_first: bool) -> Result<Batches, ReadFailure> {
    let reader = &broker.engine.reader;
    if let Some(read) = reader.read_from_memory(plan, limit, is_first) {
        return Ok(read);
    }
    if let Some(read) = broker.read_ahead.take(plan, limit).await {
        return Ok(read);
    }
    let (reader, plan) = (reader.clone(), plan.clone());
    off_thread(move || reader.read(&plan, limit, is_first)).await
}
