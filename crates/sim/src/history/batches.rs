//! The batches that were sent, and the one offset at which each has been seen.

use std::collections::BTreeMap;

use rules::{groups::Partition, transactions::ProducerIdentity};
use wire::batch::{BatchBuilder, BatchHeader, Record, ValidBatch};

use super::{History, Occupant, TransactionId};
use crate::invariant::{Checked, require};

/// Rises with each batch sent.
pub type BatchId = usize;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SentRecord {
    pub key: u8,
    pub is_tombstone: bool,
    /// Its message id. A tombstone has none.
    pub id: Option<u32>,
}

#[derive(Debug, Clone)]
pub struct SentBatch {
    pub partition: Partition,
    pub producer: ProducerIdentity,
    pub sequence: i32,
    pub transaction: Option<TransactionId>,
    pub timestamp: i64,
    pub records: Vec<SentRecord>,
    pub value_words: usize,
    pub base_offset: Option<i64>,
    /// When each record was first known to be stored, by its index.
    pub seen_ms: BTreeMap<usize, i64>,
}

impl SentBatch {
    fn value(&self, id: BatchId, index: usize) -> Option<Vec<u8>> {
        let word = [(id as u32).to_be_bytes(), (index as u32).to_be_bytes()].concat();
        (!self.records[index].is_tombstone).then(|| word.repeat(self.value_words))
    }
}

impl History {
    pub fn add_batch(&mut self, batch: SentBatch) -> (BatchId, ValidBatch) {
        let id = self.batches.len();
        let ProducerIdentity { id: producer_id, epoch } = batch.producer;
        let mut builder =
            BatchBuilder::new().producer(producer_id, epoch, batch.sequence).transactional(batch.transaction.is_some());
        for (index, record) in batch.records.iter().enumerate() {
            let (value, label) = (batch.value(id, index), id.to_be_bytes());
            let message_id = record.id.unwrap_or_default().to_be_bytes();
            let headers = [(&b"batch"[..], Some(&label[..])), (b"Idempotency-Key", Some(&message_id))];
            let headers = &headers[..1 + usize::from(record.id.is_some())];
            builder.push(batch.timestamp, Some(&[record.key]), value.as_deref(), headers);
        }
        self.batches.push(batch);
        (id, ValidBatch::of_built(builder.finish()))
    }

    pub fn batch(&self, id: BatchId) -> &SentBatch {
        &self.batches[id]
    }

    pub fn transaction_at(&self, partition: Partition, base_offset: i64) -> Option<TransactionId> {
        let (_, id) = self.placed_batches(partition).rfind(|(offset, _)| *offset == base_offset)?;
        self.batches[id].transaction
    }

    /// Which batch a record that was read belongs to.
    pub(super) fn recognize(&self, partition: Partition, header: &BatchHeader, record: &Record) -> Checked<BatchId> {
        let label = record.headers.clone().next().and_then(|(_, label)| label?.try_into().ok());
        let id = label.map_or(BatchId::MAX, BatchId::from_be_bytes);
        let index = (record.offset - header.base_offset) as usize;
        let is_as_sent = self.batches.get(id).is_some_and(|sent| {
            (sent.partition, sent.producer.id, sent.timestamp) == (partition, header.producer_id, record.timestamp)
                && sent.transaction.is_some() == header.is_transactional()
                && sent.records.get(index).is_some_and(|sent| record.key == Some(&[sent.key]))
                && record.value == sent.value(id, index).as_deref()
        });
        require!(RecordsUnchanged, is_as_sent, "nobody sent the record at {} of {partition:?}", record.offset);
        Ok(id)
    }

    /// An acknowledgement or a read has shown where a batch lies.
    pub fn batch_seen(&mut self, id: BatchId, offset: i64) -> Checked {
        let batch = &mut self.batches[id];
        let first_seen = *batch.base_offset.get_or_insert(offset);
        require!(StoredOnce, first_seen == offset, "batch {id} is at {first_seen} and at {offset}: {batch:?}");
        let (partition, end) = (batch.partition, offset + batch.records.len() as i64);
        self.place(partition, offset, end, Occupant::Batch(id))
    }

    pub(super) fn place(&mut self, partition: Partition, offset: i64, end: i64, occupant: Occupant) -> Checked {
        let log = self.logs.get_mut(&partition).expect("clients use only known topics");
        let earlier = *log.placed.entry(offset).or_insert(occupant);
        require!(
            NothingLost,
            earlier == occupant,
            "{occupant:?} has replaced {earlier:?} at {offset} of {partition:?}"
        );
        log.extent.end = log.extent.end.max(end);
        Ok(())
    }

    pub(super) fn placed_batches(&self, partition: Partition) -> impl DoubleEndedIterator<Item = (i64, BatchId)> {
        self.logs[&partition].placed.iter().filter_map(|(offset, occupant)| match occupant {
            Occupant::Batch(id) => Some((*offset, *id)),
            Occupant::Marker { .. } => None,
        })
    }

    pub fn check_order(&self, partition: Partition) -> Checked {
        let mut latest = BTreeMap::new();
        for (offset, id) in self.placed_batches(partition) {
            let SentBatch { producer, sequence, .. } = self.batches[id];
            let earlier = latest.insert(producer.id, (producer.epoch, sequence));
            let is_in_order = earlier < Some((producer.epoch, sequence));
            require!(StoredInOrder, is_in_order, "batch {id} at {offset} of {partition:?} follows {earlier:?}");
        }
        Ok(())
    }
}
