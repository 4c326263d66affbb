//! What consumers put in the opaque bytes of JoinGroup and SyncGroup.
//!
//! Each starts with its own version. A subscription gains the partitions owned in v1, their
//! generation in v2 and the rack in v3; an assignment is the same in all.

use bytes::{Buf, Bytes};

use crate::codec::{Dialect, Reader, Writer, structs};
use crate::{DecodeError, Field, Output, request_budget_bytes};

pub const NEWEST_VERSION: i16 = 3;

structs! {
    ConsumerProtocolSubscription {
        topics: Vec<String>,
        user_data: Option<Bytes>,
        owned_partitions: Vec<TopicPartition> [1..],
        generation_id: i32 [2..] = -1,
        rack_id: Option<String> [3..],
    };

    TopicPartition {
        topic: String,
        partitions: Vec<i32>,
    };

    ConsumerProtocolAssignment {
        assigned_partitions: Vec<TopicPartition>,
        user_data: Option<Bytes>,
    };
}

/// A message carried inside a byte string of another.
pub trait Embedded: Field {
    /// Returns the version too. Versions only add fields at the end, so a newer one is read as
    /// the newest known.
    fn from_bytes(bytes: &Bytes) -> Result<(i16, Self), DecodeError> {
        let version = i16::decode(&mut Reader::new(bytes, Dialect::classic(0), 0))?;
        if version < 0 {
            return Err(DecodeError::UnsupportedVersion { api: "ConsumerProtocol", version });
        }
        let body = bytes.slice(size_of::<i16>()..);
        let budget_bytes = request_budget_bytes(body.len());
        let mut reader = Reader::new(&body, Dialect::classic(version), budget_bytes);
        Ok((version, Self::decode(&mut reader)?))
    }

    /// A version newer than [`NEWEST_VERSION`] is written as that one.
    fn to_bytes(&self, version: i16) -> Bytes {
        let version = version.min(NEWEST_VERSION);
        let mut out = Output::default();
        let mut writer = Writer::new(&mut out, Dialect::classic(version));
        version.encode(&mut writer);
        self.encode(&mut writer);
        out.copy_to_bytes(out.remaining())
    }
}

impl Embedded for ConsumerProtocolSubscription {}
impl Embedded for ConsumerProtocolAssignment {}
