//! What became of the records that were sent.

use std::{collections::BTreeMap, mem, time::Instant};

use admin::{Client, FORBIDDEN, TopicPartition, gaps_among, words::count};
use parking_lot::Mutex;
use rdkafka::{
    ClientContext, Message,
    error::{KafkaError, RDKafkaErrorCode},
    producer::{DeliveryResult, ProducerContext},
};

const MAX_DUPLICATES_TOLD: usize = 10;

#[derive(Default)]
pub struct Context(pub Mutex<Receipts>);

#[derive(Default)]
pub struct Receipts {
    /// The topic deduplicates, so an acknowledged record may not have been stored.
    pub looks_for_duplicates: bool,
    pub acknowledged: usize,
    pub duplicates: usize,
    /// The partition and the offset of the latest.
    latest: (i32, i64),
    /// The line of each offset that is yet to be looked at, by partition.
    unread: BTreeMap<i32, BTreeMap<i64, usize>>,
    pub unread_count: usize,
    is_uncertain: bool,
    /// When each line that is on its way is given up, if ever.
    pub deadlines: BTreeMap<usize, Instant>,
    pub has_given_up: bool,
    /// The first line that failed by a fault of its own, or else the first that failed.
    pub failure: Option<(usize, KafkaError)>,
}

impl ClientContext for Context {}

impl ProducerContext for Context {
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult, line: usize) {
        let mut receipts = self.0.lock();
        receipts.deadlines.remove(&line);
        match result {
            Ok(message) => receipts.acknowledge(line, message.partition(), message.offset()),
            Err((error, _)) => receipts.fail(line, error.clone()),
        }
    }
}

impl Receipts {
    pub fn overdue_line(&self) -> Option<usize> {
        self.deadlines.first_key_value().filter(|(_, deadline)| **deadline <= Instant::now()).map(|(line, _)| *line)
    }

    pub fn give_up_if_overdue(&mut self) {
        if let Some(line) = self.overdue_line() {
            self.has_given_up = true;
            self.fail(line, KafkaError::MessageProduction(RDKafkaErrorCode::MessageTimedOut));
        }
    }

    fn fail(&mut self, line: usize, error: KafkaError) {
        let rank = |line, error: &KafkaError| (follows_from_another(error), line);
        if self.failure.as_ref().is_none_or(|(first, cause)| rank(line, &error) < rank(*first, cause)) {
            self.failure = Some((line, error));
        }
    }

    fn acknowledge(&mut self, line: usize, partition: i32, offset: i64) {
        self.acknowledged += 1;
        self.latest = (partition, offset);
        if self.looks_for_duplicates {
            self.unread.entry(partition).or_default().insert(offset, line);
            self.unread_count += 1;
        }
    }

    /// A duplicate is acknowledged like any record, and shows only by the gap that it leaves.
    pub fn look_for_duplicates(&mut self, client: &mut Client, topic: &str, tell: &mut impl FnMut(&str)) {
        client.renew_patience();
        self.unread_count = 0;
        let mut dropped = Vec::new();
        for (partition, lines) in mem::take(&mut self.unread) {
            match gaps_among(client, &TopicPartition::new(topic, partition), lines.keys().copied().collect()) {
                Ok(gaps) => dropped.extend(gaps.iter().map(|offset| lines[offset])),
                Err(error) => {
                    tell(&format!("note: cannot tell which records were duplicates: {error}"));
                    (self.looks_for_duplicates, self.is_uncertain) = (false, true);
                    break;
                }
            }
        }
        dropped.sort_unstable();
        for line in dropped.iter().take(MAX_DUPLICATES_TOLD.saturating_sub(self.duplicates)) {
            tell(&format!("Line {line} is a duplicate: the topic already has a record with its key and message id."));
        }
        self.duplicates += dropped.len();
    }

    pub fn summary(&self, topic: &str, is_transaction: bool) -> String {
        let (stored, (partition, offset)) = (self.acknowledged - self.duplicates, self.latest);
        let records = count(stored, "record");
        let verb = if is_transaction { "Committed" } else { "Stored" };
        match self.duplicates {
            _ if self.is_uncertain => format!("{topic} acknowledged {}.", count(self.acknowledged, "record")),
            0 if stored == 1 => format!("{verb} 1 record in {topic}, at offset {offset} of partition {partition}."),
            0 => format!("{verb} {records} in {topic}."),
            duplicates => format!("{verb} {records} in {topic}, and dropped {}.", count(duplicates, "duplicate")),
        }
    }
}

fn follows_from_another(error: &KafkaError) -> bool {
    use RDKafkaErrorCode::*;
    matches!(error.rdkafka_error_code(), Some(InvalidDifferentRecord | PurgeQueue | PurgeInflight | Fatal))
}

/// With the cure, where librdkafka's words have none.
pub fn explain(error: &KafkaError, max_bytes: usize) -> String {
    use RDKafkaErrorCode::*;
    let words = match error.rdkafka_error_code() {
        Some(MessageSizeTooLarge) => return super::too_large(max_bytes),
        Some(InvalidRecord) => {
            "the broker refused its batch. A compacted topic needs keys. One that deduplicates needs a single id \
             of 1 to 1024 bytes, and no --partition that the key does not belong in"
        }
        Some(MessageTimedOut) => {
            "no acknowledgement came, though it may be stored, and later lines too. See `semel cluster status`"
        }
        Some(TopicAuthorizationFailed | ClusterAuthorizationFailed | TransactionalIdAuthorizationFailed) => FORBIDDEN,
        Some(Fenced | ProducerFenced | InvalidProducerEpoch) => {
            "it timed out, was aborted, or another producer took its id"
        }
        _ => return error.to_string(),
    };
    words.into()
}
