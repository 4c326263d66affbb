//! Makes a batch again with only some of its records, or in another codec.

use std::ops::ControlFlow;

use bytes::Bytes;

use super::{
    BatchBuilder, BatchError, BatchHeader, Codec, Limits, MAX_DECOMPRESSED_BYTES, Record, ValidBatch, for_each_record,
    validate::check_size,
};

/// The batch with the records that `keep` accepts, at their offsets and with their times.
///
/// Its range of offsets, producer, sequence, leader epoch, codec and flags stay as they are.
/// A `delete_horizon` takes the place of the base timestamp.
pub fn retain_records(
    batch: &[u8],
    delete_horizon: Option<i64>,
    mut keep: impl FnMut(&Record<'_>) -> bool,
) -> Result<Bytes, BatchError> {
    let mut header = BatchHeader::parse(batch)?;
    if let Some(horizon) = delete_horizon {
        header.attributes |= BatchHeader::DELETE_HORIZON;
        header.base_timestamp = horizon;
    }
    let mut builder = BatchBuilder::emptied(header)?;
    for_each_record(batch, |record| {
        if keep(&record) {
            let offset_delta = (record.offset - header.base_offset) as i32;
            builder.push_at(offset_delta, record.timestamp, record.key, record.value, record.headers);
        }
        ControlFlow::Continue(())
    })?;
    // Times that count from a horizon take more bytes.
    if header.is_compressed() && builder.record_bytes() > MAX_DECOMPRESSED_BYTES {
        return Err(BatchError::DecompressesTooLarge);
    }
    Ok(builder.finish())
}

/// What a byte of growth takes from a request's budget. It stays in memory, which a decompressed byte does not.
const COST_OF_GROWTH: usize = 16;

impl ValidBatch {
    /// The same records in the topic's codec. As in Kafka, the limits on size hold for the result too.
    pub fn in_codec(self, codec: Codec, limits: &Limits, budget_bytes: &mut usize) -> Result<Self, BatchError> {
        if self.header.codec()? == codec {
            return Ok(self);
        }
        let header = BatchHeader { attributes: self.header.attributes & !BatchHeader::CODEC_MASK, ..self.header };
        let mut builder = BatchBuilder::emptied(header)?.codec(codec);
        self.for_each_record(|record| {
            builder.push_at(record.offset as i32, record.timestamp, record.key, record.value, record.headers);
            ControlFlow::Continue(())
        })?;
        let batch = builder.finish();
        check_size(batch.len(), limits)?;
        let cost = batch.len().saturating_sub(self.header.total_bytes()) * COST_OF_GROWTH;
        *budget_bytes = budget_bytes.checked_sub(cost).ok_or(BatchError::RequestDecompressesTooLarge)?;
        Ok(Self::of_built(batch))
    }

    /// Leaves gaps where the records at `positions` were. They rise, and leave at least one record.
    pub fn without(&self, positions: &[i32]) -> Self {
        let mut builder = BatchBuilder::emptied(self.header).expect("a valid batch has a codec");
        let visited = self.for_each_record(|record| {
            let offset_delta = (record.offset - self.header.base_offset) as i32;
            if positions.binary_search(&offset_delta).is_err() {
                builder.push_at(offset_delta, record.timestamp, record.key, record.value, record.headers);
            }
            ControlFlow::Continue(())
        });
        visited.expect("the batch was validated");
        Self::of_built(builder.finish())
    }
}
