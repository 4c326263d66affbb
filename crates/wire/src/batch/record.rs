//! The layout of one record, parsed by the same code from memory and from a decompressor.

use super::BatchError;

/// What went wrong in a record, before its index is known.
pub(super) enum Fault {
    Malformed(&'static str),
    EndlessVarint,
    /// Boxed to keep the results of the per-byte functions small.
    Stream(Box<BatchError>),
}

impl Fault {
    pub const CUT_SHORT: Self = Self::Malformed("it runs past the end of the batch");
    const NEGATIVE_LENGTH: Self = Self::Malformed("it has a negative length or count");
    const WRONG_LENGTH: Self = Self::Malformed("its fields do not add up to its length");

    #[cold]
    pub fn at(self, index: i32) -> BatchError {
        match self {
            Self::Malformed(cause) => BatchError::MalformedRecord { index, cause },
            Self::EndlessVarint => BatchError::EndlessVarint { index },
            Self::Stream(error) => *error,
        }
    }
}

impl From<BatchError> for Fault {
    #[cold]
    fn from(error: BatchError) -> Self {
        Self::Stream(Box::new(error))
    }
}

/// Uncompressed record bytes, in order.
pub(super) trait Source: Sized {
    /// What is kept of a key or value.
    type Span;

    fn byte(&mut self) -> Result<u8, Fault>;
    fn span(&mut self, length: usize) -> Result<Self::Span, Fault>;
    /// How many bytes have been read.
    fn position(&self) -> usize;
    fn at_end(&mut self) -> Result<bool, BatchError>;

    /// A zigzag varint of at most `BITS` bits. Clients disagree about any bits beyond those.
    #[inline(always)]
    fn zigzag<const BITS: u32>(&mut self) -> Result<i64, Fault> {
        let mut value = 0;
        let mut shift = 0;
        loop {
            let byte = self.byte()?;
            if shift + 7 > BITS && byte >> (BITS - shift) != 0 {
                return Err(Fault::EndlessVarint);
            }
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok((value >> 1) as i64 ^ -((value & 1) as i64));
            }
            shift += 7;
        }
    }

    #[inline(always)]
    fn length(&mut self) -> Result<usize, Fault> {
        usize::try_from(self.zigzag::<32>()?).map_err(|_| Fault::NEGATIVE_LENGTH)
    }

    /// A length and that many bytes, which must not pass the position `end`.
    #[inline(always)]
    fn nullable_span(&mut self, end: usize) -> Result<Option<Self::Span>, Fault> {
        match self.zigzag::<32>()? {
            -1 => Ok(None),
            ..-1 => Err(Fault::NEGATIVE_LENGTH),
            length if self.position() + length as usize > end => Err(Fault::WRONG_LENGTH),
            length => self.span(length as usize).map(Some),
        }
    }

    #[inline(always)]
    fn header(&mut self, end: usize) -> Result<(Self::Span, Option<Self::Span>), Fault> {
        let key = self.nullable_span(end)?.ok_or(Fault::Malformed("a header's key is null"))?;
        Ok((key, self.nullable_span(end)?))
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Slice<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Slice<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }
}

impl<'a> Source for Slice<'a> {
    type Span = &'a [u8];

    #[inline(always)]
    fn byte(&mut self) -> Result<u8, Fault> {
        let Some(&byte) = self.bytes.get(self.position) else {
            return Err(Fault::CUT_SHORT);
        };
        self.position += 1;
        Ok(byte)
    }

    #[inline(always)]
    fn span(&mut self, length: usize) -> Result<&'a [u8], Fault> {
        let end = self.position + length;
        let Some(span) = self.bytes.get(self.position..end) else {
            return Err(Fault::CUT_SHORT);
        };
        self.position = end;
        Ok(span)
    }

    #[inline(always)]
    fn position(&self) -> usize {
        self.position
    }

    #[inline(always)]
    fn at_end(&mut self) -> Result<bool, BatchError> {
        Ok(self.position == self.bytes.len())
    }
}

pub(super) struct RawRecord<Span> {
    pub timestamp_delta: i64,
    pub offset_delta: i32,
    pub key: Option<Span>,
    pub value: Option<Span>,
    /// Where the first header starts, counted from after the record's length.
    pub headers_from: usize,
}

/// Parses the `length` bytes that follow a record's length, checking every header.
#[inline(always)]
pub(super) fn parse<S: Source>(source: &mut S, length: usize) -> Result<RawRecord<S::Span>, Fault> {
    let start = source.position();
    let end = start + length;
    let _unused_attributes = source.byte()?;
    let timestamp_delta = source.zigzag::<64>()?;
    let offset_delta = source.zigzag::<32>()? as i32;
    let key = source.nullable_span(end)?;
    let value = source.nullable_span(end)?;
    let header_count = source.length()?;
    let headers_from = source.position() - start;
    for _ in 0..header_count {
        source.header(end)?;
    }
    if source.position() != end {
        return Err(Fault::WRONG_LENGTH);
    }
    Ok(RawRecord { timestamp_delta, offset_delta, key, value, headers_from })
}

/// The length of record `index`, which the batch's count says is there.
#[inline(always)]
pub(super) fn next_length(source: &mut impl Source, index: i32) -> Result<usize, BatchError> {
    if source.at_end()? {
        return Err(BatchError::TooFewRecords);
    }
    source.length().map_err(|fault| fault.at(index))
}

pub(super) fn expect_end(source: &mut impl Source) -> Result<(), BatchError> {
    if source.at_end()? { Ok(()) } else { Err(BatchError::TooManyRecords) }
}
