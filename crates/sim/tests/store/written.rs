//! What the tests have given the store, and how much of it the store has vouched for.

use bytes::Bytes;
use fastrand::Rng;
use store::{Frame, GroupId, Kind, Payload};
use wire::batch::{BatchBuilder, BatchHeader, HEADER_BYTES};

pub const GROUPS: usize = 3;

/// What an entry does to its log.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fact {
    Append,
    StartSegment,
    /// Drops the segments below the one that this entry starts.
    StartOver,
}

impl Fact {
    pub fn of(payload: &Payload) -> Self {
        [Self::Append, Self::StartSegment, Self::StartOver][usize::from(payload.fact().unwrap()[0])]
    }
}

/// One group's entries. Each holds one record, at the offset that is its index.
#[derive(Clone, Default)]
pub struct Written {
    pub entries: Vec<Payload>,
    pub acknowledged: usize,
    pub acknowledged_term: u64,
}

impl Written {
    pub fn add(&mut self, group: usize, fact: Fact, value: &[u8]) -> Frame {
        let index = self.entries.len() as u64;
        let batch = BatchBuilder::new().push(timestamp_of(index as i64), None, Some(value), &[]).finish();
        let header = BatchHeader { base_offset: index as i64, ..BatchHeader::parse(&batch).unwrap() };
        let fact = if index == 0 { Fact::StartSegment } else { fact };
        let payload = Payload::new(&[fact as u8], Some((&header, batch.slice(HEADER_BYTES..))));
        self.entries.push(payload.clone());
        Frame { kind: Kind::Entry, group: GroupId(group as u64), term: 1, index, payload }
    }

    pub fn batch(&self, offset: i64) -> Bytes {
        let payload = &self.entries[offset as usize];
        [&payload.batch_header().unwrap().to_bytes()[..], &payload.body].concat().into()
    }

    pub fn start_offset(&self) -> i64 {
        self.entries.iter().rposition(|payload| Fact::of(payload) == Fact::StartOver).unwrap_or(0) as i64
    }
}

pub fn timestamp_of(offset: i64) -> i64 {
    1000 + 10 * offset
}

/// No two values share a sector's worth of bytes, so that any mix of old and new shows.
pub fn value(random: &mut Rng, length: usize) -> Vec<u8> {
    let mut value = random.u64(..).to_le_bytes().repeat(length.div_ceil(8));
    value.truncate(length);
    value
}
