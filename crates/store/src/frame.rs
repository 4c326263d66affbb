//! The one unit that journal, segments and manifest are made of.
//!
//! ```text
//! checksum u32 | length u32 | kind u8 | version u8 | group u64 | term u64 | index u64 | payload
//! ```
//! Numbers are little-endian, the length counts the whole frame, and the CRC-32C covers all that
//! follows it. Nothing depends on the position, so the mover copies frames as they are.

use bytes::{Buf, BufMut, Bytes, BytesMut};
use crc_fast::crc32_iscsi;
use serde::{Deserialize, Serialize};
use wire::batch::{self, BatchHeader};

use crate::blocks::{BLOCK_BYTES, whole_blocks};

pub const HEADER_BYTES: usize = 34;
pub const MISMATCH: &str = "a frame does not match its checksum";
const VERSION: u8 = 1;
static ZEROS: [u8; BLOCK_BYTES] = [0; BLOCK_BYTES];
const FACT_LENGTH_BYTES: usize = 4;
/// From this size of records on, it is quicker to derive a frame's checksum from their batch's.
const DERIVED_FROM_BYTES: usize = 8 << 10;

/// A Raft group. Ids are never reused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GroupId(pub u64);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    Entry = 1,
    /// A group's term, and in `index` the replica it voted for.
    Vote = 2,
    /// Fills a segment, or the journal around a large frame, up to a block boundary.
    Padding = 3,
    /// In `term` and `index`, the place through which the group's journal frames are void.
    Checkpoint = 4,
    /// The group no longer exists.
    Forget = 5,
    /// In `index`, the oldest journal file that is still needed.
    JournalStart = 6,
    /// The group has committed the entry at `index`.
    Commit = 7,
    /// In the manifest, an entry's whole frame, with its old place in `term` and `index`.
    Carried = 8,
    /// In a segment, an entry whose records lie in a bulk file.
    Reference = 9,
    /// Which segments refer to the bulk file whose number is in `index`.
    Owners = 10,
}

impl Kind {
    fn from_byte(byte: u8) -> Option<Self> {
        use Kind::*;
        [Entry, Vote, Padding, Checkpoint, Forget, JournalStart, Commit, Carried, Reference, Owners]
            .into_iter()
            .find(|kind| *kind as u8 == byte)
    }
}

/// What an entry carries: `fact length u32 | fact | record batch`, or nothing for a new leader's
/// first entry. It is held in two parts, so that records stay in the buffer they arrived in.
#[derive(Debug, Clone, Default)]
pub struct Payload {
    /// Up to the end of the batch's header.
    pub head: Bytes,
    pub body: Bytes,
}

impl Payload {
    pub fn new(fact: &[u8], batch: Option<(&BatchHeader, Bytes)>) -> Self {
        let mut head = Vec::with_capacity(FACT_LENGTH_BYTES + fact.len() + batch::HEADER_BYTES);
        head.put_u32_le(fact.len() as u32);
        head.put_slice(fact);
        let body = batch.map_or_else(Bytes::new, |(header, body)| {
            head.put_slice(&header.to_bytes());
            body
        });
        Self { head: head.into(), body }
    }

    /// Parts stored bytes as `new` does, without copying them.
    pub(crate) fn split(mut bytes: Bytes) -> Self {
        Self { head: bytes.split_to(head_length(&bytes)), body: bytes }
    }

    pub fn fact(&self) -> Option<&[u8]> {
        self.head.get(FACT_LENGTH_BYTES..batch_start(&self.head))
    }

    pub fn batch_header(&self) -> Option<BatchHeader> {
        batch_header(&self.head)
    }
}

fn batch_start(mut payload: &[u8]) -> usize {
    payload.try_get_u32_le().map_or(0, |length| FACT_LENGTH_BYTES + length as usize)
}

fn head_length(payload: &[u8]) -> usize {
    payload.len().min(batch_start(payload) + batch::HEADER_BYTES)
}

fn batch_header(payload: &[u8]) -> Option<BatchHeader> {
    BatchHeader::parse(payload.get(batch_start(payload)..)?).ok()
}

#[derive(Debug, Clone)]
pub struct Frame {
    pub kind: Kind,
    pub group: GroupId,
    pub term: u64,
    pub index: u64,
    pub payload: Payload,
}

impl Frame {
    pub(crate) fn raw(kind: Kind, group: GroupId, index: u64, body: Bytes) -> Self {
        Self { kind, group, term: 0, index, payload: Payload { head: Bytes::new(), body } }
    }

    /// What fills the block in which `used_bytes` end, or else the next one too.
    pub(crate) fn padding(group: GroupId, used_bytes: usize) -> Self {
        let used_bytes = used_bytes + HEADER_BYTES;
        Self::raw(Kind::Padding, group, 0, Bytes::from_static(&ZEROS[..whole_blocks(used_bytes) - used_bytes]))
    }

    pub fn length(&self) -> usize {
        HEADER_BYTES + self.payload.head.len() + self.payload.body.len()
    }

    /// The header of the batch whose records are the payload's body, if they are large.
    fn large_batch(&self) -> Option<BatchHeader> {
        let Payload { head, body } = &self.payload;
        let header = (self.kind == Kind::Entry && body.len() >= DERIVED_FROM_BYTES).then(|| batch_header(head))??;
        (header.total_bytes() == batch::HEADER_BYTES + body.len()).then_some(header)
    }

    /// Returns the frame's checksum.
    pub(crate) fn encode(&self, out: &mut BytesMut) -> u32 {
        let start = out.len();
        out.put_u32_le(0);
        out.put_u32_le(u32::try_from(self.length()).expect("a frame is under 4 GiB"));
        out.put_u8(self.kind as u8);
        out.put_u8(VERSION);
        out.put_u64_le(self.group.0);
        out.put_u64_le(self.term);
        out.put_u64_le(self.index);
        out.put_slice(&self.payload.head);
        let derived = self.large_batch().map(|header| header.checksum_of_records_after(&out[start + 4..]));
        out.put_slice(&self.payload.body);
        let checksum = derived.unwrap_or_else(|| crc32_iscsi(&out[start + 4..]));
        debug_assert_eq!(checksum, crc32_iscsi(&out[start + 4..]), "a stored batch matches its checksum");
        out[start..start + 4].copy_from_slice(&checksum.to_le_bytes());
        checksum
    }
}

/// A frame as it lies in a buffer.
#[derive(Clone, Copy)]
pub(crate) struct FrameView<'a> {
    pub checksum: u32,
    pub kind: Kind,
    pub group: GroupId,
    pub term: u64,
    pub index: u64,
    /// Header and payload.
    pub bytes: &'a [u8],
}

impl<'a> FrameView<'a> {
    /// The frame at the start of `bytes`, if it is whole and matches its checksum.
    pub fn verified(bytes: &'a [u8]) -> Option<Self> {
        Self::trusted(bytes).filter(|frame| frame.checksum == crc32_iscsi(&frame.bytes[4..]))
    }

    /// For bytes that never left memory.
    pub fn trusted(bytes: &'a [u8]) -> Option<Self> {
        let mut header = bytes.get(..HEADER_BYTES)?;
        let checksum = header.get_u32_le();
        let length = header.get_u32_le() as usize;
        let kind = Kind::from_byte(header.get_u8())?;
        (header.get_u8() == VERSION && length >= HEADER_BYTES).then_some(Self {
            checksum,
            kind,
            group: GroupId(header.get_u64_le()),
            term: header.get_u64_le(),
            index: header.get_u64_le(),
            bytes: bytes.get(..length)?,
        })
    }

    /// The length that a frame claims, before anything is verified.
    pub fn claimed_length(header: &[u8; HEADER_BYTES]) -> usize {
        (&header[4..]).get_u32_le() as usize
    }

    pub fn payload(&self) -> &'a [u8] {
        &self.bytes[HEADER_BYTES..]
    }

    /// A reference has one too.
    pub fn batch_header(&self) -> Option<BatchHeader> {
        batch_header(self.payload()).filter(|_| matches!(self.kind, Kind::Entry | Kind::Reference))
    }

    pub fn batch(&self) -> Option<(BatchHeader, &'a [u8])> {
        let payload = self.payload();
        let header = batch_header(payload).filter(|_| self.kind == Kind::Entry)?;
        Some((header, &payload[batch_start(payload)..]))
    }

    /// A copy of the payload without its records, which is all that applying needs.
    pub fn payload_head(&self) -> Payload {
        let payload = self.payload();
        Payload { head: Bytes::copy_from_slice(&payload[..head_length(payload)]), body: Bytes::new() }
    }

    /// A copy of the records.
    pub fn payload_body(&self) -> Bytes {
        Bytes::copy_from_slice(&self.payload()[head_length(self.payload())..])
    }

    /// The frame, sharing `buffer`, in which it must lie.
    pub fn to_frame(self, buffer: &Bytes) -> Frame {
        let Self { kind, group, term, index, .. } = self;
        Frame { kind, group, term, index, payload: Payload::split(buffer.slice_ref(self.payload())) }
    }
}
