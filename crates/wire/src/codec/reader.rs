//! Reads untrusted bytes under an allocation budget.

use bytes::Bytes;

use super::{Dialect, MAX_STRING_BYTES};

/// Charged on top of each allocation, for the allocator's own bookkeeping.
const ALLOCATION_OVERHEAD_BYTES: usize = 16;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("version {version} of {api} is not supported")]
    UnsupportedVersion { api: &'static str, version: i16 },
    #[error("the message ends before its fields do")]
    Truncated,
    #[error("{0} is not a valid length")]
    BadLength(i64),
    #[error("a varint does not fit in 32 bits")]
    VarintTooLong,
    #[error("a field is null that may not be in this version")]
    UnexpectedNull,
    #[error("a string is not UTF-8")]
    NotUtf8,
    #[error("the message lists too many items to decode; send it as several smaller ones")]
    OverBudget,
}

pub struct Reader<'a> {
    frame: &'a Bytes,
    /// The unread part of `frame`, or of the tagged field being read.
    rest: &'a [u8],
    dialect: Dialect,
    budget_bytes: usize,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(frame: &'a Bytes, dialect: Dialect, budget_bytes: usize) -> Self {
        Self { frame, rest: frame, dialect, budget_bytes }
    }

    #[inline]
    pub(crate) fn version(&self) -> i16 {
        self.dialect.version
    }

    #[inline]
    pub(crate) fn remaining(&self) -> usize {
        self.rest.len()
    }

    /// Must precede every allocation.
    #[inline]
    pub(crate) fn charge(&mut self, bytes: usize) -> Result<(), DecodeError> {
        let cost = bytes.saturating_add(ALLOCATION_OVERHEAD_BYTES);
        self.budget_bytes = self.budget_bytes.checked_sub(cost).ok_or(DecodeError::OverBudget)?;
        Ok(())
    }

    #[inline]
    pub(crate) fn fixed<const N: usize>(&mut self) -> Result<[u8; N], DecodeError> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or(DecodeError::Truncated)?;
        self.rest = rest;
        Ok(*bytes)
    }

    #[inline]
    fn take(&mut self, length: usize) -> Result<&'a [u8], DecodeError> {
        self.rest.split_off(..length).ok_or(DecodeError::Truncated)
    }

    #[inline]
    fn varint(&mut self) -> Result<u32, DecodeError> {
        let mut value = 0u64;
        for shift in [0, 7, 14, 21, 28] {
            let [byte] = self.fixed()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return u32::try_from(value).map_err(|_| DecodeError::VarintTooLong);
            }
        }
        Err(DecodeError::VarintTooLong)
    }

    /// The length of an array or byte string; `None` is null.
    #[inline]
    pub(crate) fn length(&mut self) -> Result<Option<usize>, DecodeError> {
        let declared = if self.dialect.flexible {
            i64::from(self.varint()?) - 1
        } else {
            i32::from_be_bytes(self.fixed()?).into()
        };
        self.check_length(declared)
    }

    /// Every item takes a byte or more, so no honest length exceeds the bytes left.
    #[inline]
    fn check_length(&self, declared: i64) -> Result<Option<usize>, DecodeError> {
        match usize::try_from(declared) {
            Ok(length) if length <= self.remaining() => Ok(Some(length)),
            Ok(_) => Err(DecodeError::Truncated),
            Err(_) if declared == -1 => Ok(None),
            Err(_) => Err(DecodeError::BadLength(declared)),
        }
    }

    #[inline]
    pub(crate) fn string_bytes(&mut self) -> Result<Option<&'a [u8]>, DecodeError> {
        let length = if self.dialect.flexible {
            self.length()?
        } else {
            let declared = i16::from_be_bytes(self.fixed()?);
            self.check_length(declared.into())?
        };
        match length {
            None => Ok(None),
            Some(length @ ..=MAX_STRING_BYTES) => self.take(length).map(Some),
            Some(length) => Err(DecodeError::BadLength(length as i64)),
        }
    }

    pub(crate) fn shared_bytes(&mut self) -> Result<Option<Bytes>, DecodeError> {
        let Some(length) = self.length()? else {
            return Ok(None);
        };
        Ok(Some(self.frame.slice_ref(self.take(length)?)))
    }

    /// Offers each tagged field to `read`, confined to that field's bytes.
    #[inline]
    pub(crate) fn tagged_fields(
        &mut self,
        mut read: impl FnMut(u32, &mut Self) -> Result<(), DecodeError>,
    ) -> Result<(), DecodeError> {
        if !self.dialect.flexible {
            return Ok(());
        }
        for _ in 0..self.varint()? {
            let tag = self.varint()?;
            let length = self.varint()?;
            let field = self.take(length as usize)?;
            let after = std::mem::replace(&mut self.rest, field);
            read(tag, self)?;
            self.rest = after;
        }
        Ok(())
    }

    pub(crate) fn skip_tagged_fields(&mut self) -> Result<(), DecodeError> {
        self.tagged_fields(|_, _| Ok(()))
    }
}
