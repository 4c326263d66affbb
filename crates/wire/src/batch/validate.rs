//! Decides whether a producer's batch may be stored.

use std::ops::{ControlFlow, RangeInclusive};

use bytes::{Buf, Bytes};

use super::inflate::Inflater;
use super::record::{self, Slice, Source};
use super::{BatchError, BatchHeader, Codec, HEADER_BYTES, NO_TIMESTAMP, Record, checksum, read};

/// The attributes that are a producer's to set. The others are cleared.
const PRODUCER_ATTRIBUTES: i16 = BatchHeader::CODEC_MASK | BatchHeader::TRANSACTIONAL;
/// Taken from the request's budget for each record that a refusal names, or a small request could draw a huge response.
const COST_OF_UNFIT_RECORD: usize = 4096;

/// What the topic and the request's version allow.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Limits {
    pub max_batch_bytes: usize,
    pub segment_bytes: usize,
    pub require_keys: bool,
    pub allow_zstd: bool,
    /// `None` on topics that use the log append time. A record with no timestamp always passes.
    pub timestamps: Option<RangeInclusive<i64>>,
}

/// A batch fit to store, but for its base offset and leader epoch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ValidBatch {
    /// Its checksum is right for this header and `body`.
    pub header: BatchHeader,
    /// The bytes after the header, as the producer sent them unless they were rewritten.
    pub body: Bytes,
}

impl ValidBatch {
    /// For a batch that this crate has built.
    pub fn of_built(batch: Bytes) -> Self {
        Self {
            header: BatchHeader::parse(&batch).expect("a built batch has a header"),
            body: batch.slice(HEADER_BYTES..),
        }
    }

    /// The header to store in front of `body`.
    pub fn stamp(&self, base_offset: i64, leader_epoch: i32, log_append_time: Option<i64>) -> BatchHeader {
        // The checksum covers neither of these.
        let mut header = BatchHeader { base_offset, leader_epoch, ..self.header };
        if let Some(now) = log_append_time {
            header.attributes |= BatchHeader::LOG_APPEND_TIME;
            header.max_timestamp = now;
            header.crc = checksum::mend(&self.header, &header);
        }
        header
    }

    /// Like [`for_each_record`](super::for_each_record), without joining header and body.
    pub fn for_each_record(&self, visit: impl FnMut(Record<'_>) -> ControlFlow<()>) -> Result<(), BatchError> {
        read::visit_records(&self.header, &self.body, visit)
    }
}

/// Checks the records field of one partition in a Produce request.
pub fn validate(records: Option<Bytes>, limits: &Limits) -> Result<ValidBatch, BatchError> {
    validate_within(records, limits, &mut { usize::MAX })
}

/// Like [`validate`], and takes what it decompresses from a budget for the whole request.
pub fn validate_within(
    records: Option<Bytes>,
    limits: &Limits,
    budget_bytes: &mut usize,
) -> Result<ValidBatch, BatchError> {
    let mut bytes = records.filter(|bytes| !bytes.is_empty()).ok_or(BatchError::Missing)?;
    let sent = read::parse_exactly_one(&bytes)?;
    check_size(bytes.len(), limits)?;
    // Before any field is judged: damage in transit deserves the error that clients retry.
    checksum::verify(&sent, &bytes)?;
    check_header(&sent, limits)?;

    bytes.advance(HEADER_BYTES);
    let (mut unfit, most) = (Vec::new(), budget_bytes.div_ceil(COST_OF_UNFIT_RECORD));
    let mut note = |fault| {
        unfit.push(fault);
        if unfit.len() < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let checked = match Inflater::new(sent.codec()?, &bytes)? {
        None => check_records(Slice::new(&bytes), &sent, limits, &mut note),
        Some(inflater) => check_records(inflater.within(budget_bytes), &sent, limits, &mut note),
    };
    *budget_bytes = budget_bytes.saturating_sub(unfit.len() * COST_OF_UNFIT_RECORD);
    let max_timestamp = match (checked?, unfit.len()) {
        (max_timestamp, 0) => max_timestamp,
        (_, 1) => return Err(unfit.remove(0)),
        _ => return Err(BatchError::Several(unfit)),
    };

    let attributes = sent.attributes & PRODUCER_ATTRIBUTES;
    let mut header = BatchHeader { attributes, max_timestamp, ..sent };
    if header != sent {
        header.crc = checksum::mend(&sent, &header);
    }
    Ok(ValidBatch { header, body: bytes })
}

pub(super) fn check_size(bytes: usize, limits: &Limits) -> Result<(), BatchError> {
    if bytes > limits.max_batch_bytes {
        return Err(BatchError::TooLarge { bytes, limit: limits.max_batch_bytes });
    }
    if bytes > limits.segment_bytes {
        return Err(BatchError::LargerThanSegment { bytes, limit: limits.segment_bytes });
    }
    Ok(())
}

fn check_header(header: &BatchHeader, limits: &Limits) -> Result<(), BatchError> {
    let &BatchHeader { record_count: count, last_offset_delta, .. } = header;
    let has_producer = header.producer_id >= 0;
    if header.codec()? == Codec::Zstd && !limits.allow_zstd {
        return Err(BatchError::ZstdNotAllowed);
    }
    if header.base_offset != 0 {
        return Err(BatchError::BaseOffsetNotZero(header.base_offset));
    }
    if count < 1 || count - 1 != last_offset_delta {
        return Err(BatchError::BadCount { count, last_offset_delta });
    }
    if header.is_control() {
        return Err(BatchError::ControlBatch);
    }
    if has_producer && header.base_sequence < 0 {
        return Err(BatchError::NegativeSequence(header.base_sequence));
    }
    if header.is_transactional() && !has_producer {
        return Err(BatchError::TransactionWithoutProducer);
    }
    Ok(())
}

/// Returns the largest timestamp. Well-formed records that the topic does not take go to `note_unfit`.
fn check_records(
    mut source: impl Source,
    header: &BatchHeader,
    limits: &Limits,
    mut note_unfit: impl FnMut(BatchError) -> ControlFlow<()>,
) -> Result<i64, BatchError> {
    let (earliest, latest) = limits.timestamps.clone().unwrap_or(i64::MIN..=i64::MAX).into_inner();
    let mut max_timestamp = NO_TIMESTAMP;
    for index in 0..header.record_count {
        let length = record::next_length(&mut source, index)?;
        let record = record::parse(&mut source, length).map_err(|fault| fault.at(index))?;
        if record.offset_delta != index {
            let (delta, compressed) = (record.offset_delta, header.is_compressed());
            return Err(BatchError::WrongOffsetDelta { index, delta, compressed });
        }
        // Wraps, because that is the time a consumer would compute.
        let timestamp = header.base_timestamp.wrapping_add(record.timestamp_delta);
        let flow = if limits.require_keys && record.key.is_none() {
            note_unfit(BatchError::MissingKey { index })
        } else if timestamp != NO_TIMESTAMP && !(earliest..=latest).contains(&timestamp) {
            note_unfit(BatchError::TimestampOutOfRange { index, timestamp, earliest, latest })
        } else {
            ControlFlow::Continue(())
        };
        if flow.is_break() {
            return Ok(max_timestamp);
        }
        max_timestamp = max_timestamp.max(timestamp);
    }
    record::expect_end(&mut source)?;
    Ok(max_timestamp)
}
