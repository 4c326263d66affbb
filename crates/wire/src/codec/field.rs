//! The types that a field can have.

use std::fmt::Debug;

use bytes::Bytes;
use uuid::Uuid;

use super::{DecodeError, Reader, Writer};
use crate::ErrorCode;

/// A message, or a part of one. Only this crate implements it.
pub trait Field: Debug + Clone + PartialEq + Default + Send + Sync + 'static {
    #[doc(hidden)]
    fn decode(reader: &mut Reader<'_>) -> Result<Self, DecodeError>;

    #[doc(hidden)]
    fn encode(&self, writer: &mut Writer<'_>);

    /// A struct says whether it is null in a leading byte; types with a length override this.
    #[doc(hidden)]
    fn decode_nullable(reader: &mut Reader<'_>) -> Result<Option<Self>, DecodeError> {
        if i8::decode(reader)? < 0 { Ok(None) } else { Self::decode(reader).map(Some) }
    }

    #[doc(hidden)]
    fn encode_nullable(value: Option<&Self>, writer: &mut Writer<'_>) {
        match value {
            None => (-1i8).encode(writer),
            Some(value) => {
                1i8.encode(writer);
                value.encode(writer);
            }
        }
    }
}

impl<T: Field> Field for Option<T> {
    fn decode(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        T::decode_nullable(reader)
    }

    fn encode(&self, writer: &mut Writer<'_>) {
        T::encode_nullable(self.as_ref(), writer);
    }
}

macro_rules! fixed_width {
    ($($type:ty: $from_bytes:expr, $to_bytes:expr;)*) => {$(
        impl Field for $type {
            #[inline]
            fn decode(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
                reader.fixed().map($from_bytes)
            }

            #[inline]
            fn encode(&self, writer: &mut Writer<'_>) {
                writer.copy(&$to_bytes(*self));
            }
        }
    )*};
}

fixed_width! {
    i8: i8::from_be_bytes, i8::to_be_bytes;
    i16: i16::from_be_bytes, i16::to_be_bytes;
    u16: u16::from_be_bytes, u16::to_be_bytes;
    i32: i32::from_be_bytes, i32::to_be_bytes;
    i64: i64::from_be_bytes, i64::to_be_bytes;
    bool: |[byte]| byte != 0, |value| [u8::from(value)];
    Uuid: Uuid::from_bytes, Uuid::into_bytes;
    ErrorCode: |bytes| Self(i16::from_be_bytes(bytes)), |code: Self| code.0.to_be_bytes();
}

impl Field for String {
    fn decode(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Self::decode_nullable(reader)?.ok_or(DecodeError::UnexpectedNull)
    }

    fn encode(&self, writer: &mut Writer<'_>) {
        writer.string(self);
    }

    fn decode_nullable(reader: &mut Reader<'_>) -> Result<Option<Self>, DecodeError> {
        let Some(bytes) = reader.string_bytes()? else {
            return Ok(None);
        };
        reader.charge(bytes.len())?;
        // Replacing bad bytes instead would make two different ids the same.
        let text = str::from_utf8(bytes).map_err(|_| DecodeError::NotUtf8)?;
        Ok(Some(text.to_owned()))
    }

    fn encode_nullable(value: Option<&Self>, writer: &mut Writer<'_>) {
        match value {
            None => writer.string_length(None),
            Some(text) => text.encode(writer),
        }
    }
}

impl Field for Bytes {
    fn decode(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        reader.shared_bytes()?.ok_or(DecodeError::UnexpectedNull)
    }

    fn encode(&self, writer: &mut Writer<'_>) {
        writer.shared_bytes(std::slice::from_ref(self));
    }

    fn decode_nullable(reader: &mut Reader<'_>) -> Result<Option<Self>, DecodeError> {
        reader.shared_bytes()
    }

    fn encode_nullable(value: Option<&Self>, writer: &mut Writer<'_>) {
        match value {
            None => writer.length(None),
            Some(bytes) => bytes.encode(writer),
        }
    }
}

/// Room for this many items is made before any has been read.
const FIRST_ITEMS: usize = 16;

impl<T: Field> Field for Vec<T> {
    fn decode(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Self::decode_nullable(reader)?.ok_or(DecodeError::UnexpectedNull)
    }

    fn encode(&self, writer: &mut Writer<'_>) {
        writer.length(Some(self.len()));
        for item in self {
            item.encode(writer);
        }
    }

    fn decode_nullable(reader: &mut Reader<'_>) -> Result<Option<Self>, DecodeError> {
        let Some(count) = reader.length()? else {
            return Ok(None);
        };
        let mut items = Vec::new();
        while items.len() < count {
            // Room follows the items that have really arrived, not the declared count.
            let more = items.len().max(FIRST_ITEMS).min(count - items.len());
            reader.charge(more * size_of::<T>())?;
            items.reserve_exact(more);
            for _ in 0..more {
                items.push(T::decode(reader)?);
            }
        }
        Ok(Some(items))
    }

    fn encode_nullable(value: Option<&Self>, writer: &mut Writer<'_>) {
        match value {
            None => writer.length(None),
            Some(items) => items.encode(writer),
        }
    }
}

/// The batches in a Fetch response, as chunks that may be cut anywhere. Decoding gives at most one.
///
/// Never written as null, which librdkafka cannot parse (KAFKA-18646).
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Records(pub Vec<Bytes>);

impl Records {
    pub fn total_bytes(&self) -> usize {
        self.0.iter().map(Bytes::len).sum()
    }

    /// All chunks as one, copied only if there are several.
    pub fn to_bytes(&self) -> Bytes {
        match &self.0[..] {
            [only] => only.clone(),
            chunks => chunks.concat().into(),
        }
    }
}

impl Field for Records {
    fn decode(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        match reader.shared_bytes()? {
            Some(bytes) if !bytes.is_empty() => {
                reader.charge(size_of::<Bytes>())?;
                Ok(Self(vec![bytes]))
            }
            _ => Ok(Self::default()),
        }
    }

    fn encode(&self, writer: &mut Writer<'_>) {
        writer.shared_bytes(&self.0);
    }
}
