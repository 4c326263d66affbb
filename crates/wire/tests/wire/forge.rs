//! Makes batches that no honest producer would send, with checksums that are right.

use std::ops::ControlFlow;

use bytes::Bytes;
use semel_wire::batch::{
    BatchBuilder, BatchError, BatchHeader, Codec, HEADER_BYTES, Limits, ValidBatch, for_each_record, validate,
};

pub const LIMITS: Limits = Limits {
    max_batch_bytes: usize::MAX,
    segment_bytes: usize::MAX,
    require_keys: false,
    allow_zstd: true,
    timestamps: None,
};

pub fn check(batch: Bytes) -> Result<ValidBatch, BatchError> {
    validate(Some(batch), &LIMITS)
}

/// Three records, at the times 100, 300 and 200.
pub fn honest(codec: Codec) -> Bytes {
    let mut builder = BatchBuilder::new().codec(codec);
    builder.push(100, Some(b"a"), Some(b"first"), &[(b"id", Some(b"1")), (b"none", None)]);
    builder.push(300, Some(b""), None, &[]);
    builder.push(200, None, Some(&[b'x'; 200]), &[]).finish()
}

pub fn join(header: &BatchHeader, body: &[u8]) -> Bytes {
    [&header.to_bytes(), body].concat().into()
}

/// Changes a batch, then makes its length and checksum agree.
pub fn edit(batch: &[u8], change: impl FnOnce(&mut BatchHeader, &mut Vec<u8>)) -> Bytes {
    let mut header = BatchHeader::parse(batch).unwrap();
    let mut body = batch[HEADER_BYTES..].to_vec();
    change(&mut header, &mut body);
    header.length = (HEADER_BYTES - 12 + body.len()) as i32;
    header.crc = crc_fast::crc32_iscsi(&join(&header, &body)[21..]);
    join(&header, &body)
}

/// A batch whose header claims that `body` is `count` records in `codec`.
pub fn around(codec: Codec, count: i32, body: &[u8]) -> Bytes {
    edit(&honest(codec), |header, old| {
        (header.record_count, header.last_offset_delta) = (count, count - 1);
        *old = body.to_vec();
    })
}

/// The offset and timestamp of each record.
pub fn positions(batch: &[u8]) -> Result<Vec<(i64, i64)>, BatchError> {
    let mut found = Vec::new();
    for_each_record(batch, |record| {
        found.push((record.offset, record.timestamp));
        ControlFlow::Continue(())
    })?;
    Ok(found)
}
