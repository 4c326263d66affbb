//! The ids in a batch, as digests, and the records that could not be deduplicated safely.

use std::ops::ControlFlow;

use bytes::{Buf, BufMut, Bytes};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use wire::{
    ErrorCode,
    batch::{Record, ValidBatch},
};

use super::{MAX_ID_BYTES, Policy};
use crate::Refusal;

/// Each takes memory and journal, however well its record was compressed.
pub const MAX_IDS_PER_REQUEST: usize = 500_000;
const PACKED_BYTES: usize = 20;

/// Each id's digest, with the position of its record in the batch.
///
/// The digest is 128 bits of SHA-256 over key and id, so that no producer can make one match another's.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MessageIds(Bytes);

impl MessageIds {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (u128, i32)> {
        self.0.as_chunks::<PACKED_BYTES>().0.iter().map(|packed| {
            let mut packed = &packed[..];
            (packed.get_u128_le(), packed.get_i32_le())
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What they add to an entry.
    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    /// `positions` rise.
    pub(crate) fn without(&self, positions: &[i32]) -> Self {
        if positions.is_empty() {
            return self.clone();
        }
        let mut packed = Vec::new();
        for (digest, position) in self.iter().filter(|(_, position)| positions.binary_search(position).is_err()) {
            pack(&mut packed, digest, position);
        }
        Self(packed.into())
    }
}

fn pack(packed: &mut Vec<u8>, digest: u128, position: i32) {
    packed.put_u128_le(digest);
    packed.put_i32_le(position);
}

fn digest(key: Option<&[u8]>, id: &[u8]) -> u128 {
    let key_bytes = key.map_or(u32::MAX, |key| key.len() as u32);
    let hasher = Sha256::new().chain_update(key_bytes.to_le_bytes()).chain_update(key.unwrap_or_default());
    (&hasher.chain_update(id).finalize()[..]).get_u128_le()
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum IdError {
    #[error("its message id is empty, and would match every other empty one. Give it an id, or none at all")]
    Empty,
    #[error("its message id has {0} bytes, and the limit is {MAX_ID_BYTES}. Send a hash of it instead")]
    TooLong(usize),
    #[error("it has two different message ids. Send the header once")]
    Ambiguous,
    #[error(
        "it has a message id and no key, so a resend could reach another partition. Give it a key, \
         or set dedup.partitioner=any if the producer chooses partitions itself"
    )]
    NoKey,
    #[error(
        "dedup.partitioner={partitioner} puts its key in partition {expected}, so a resend could miss it here. \
         Set dedup.partitioner to what the client uses (murmur2 for Java, crc32 for librdkafka, fnv1a for sarama, \
         any if the producer chooses partitions itself), or change the client's partitioner"
    )]
    Misplaced { partitioner: &'static str, expected: u32 },
    #[error("the request has more than {MAX_IDS_PER_REQUEST} message ids. Send smaller batches")]
    TooMany,
}

/// A record that a topic with deduplication refuses, and with it the batch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unsafe {
    pub position: i32,
    pub cause: IdError,
}

impl Unsafe {
    pub fn refusal(&self) -> Refusal {
        let code =
            if self.cause == IdError::TooMany { ErrorCode::MESSAGE_TOO_LARGE } else { ErrorCode::INVALID_RECORD };
        Refusal::new(code, format!("record {} cannot be deduplicated: {}", self.position, self.cause))
    }
}

/// A batch's ids, and the policy that they were found by.
#[derive(Debug, Clone)]
pub struct Identified {
    pub policy: Policy,
    pub ids: MessageIds,
}

impl Policy {
    /// For a batch that was sent to `partition` of `partitions`. Takes its ids from `allowance`.
    pub fn identify(
        self,
        batch: &ValidBatch,
        (partition, partitions): (u32, u32),
        allowance: &mut usize,
    ) -> Result<Identified, Unsafe> {
        let (mut packed, mut outcome) = (Vec::new(), Ok(()));
        let mut add = |record: &Record<'_>, position| {
            let Some(id) = self.source.id_of(record)? else { return Ok(()) };
            self.check_place(record.key, partition, partitions)?;
            if packed.is_empty() {
                packed.reserve((*allowance).min(batch.header.record_count as usize) * PACKED_BYTES);
            }
            *allowance = allowance.checked_sub(1).ok_or(IdError::TooMany)?;
            pack(&mut packed, digest(record.key, id), position);
            Ok(())
        };
        let visited = batch.for_each_record(|record| {
            let position = record.offset as i32;
            outcome = add(&record, position).map_err(|cause| Unsafe { position, cause });
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        visited.expect("the batch is valid");
        packed.shrink_to_fit();
        outcome.map(|()| Identified { policy: self, ids: MessageIds(packed.into()) })
    }

    fn check_place(&self, key: Option<&[u8]>, partition: u32, partitions: u32) -> Result<(), IdError> {
        let place = (partitions > 1).then(|| self.partitioner.place(key.unwrap_or_default(), partitions));
        match place.flatten() {
            Some(_) if key.is_none() => Err(IdError::NoKey),
            Some(expected) if expected != partition => {
                Err(IdError::Misplaced { partitioner: self.partitioner.name(), expected })
            }
            _ => Ok(()),
        }
    }
}
