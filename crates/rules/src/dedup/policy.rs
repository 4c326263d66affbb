//! A topic's settings for deduplication.

use std::{fmt, str::FromStr, sync::Arc};

use serde::{Deserialize, Serialize};
use wire::batch::Record;

use super::IdError;
use crate::settings::Settings;

pub const MAX_ID_BYTES: usize = 1024;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    pub window_ms: i64,
    pub source: IdSource,
    pub partitioner: Partitioner,
}

impl Policy {
    /// None if deduplication is off.
    pub fn of(settings: &Settings) -> Option<Self> {
        (settings.dedup_window_ms > 0).then(|| Self {
            window_ms: settings.dedup_window_ms,
            source: settings.dedup_id.clone(),
            partitioner: settings.dedup_partitioner,
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum IdSource {
    /// In any letter case, since the name often comes from HTTP.
    Header(Arc<str>),
    Key,
}

impl IdSource {
    pub fn id_of<'a>(&self, record: &Record<'a>) -> Result<Option<&'a [u8]>, IdError> {
        let id = match self {
            Self::Key => record.key,
            Self::Header(name) => {
                let named = record.headers.clone().filter(|(other, _)| other.eq_ignore_ascii_case(name.as_bytes()));
                let mut values = named.map(|(_, value)| value.unwrap_or_default());
                let first = values.next();
                if values.any(|other| Some(other) != first) {
                    return Err(IdError::Ambiguous);
                }
                first
            }
        };
        match id.map(<[u8]>::len) {
            Some(0) => Err(IdError::Empty),
            Some(bytes) if bytes > MAX_ID_BYTES => Err(IdError::TooLong(bytes)),
            _ => Ok(id),
        }
    }
}

impl FromStr for IdSource {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        match text.split_once(':').map(|(kind, name)| (kind.trim(), name.trim())) {
            None if text.eq_ignore_ascii_case("key") => Ok(Self::Key),
            Some((kind, name)) if kind.eq_ignore_ascii_case("header") && !name.is_empty() => {
                Ok(Self::Header(name.into()))
            }
            _ => Err(()),
        }
    }
}

impl fmt::Display for IdSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Header(name) => write!(f, "header:{name}"),
            Self::Key => write!(f, "key"),
        }
    }
}

/// How a client library turns a key into a partition.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Partitioner {
    Murmur2,
    Crc32,
    Fnv1a,
    /// The producers choose, and answer for sending a resend to the same place.
    Any,
}

impl Partitioner {
    /// In the order of the variants, which index it.
    pub const NAMES: &[(&str, Self)] =
        &[("murmur2", Self::Murmur2), ("crc32", Self::Crc32), ("fnv1a", Self::Fnv1a), ("any", Self::Any)];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    pub fn place(self, key: &[u8], partitions: u32) -> Option<u32> {
        let fnv1a =
            || key.iter().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(0x100_0193));
        let hash = match self {
            Self::Murmur2 => murmur2::murmur2(key, murmur2::KAFKA_SEED) & (u32::MAX >> 1),
            Self::Crc32 => crc_fast::crc32_iso_hdlc(key),
            Self::Fnv1a => fnv1a().cast_signed().unsigned_abs(),
            Self::Any => return None,
        };
        Some(hash % partitions)
    }
}
