//! Fetch: look at each partition that may have changed, wait if there is too little, then read.

mod interest;
mod response;
mod session;

use interest::{Interest, Key, Position, Wanted};
use node::{Fetched, Isolation};
use rules::{Refusal, access::QuotaKey};
pub use session::{SessionRoom, SessionSlot};
use store::{Batches, GroupId, ReadFailure, ReadPlan};
use tokio::time::{Instant, timeout_at};
use wire::{ErrorCode, batch::Codec, messages::fetch::*};

use super::{
    Call, Close, Serve,
    access::Operation,
    partitions::{confirmed, find_partition, isolation, off_thread, outcome, report_failure},
};
use crate::{broker::Broker, clock::millis, engine::Engine};

const FIRST_WITH_ZSTD: i16 = 10;
const FIRST_WITH_TOPIC_IDS: i16 = 13;
/// A fetch may always return this much, so that clients which do not read starve no others.
const GUARANTEED_BYTES: usize = 1 << 20;

type Look = Result<Fetched, Refusal>;

/// When a fetch is answered.
struct Terms {
    isolation: Isolation,
    min_bytes: usize,
    max_bytes: usize,
    deadline: Instant,
}

impl Serve for FetchRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<FetchResponse, Close> {
        let mut session = match call.peer.fetch_session.open(&self, call.version() >= FIRST_WITH_TOPIC_IDS) {
            Ok(session) => session,
            Err(error_code) => return Ok(FetchResponse { error_code, ..Default::default() }),
        };
        let (engine, isolation) = (call.engine(), isolation(self.isolation_level));
        let max_bytes = self.max_bytes.clamp(0, call.broker().settings.max_fetch_bytes) as usize;
        let allowance =
            call.peer.byte_allowance(&engine.view(), QuotaKey::FetchedBytesPerSecond, call.header.client_id.as_deref());
        let allowed_bytes = allowance.map_or(Some(usize::MAX), |allowance| allowance.fetch_bytes());
        let max_bytes = max_bytes.min(allowed_bytes.unwrap_or(0));
        let min_bytes = (self.min_bytes.max(0) as usize).min(max_bytes.max(1));
        let terms = Terms { isolation, min_bytes, max_bytes, deadline: Instant::now() + millis(self.max_wait_ms) };
        session.interest.update(self, &engine.view());
        let mut wanted = Vec::new();
        let (looks, reads) = loop {
            let looks = look_until_enough(call, &mut session.interest, &mut wanted, &terms).await;
            if allowed_bytes.is_none() {
                break (looks, wanted.iter().map(|_| Batches::default()).collect());
            }
            let max_bytes = reserve_memory(call, available_bytes(&wanted, &looks).max(GUARANTEED_BYTES).min(max_bytes));
            match read(call.broker(), &wanted, &looks, max_bytes).await {
                Ok(reads) => break (looks, reads),
                Err((position, failure)) => {
                    let group = wanted[position].group.clone().expect("it had a plan");
                    wanted[position].group = report_failure(engine, group, failure).await.map(|()| group);
                    wanted.iter_mut().for_each(Wanted::renew_watcher);
                }
            }
        };
        let throttle_time_ms =
            allowance.map_or(0, |allowance| allowance.charge(reads.iter().map(|read| read.bytes).sum()));
        let response = response::build(call, &mut session.interest, &wanted, looks, reads, isolation);
        call.count_fetched(&response, isolation);
        Ok(FetchResponse {
            session_id: call.peer.fetch_session.keep(session, &call.broker().fetch_sessions),
            throttle_time_ms,
            ..response
        })
    }
}

fn add_due(call: &Call, interest: &mut Interest, wanted: &mut Vec<Wanted>, max_bytes: usize) {
    let (view, has_topic_ids, first_new) = (call.engine().view(), call.version() >= FIRST_WITH_TOPIC_IDS, wanted.len());
    let find = |key: &Key| -> Result<GroupId, Refusal> {
        let id = has_topic_ids.then_some(key.topic_id);
        let topic = call.peer.authorize_topic(Operation::Read, &view, &key.topic, id);
        if call.version() < FIRST_WITH_ZSTD && topic.as_ref().is_ok_and(|it| it.settings.codec == Some(Codec::Zstd)) {
            return Err(Refusal::new(ErrorCode::UNSUPPORTED_COMPRESSION_TYPE, "the reader is too old for zstd"));
        }
        find_partition(&topic, key.partition)
    };
    // A fetch that has waited must not return what was written after its right ended.
    if call.peer.has_authorizer() {
        for waiting in wanted.iter_mut().filter(|waiting| waiting.group.is_ok()) {
            waiting.group = find(waiting.key());
        }
    }
    interest.add_due(wanted, find);
    for Wanted { position, .. } in &mut wanted[first_new..] {
        position.max_bytes = position.max_bytes.min(max_bytes);
    }
}

async fn look_until_enough(
    call: &Call<'_>,
    interest: &mut Interest,
    wanted: &mut Vec<Wanted>,
    &Terms { isolation, min_bytes, max_bytes, deadline }: &Terms,
) -> Vec<Look> {
    loop {
        add_due(call, interest, wanted, max_bytes);
        let looks = look(call.engine(), wanted, isolation).await;
        // Waiting cannot add to a read that ends at a limit or at a segment's end.
        let is_final =
            |look: &Look| look.as_ref().map_or(true, |found| found.plan.as_ref().is_some_and(|plan| plan.has_more));
        let is_enough =
            interest.is_empty() || looks.iter().any(is_final) || available_bytes(wanted, &looks) >= min_bytes;
        if is_enough || Instant::now() >= deadline || timeout_at(deadline, interest.until_rung()).await.is_err() {
            return looks;
        }
        wanted.iter_mut().for_each(Wanted::renew_watcher);
    }
}

async fn look(engine: &Engine, wanted: &[Wanted], isolation: Isolation) -> Vec<Look> {
    let ask = |wanted: &Wanted| {
        let (Position { offset, leader_epoch, max_bytes }, watcher) = (wanted.position, wanted.watcher());
        Ok(engine.inspect(wanted.group.clone()?, move |mut partition| {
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
    numbered.filter_map(|(position, (look, wanted))| {
        Some((position, look.as_ref().ok()?.plan.as_ref()?, wanted.position.max_bytes))
    })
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
