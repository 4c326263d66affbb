//! Reads stored batches, which compaction may have left with gaps or with no records.

use std::cmp::Ordering;
use std::ops::ControlFlow;

use bytes::Bytes;

use super::inflate::Inflater;
use super::record::{self, Fault, Slice, Source};
use super::{BatchError, BatchHeader, HEADER_BYTES, checksum};

#[derive(Debug, Clone)]
pub struct Record<'a> {
    pub offset: i64,
    /// The log append time, if the batch has one.
    pub timestamp: i64,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
    pub headers: Headers<'a>,
}

/// A key, which should be UTF-8 but which no broker checks, and a value.
pub type Header<'a> = (&'a [u8], Option<&'a [u8]>);

/// A record's headers, in order.
#[derive(Debug, Clone)]
pub struct Headers<'a>(Slice<'a>);

impl<'a> Iterator for Headers<'a> {
    type Item = Header<'a>;

    fn next(&mut self) -> Option<Header<'a>> {
        // They were checked with their record, so only running out of them can fail.
        self.0.header(usize::MAX).ok()
    }
}

/// Verifies the checksum of exactly one whole batch, then visits its records in order.
pub fn for_each_record(batch: &[u8], visit: impl FnMut(Record<'_>) -> ControlFlow<()>) -> Result<(), BatchError> {
    let header = parse_exactly_one(batch)?;
    checksum::verify(&header, batch)?;
    visit_records(&header, &batch[HEADER_BYTES..], visit)
}

/// Splits the records of a Fetch response into whole batches, stopping after any error.
///
/// A final batch that is cut short is dropped in silence, since Kafka cuts at the byte limit.
pub fn split_batches(mut records: Bytes) -> impl Iterator<Item = Result<Bytes, BatchError>> {
    std::iter::from_fn(move || match BatchHeader::parse(&records) {
        Ok(header) if header.total_bytes() <= records.len() => Some(Ok(records.split_to(header.total_bytes()))),
        Ok(_) | Err(BatchError::Truncated) => None,
        Err(error) => {
            records.clear();
            Some(Err(error))
        }
    })
}

pub(super) fn parse_exactly_one(batch: &[u8]) -> Result<BatchHeader, BatchError> {
    let header = BatchHeader::parse(batch)?;
    match header.total_bytes().cmp(&batch.len()) {
        Ordering::Equal => Ok(header),
        Ordering::Greater => Err(BatchError::Truncated),
        Ordering::Less => Err(BatchError::TrailingBytes),
    }
}

pub(super) fn visit_records(
    header: &BatchHeader,
    body: &[u8],
    mut visit: impl FnMut(Record<'_>) -> ControlFlow<()>,
) -> Result<(), BatchError> {
    // An emptied batch may keep its codec and have no stream at all.
    if header.record_count == 0 && body.is_empty() {
        return Ok(());
    }
    let mut inflater = Inflater::new(header.codec()?, body)?;
    let mut uncompressed = Slice::new(body);
    let mut gathered = Vec::new();
    for index in 0..header.record_count {
        let bytes = match &mut inflater {
            None => {
                let length = record::next_length(&mut uncompressed, index)?;
                uncompressed.span(length)
            }
            Some(inflater) => {
                let length = record::next_length(inflater, index)?;
                gathered.clear();
                inflater.pour(length, |piece| gathered.extend(piece)).map(|()| &gathered[..])
            }
        };
        let record = bytes.and_then(|bytes| resolve(header, bytes));
        if visit(record.map_err(|fault| fault.at(index))?).is_break() {
            return Ok(());
        }
    }
    match &mut inflater {
        None => record::expect_end(&mut uncompressed),
        Some(inflater) => record::expect_end(inflater),
    }
}

fn resolve<'a>(header: &BatchHeader, bytes: &'a [u8]) -> Result<Record<'a>, Fault> {
    let raw = record::parse(&mut Slice::new(bytes), bytes.len())?;
    Ok(Record {
        offset: header.base_offset.wrapping_add(raw.offset_delta.into()),
        timestamp: if header.has_log_append_time() {
            header.max_timestamp
        } else {
            header.base_timestamp.wrapping_add(raw.timestamp_delta)
        },
        key: raw.key,
        value: raw.value,
        headers: Headers(Slice::new(&bytes[raw.headers_from..])),
    })
}
