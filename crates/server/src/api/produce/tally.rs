//! Counts a write before it is answered, and describes the last of its duplicates.

use std::{fmt::Write, ops::ControlFlow, sync::Arc};

use node::Written;
use rules::{
    Refusal,
    dedup::{IdSource, MAX_ID_BYTES},
    transactions::TransactionalId,
};
use uuid::Uuid;
use wire::batch::{BatchHeader, ValidBatch};

use super::check::Fit;
use crate::{
    broker::Broker,
    clock::now_ms,
    duplicates::{Counts, Duplicate, MAX_LATEST},
    observe::Channel,
};

/// Of a key.
const MAX_SHOWN_BYTES: usize = 256;
/// A larger batch, or a compressed one, is looked through away from the workers.
const INLINE_BYTES: usize = 128 << 10;

/// What the writes of one request share.
pub struct Sender {
    pub broker: Arc<Broker>,
    pub transactional_id: Option<TransactionalId>,
}

pub struct Tally {
    sender: Arc<Sender>,
    channel: Arc<Channel>,
    topic_id: Uuid,
    partition: i32,
    header: BatchHeader,
    message_ids: usize,
    /// The batch as it was sent, if the topic deduplicates.
    with_ids: Option<(ValidBatch, IdSource)>,
}

impl Tally {
    pub fn new(
        sender: &Arc<Sender>,
        channel: Arc<Channel>,
        Fit { topic_id, partition, batch, identified, .. }: &Fit,
    ) -> Self {
        Self {
            sender: sender.clone(),
            channel,
            topic_id: *topic_id,
            partition: *partition,
            header: batch.header,
            message_ids: identified.as_ref().map_or(0, |identified| identified.ids.iter().len()),
            with_ids: identified.as_ref().map(|identified| (batch.clone(), identified.policy.source.clone())),
        }
    }

    pub fn count_refusal(self, refusal: &Refusal, then: impl FnOnce()) {
        self.channel.refused(&self.header, self.partition, self.sender.transactional_id.as_deref(), refusal);
        then();
    }

    pub fn count(self, written: Written, then: impl FnOnce() + Send + 'static) {
        self.channel.written(&self.header, self.message_ids, &written);
        if !written.is_retry && written.dropped.is_empty() {
            return then();
        }
        let is_slow = |(batch, _): &(ValidBatch, _)| batch.header.is_compressed() || batch.body.len() > INLINE_BYTES;
        let is_slow = !written.is_retry && self.with_ids.as_ref().is_some_and(is_slow);
        let count = move || {
            let sequence = if written.is_retry { self.header.record_count as u64 } else { 0 };
            let counts = Counts { sequence, message_id: written.dropped.len() as u64 };
            let Broker { duplicates, engine, .. } = &*self.sender.broker;
            duplicates.add(engine, self.topic_id, counts, self.describe_last(&written));
            then();
        };
        if is_slow { drop(tokio::task::spawn_blocking(count)) } else { count() }
    }

    fn describe_last(&self, Written { appended, dropped, .. }: &Written) -> Vec<Duplicate> {
        let Some((batch, source)) = self.with_ids.as_ref().filter(|_| !dropped.is_empty()) else { return Vec::new() };
        let (last, mut described) = (&dropped[dropped.len().saturating_sub(MAX_LATEST)..], Vec::new());
        let client = self.channel.client();
        let visited = batch.for_each_record(|record| {
            let Some(next) = last.get(described.len()) else { return ControlFlow::Break(()) };
            if record.offset - batch.header.base_offset == i64::from(next.position) {
                described.push(Duplicate {
                    id: shown(source.id_of(&record).ok().flatten().unwrap_or_default(), MAX_ID_BYTES),
                    key: record.key.map(|key| shown(key, MAX_SHOWN_BYTES)),
                    partition: self.partition,
                    first_offset: next.first_offset,
                    offset: appended.base_offset + i64::from(next.position),
                    time_ms: now_ms(),
                    client_id: client.id.clone(),
                    client_host: client.host.clone(),
                    producer_id: Some(batch.header.producer_id).filter(|id| *id >= 0),
                });
            }
            ControlFlow::Continue(())
        });
        visited.expect("the batch was validated");
        described
    }
}

/// Text as it is, and anything else in hexadecimal.
fn shown(bytes: &[u8], max_bytes: usize) -> String {
    let mut shown = match str::from_utf8(bytes) {
        Ok(text) => text[..text.floor_char_boundary(max_bytes)].to_owned(),
        Err(_) => bytes.iter().take(max_bytes).fold(String::from("0x"), |mut digits, byte| {
            let _ = write!(digits, "{byte:02x}");
            digits
        }),
    };
    if bytes.len() > max_bytes {
        shown.push('…');
    }
    shown
}
