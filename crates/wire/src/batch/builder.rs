//! Writes batches: a producer's, the markers that end transactions, and placeholders.

use bytes::Bytes;

use super::header::UNCOUNTED_BYTES;
use super::{BatchError, BatchHeader, Codec, HEADER_BYTES, Header, NO_TIMESTAMP, ValidBatch, checksum};

/// Builds a batch as a producer would send it.
#[derive(Debug, Clone)]
pub struct BatchBuilder {
    codec: Codec,
    header: BatchHeader,
    records: Vec<u8>,
    /// Where each record is put together, since its length comes first.
    scratch: Vec<u8>,
}

impl Default for BatchBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl BatchBuilder {
    /// Uncompressed, and from a producer with no id.
    pub fn new() -> Self {
        let header = BatchHeader {
            base_offset: 0,
            length: 0,
            leader_epoch: -1,
            crc: 0,
            attributes: 0,
            last_offset_delta: -1,
            base_timestamp: NO_TIMESTAMP,
            max_timestamp: NO_TIMESTAMP,
            producer_id: -1,
            producer_epoch: -1,
            base_sequence: -1,
            record_count: 0,
        };
        Self { codec: Codec::None, header, records: Vec::new(), scratch: Vec::new() }
    }

    /// A stored batch's header, to be given records again with `push_at`.
    pub(super) fn emptied(stored: BatchHeader) -> Result<Self, BatchError> {
        let header = BatchHeader { max_timestamp: NO_TIMESTAMP, record_count: 0, ..stored };
        Ok(Self { codec: stored.codec()?, header, records: Vec::new(), scratch: Vec::new() })
    }

    pub fn codec(mut self, codec: Codec) -> Self {
        self.codec = codec;
        self
    }

    pub fn producer(mut self, id: i64, epoch: i16, base_sequence: i32) -> Self {
        self.header.producer_id = id;
        self.header.producer_epoch = epoch;
        self.header.base_sequence = base_sequence;
        self
    }

    pub fn transactional(mut self, transactional: bool) -> Self {
        self.header.attributes = if transactional { BatchHeader::TRANSACTIONAL } else { 0 };
        self
    }

    pub fn push(
        &mut self,
        timestamp: i64,
        key: Option<&[u8]>,
        value: Option<&[u8]>,
        headers: &[Header<'_>],
    ) -> &mut Self {
        if self.header.record_count == 0 {
            self.header.base_timestamp = timestamp;
        }
        self.header.last_offset_delta += 1;
        self.push_at(self.header.last_offset_delta, timestamp, key, value, headers.iter().copied());
        self
    }

    pub(super) fn push_at<'a>(
        &mut self,
        offset_delta: i32,
        timestamp: i64,
        key: Option<&[u8]>,
        value: Option<&[u8]>,
        headers: impl Iterator<Item = Header<'a>> + Clone,
    ) {
        let header = &mut self.header;
        header.max_timestamp = header.max_timestamp.max(timestamp);
        header.record_count += 1;

        let unused_attributes = 0;
        let record = &mut self.scratch;
        record.clear();
        record.push(unused_attributes);
        put_zigzag(record, timestamp.wrapping_sub(header.base_timestamp));
        put_zigzag(record, offset_delta.into());
        put_span(record, key);
        put_span(record, value);
        put_zigzag(record, headers.clone().count() as i64);
        for (key, value) in headers {
            put_span(record, Some(key));
            put_span(record, value);
        }
        put_span(&mut self.records, Some(record.as_slice()));
    }

    pub(super) fn record_bytes(&self) -> usize {
        self.records.len()
    }

    pub fn finish(&self) -> Bytes {
        self.assemble().1
    }

    fn assemble(&self) -> (BatchHeader, Bytes) {
        let mut batch = vec![0; HEADER_BYTES];
        self.codec.compress(&self.records, &mut batch).expect("compressing to memory succeeds");
        let mut header = BatchHeader {
            length: i32::try_from(batch.len() - UNCOUNTED_BYTES).expect("a batch is under 2 GiB"),
            attributes: self.header.attributes | self.codec as i16,
            ..self.header
        };
        batch[..HEADER_BYTES].copy_from_slice(&header.to_bytes());
        header.crc = checksum::compute(&batch);
        batch[..HEADER_BYTES].copy_from_slice(&header.to_bytes());
        (header, batch.into())
    }
}

/// The control batch that commits or aborts a producer's transaction in one partition.
pub fn marker(
    producer_id: i64,
    producer_epoch: i16,
    commit: bool,
    coordinator_epoch: i32,
    timestamp: i64,
) -> ValidBatch {
    let builder = BatchBuilder::new().producer(producer_id, producer_epoch, -1).transactional(true);
    let (header, batch) = control(builder, commit, coordinator_epoch, timestamp);
    ValidBatch { header, body: batch.slice(HEADER_BYTES..) }
}

/// Takes the last offset of a batch that lost all its records, so that readers get past it.
///
/// It is a commit marker of no producer and no transaction, which every client steps over.
/// A batch without records would do for some, but stalls kafkajs and librdkafka.
pub fn placeholder(removed: &BatchHeader) -> Bytes {
    let mut builder = BatchBuilder::new();
    builder.header.base_offset = removed.end_offset() - 1;
    builder.header.leader_epoch = removed.leader_epoch;
    control(builder, true, 0, NO_TIMESTAMP).1
}

fn control(mut builder: BatchBuilder, commit: bool, coordinator_epoch: i32, timestamp: i64) -> (BatchHeader, Bytes) {
    // Key and value each start with a 16-bit version, which is 0.
    let key = [0, 0, 0, u8::from(commit)];
    let mut value = [0; 6];
    value[2..].copy_from_slice(&coordinator_epoch.to_be_bytes());

    builder.header.attributes |= BatchHeader::CONTROL;
    builder.push(timestamp, Some(&key), Some(&value), &[]).assemble()
}

fn put_zigzag(out: &mut Vec<u8>, value: i64) {
    let mut rest = ((value << 1) ^ (value >> 63)) as u64;
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

fn put_span(out: &mut Vec<u8>, bytes: Option<&[u8]>) {
    put_zigzag(out, bytes.map_or(-1, |bytes| bytes.len() as i64));
    out.extend_from_slice(bytes.unwrap_or_default());
}
