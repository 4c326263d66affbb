//! Why a batch is refused, and what Kafka answers in each case.

use super::{Codec, MAX_DECOMPRESSED_BYTES};
use crate::ErrorCode;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BatchError {
    #[error("the request has no record batch for this partition")]
    Missing,
    #[error("the batch is longer than the bytes sent")]
    Truncated,
    #[error("bytes follow the batch; send exactly one batch for each partition")]
    TrailingBytes,
    #[error("a length of {0} bytes is too small for a batch")]
    LengthTooSmall(i32),
    #[error("message format {0} is not supported; use a client for Kafka 0.11 or later")]
    OldFormat(i8),
    #[error("there is no message format {0}")]
    UnknownFormat(i8),
    #[error("the batch declares the checksum {declared:#010x}, but its bytes give {actual:#010x}")]
    WrongChecksum { declared: u32, actual: u32 },
    #[error("the batch has {bytes} bytes, and max.message.bytes is {limit}")]
    TooLarge { bytes: usize, limit: usize },
    #[error("the batch has {bytes} bytes, and segment.bytes is {limit}")]
    LargerThanSegment { bytes: usize, limit: usize },
    #[error("the batch's base offset is {0}, and a producer must send 0")]
    BaseOffsetNotZero(i64),
    #[error("the batch declares {count} records and a last offset delta of {last_offset_delta}")]
    BadCount { count: i32, last_offset_delta: i32 },
    #[error("only the broker writes control batches")]
    ControlBatch,
    #[error("the batch has a producer id and the negative sequence {0}")]
    NegativeSequence(i32),
    #[error("the batch is transactional and has no producer id")]
    TransactionWithoutProducer,
    #[error("there is no compression codec {0}")]
    UnknownCodec(i16),
    #[error("zstd needs version 7 or later of Produce")]
    ZstdNotAllowed,
    #[error("the records are not exactly one valid {0} stream")]
    Undecodable(Codec),
    #[error("the records decompress to over {MAX_DECOMPRESSED_BYTES} bytes; send smaller batches")]
    DecompressesTooLarge,
    #[error("the request's batches together decompress to too much. Send fewer in one request")]
    RequestDecompressesTooLarge,
    #[error("the batch holds fewer records than it declares")]
    TooFewRecords,
    #[error("bytes follow the last record that the batch declares")]
    TooManyRecords,
    #[error("record {index} is malformed: {cause}")]
    MalformedRecord { index: i32, cause: &'static str },
    #[error("record {index} has a varint that is too long for its type")]
    EndlessVarint { index: i32 },
    #[error("record {index} has the offset delta {delta}, and they must run 0, 1, 2, ...")]
    WrongOffsetDelta { index: i32, delta: i32, compressed: bool },
    #[error("record {index} has no key, and a compacted topic needs one")]
    MissingKey { index: i32 },
    #[error(
        "record {index} has the timestamp {timestamp}, outside {earliest} to {latest}; check the \
         producer's clock, message.timestamp.before.max.ms and message.timestamp.after.max.ms"
    )]
    TimestampOutOfRange { index: i32, timestamp: i64, earliest: i64, latest: i64 },
    /// Records that the topic does not take, in order. Clients fail each with its own cause.
    #[error("{}; and {} more records are unfit", .0[0], .0.len() - 1)]
    Several(Vec<BatchError>),
}

impl BatchError {
    pub fn code(&self) -> ErrorCode {
        match self {
            Self::Missing
            | Self::Truncated
            | Self::TrailingBytes
            | Self::OldFormat(_)
            | Self::BaseOffsetNotZero(_)
            | Self::BadCount { .. }
            | Self::ControlBatch
            | Self::NegativeSequence(_)
            | Self::TransactionWithoutProducer
            | Self::TooFewRecords
            | Self::TooManyRecords
            | Self::MalformedRecord { .. }
            | Self::WrongOffsetDelta { compressed: false, .. }
            | Self::MissingKey { .. } => ErrorCode::INVALID_RECORD,
            Self::LengthTooSmall(_) | Self::UnknownFormat(_) | Self::WrongChecksum { .. } => ErrorCode::CORRUPT_MESSAGE,
            Self::TooLarge { .. } | Self::DecompressesTooLarge | Self::RequestDecompressesTooLarge => {
                ErrorCode::MESSAGE_TOO_LARGE
            }
            Self::LargerThanSegment { .. } => ErrorCode::RECORD_LIST_TOO_LARGE,
            Self::ZstdNotAllowed => ErrorCode::UNSUPPORTED_COMPRESSION_TYPE,
            Self::UnknownCodec(_)
            | Self::Undecodable(_)
            | Self::EndlessVarint { .. }
            | Self::WrongOffsetDelta { compressed: true, .. } => ErrorCode::UNKNOWN_SERVER_ERROR,
            Self::TimestampOutOfRange { .. } => ErrorCode::INVALID_TIMESTAMP,
            Self::Several(faults) if faults.iter().any(|it| it.code() == ErrorCode::INVALID_TIMESTAMP) => {
                ErrorCode::INVALID_TIMESTAMP
            }
            Self::Several(_) => ErrorCode::INVALID_RECORD,
        }
    }

    /// Each record at fault, by its place in the batch.
    pub fn by_record(&self) -> impl Iterator<Item = (i32, &Self)> {
        let faults = if let Self::Several(faults) = self { faults } else { std::slice::from_ref(self) };
        faults.iter().filter_map(|fault| Some((fault.record_index()?, fault)))
    }

    /// The place in the batch of the first record at fault, if one is.
    pub fn record_index(&self) -> Option<i32> {
        match self {
            Self::MalformedRecord { index, .. }
            | Self::EndlessVarint { index }
            | Self::WrongOffsetDelta { index, .. }
            | Self::MissingKey { index }
            | Self::TimestampOutOfRange { index, .. } => Some(*index),
            Self::Several(faults) => faults[0].record_index(),
            _ => None,
        }
    }
}
