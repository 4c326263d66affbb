//! One digest, and whether it still counts.

use std::collections::BTreeMap;

use bytes::Buf;
use serde::{Deserialize, Serialize};

pub const ENTRY_BYTES: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct IdEntry {
    pub(super) digest: u128,
    /// Of the record that it came with.
    pub offset: i64,
    /// The offset from which it counts, or while it is provisional the complement of its ticket.
    pub(super) since: i64,
}

impl IdEntry {
    pub(super) fn new(digest: u128, offset: i64, ticket: Option<i64>) -> Self {
        Self { digest, offset, since: ticket.map_or(offset, |ticket| !ticket) }
    }

    pub fn ticket(&self) -> Option<i64> {
        (self.since < 0).then_some(!self.since)
    }

    pub(super) fn to_bytes(self) -> [u8; ENTRY_BYTES] {
        let mut bytes = [0; ENTRY_BYTES];
        bytes[..16].copy_from_slice(&self.digest.to_le_bytes());
        bytes[16..24].copy_from_slice(&self.offset.to_le_bytes());
        bytes[24..].copy_from_slice(&self.since.to_le_bytes());
        bytes
    }

    pub(super) fn from_bytes(bytes: [u8; ENTRY_BYTES]) -> Self {
        let mut bytes = &bytes[..];
        Self { digest: bytes.get_u128_le(), offset: bytes.get_i64_le(), since: bytes.get_i64_le() }
    }
}

/// What has become of entries since they were written.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Fates {
    pub forgotten_below: i64,
    /// By ticket, for as long as a table or a run has entries under it.
    pub outcomes: BTreeMap<i64, Option<i64>>,
}

impl Fates {
    /// The entry as it stands now, unless it is withdrawn or forgotten.
    pub fn settle(&self, mut entry: IdEntry) -> Option<IdEntry> {
        if let Some(ticket) = entry.ticket() {
            let Some(outcome) = self.outcomes.get(&ticket) else { return Some(entry) };
            entry.since = (*outcome)?;
        }
        (entry.since >= self.forgotten_below).then_some(entry)
    }
}
