//! Record batches, honest and forged.
//!
//! Records have text values. One of the form `k=v` has the key `k`, and `k=` is its tombstone.
//! What follows a `#` is also the message id.

use std::ops::ControlFlow;

use bytes::Bytes;
use wire::batch::{BatchBuilder, BatchHeader, HEADER_BYTES, for_each_record};

use super::now_ms;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Producer {
    pub id: i64,
    pub epoch: i16,
}

impl Producer {
    pub const NONE: Self = Self { id: -1, epoch: -1 };

    pub fn at_epoch(self, epoch: i16) -> Self {
        Self { epoch, ..self }
    }

    pub fn batch(self, sequence: i32, values: &[impl AsRef<str>]) -> Bytes {
        fill(BatchBuilder::new().producer(self.id, self.epoch, sequence), values)
    }

    pub fn transactional_batch(self, sequence: i32, values: &[impl AsRef<str>]) -> Bytes {
        fill(BatchBuilder::new().producer(self.id, self.epoch, sequence).transactional(true), values)
    }
}

pub fn batch(values: &[impl AsRef<str>]) -> Bytes {
    fill(BatchBuilder::new(), values)
}

/// One record for each time.
pub fn batch_at(timestamps: &[i64]) -> Bytes {
    let mut builder = BatchBuilder::new();
    for &timestamp in timestamps {
        builder.push(timestamp, None, Some(b"timed"), &[]);
    }
    builder.finish()
}

pub fn fill(mut builder: BatchBuilder, values: &[impl AsRef<str>]) -> Bytes {
    let now = now_ms();
    for value in values {
        let value = value.as_ref();
        let key = value.split_once('=').map(|(key, _)| key.as_bytes());
        let id = value.split_once('#').map(|(_, id)| (&b"Idempotency-Key"[..], Some(id.as_bytes())));
        builder.push(now, key, (!value.ends_with('=')).then_some(value.as_bytes()), id.as_slice());
    }
    builder.finish()
}

/// Changes a batch's header or records, and then makes its length and checksum right again.
pub fn forge(batch: &[u8], change: impl FnOnce(&mut BatchHeader, &mut Vec<u8>)) -> Bytes {
    const LENGTH_END: usize = 12;
    const CHECKSUM_END: usize = 21;
    let (mut header, mut records) = (BatchHeader::parse(batch).unwrap(), batch[HEADER_BYTES..].to_vec());
    change(&mut header, &mut records);
    header.length = (HEADER_BYTES - LENGTH_END + records.len()) as i32;
    header.crc = crc_fast::crc32_iscsi(&[&header.to_bytes()[CHECKSUM_END..], &records].concat());
    [&header.to_bytes()[..], &records].concat().into()
}

pub fn offsets_and_values(batch: &[u8]) -> Vec<(i64, String)> {
    let mut records = Vec::new();
    for_each_record(batch, |record| {
        records.push((record.offset, String::from_utf8_lossy(record.value.unwrap_or_default()).into_owned()));
        ControlFlow::Continue(())
    })
    .unwrap();
    records
}
