//! Writes fields to an [`Output`].

use bytes::{Buf, Bytes};

use super::{Dialect, Field, MAX_STRING_BYTES};
use crate::output::Output;

pub struct Writer<'a> {
    out: &'a mut Output,
    dialect: Dialect,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(out: &'a mut Output, dialect: Dialect) -> Self {
        Self { out, dialect }
    }

    #[inline]
    pub(crate) fn version(&self) -> i16 {
        self.dialect.version
    }

    #[inline]
    pub(crate) fn copy(&mut self, bytes: &[u8]) {
        self.out.copy(bytes);
    }

    #[inline]
    fn varint(&mut self, mut value: usize) {
        while value >= 0x80 {
            self.copy(&[value as u8 | 0x80]);
            value >>= 7;
        }
        self.copy(&[value as u8]);
    }

    /// The length of an array or byte string; `None` is null.
    #[inline]
    pub(crate) fn length(&mut self, length: Option<usize>) {
        if self.dialect.flexible {
            self.varint(length.map_or(0, |length| length + 1));
        } else {
            // One that does not fit is caught by the check on the whole frame's length.
            self.copy(&length.map_or(-1, |length| length as i32).to_be_bytes());
        }
    }

    pub(crate) fn string_length(&mut self, length: Option<usize>) {
        if self.dialect.flexible {
            self.length(length);
        } else {
            self.copy(&length.map_or(-1, |length| length as i16).to_be_bytes());
        }
    }

    /// Cuts what is too long: an error message may quote a name that was already at the limit.
    pub(crate) fn string(&mut self, text: &str) {
        let text = &text[..text.floor_char_boundary(MAX_STRING_BYTES)];
        self.string_length(Some(text.len()));
        self.copy(text.as_bytes());
    }

    /// Writes the chunks as one byte string.
    pub(crate) fn shared_bytes(&mut self, chunks: &[Bytes]) {
        self.length(Some(chunks.iter().map(Bytes::len).sum()));
        for chunk in chunks {
            self.out.share(chunk);
        }
    }

    #[inline]
    pub(crate) fn tag_count(&mut self, count: usize) {
        if self.dialect.flexible {
            self.varint(count);
        }
    }

    pub(crate) fn tagged_field(&mut self, tag: usize, value: &impl Field) {
        // Its length comes first. Tagged fields are rare and small, so a detour costs little.
        let mut field = Output::default();
        value.encode(&mut Writer::new(&mut field, self.dialect));
        self.varint(tag);
        self.varint(field.remaining());
        self.copy(&field.copy_to_bytes(field.remaining()));
    }
}
