//! Decompresses a batch's records a block at a time.
//!
//! Accepts exactly one stream and nothing after it. Clients disagree about what follows a first
//! gzip member or frame, and a stored batch must mean the same to all of them.

use std::cell::Cell;
use std::io::Read;

use flate2::bufread::GzDecoder;
use zstd::zstd_safe::{DCtx, DParameter, InBuffer, OutBuffer, ResetDirective};

use super::lz4::Lz4Frame;
use super::record::{Fault, Source};
use super::snappy::SnappyBlocks;
use super::{BatchError, Codec};

/// The most that one batch may decompress to: what the largest frame could carry uncompressed.
pub const MAX_DECOMPRESSED_BYTES: usize = 100 * 1024 * 1024;
/// How much gzip and zstd decompress at a time.
const STEP_BYTES: usize = 64 * 1024;
/// Java's client declares a 128 MiB window at level 22, however small the batch. Only as much of
/// it is touched as the batch decompresses to.
const MAX_ZSTD_WINDOW_LOG: u32 = 27;
/// Room for the 8 MiB window of levels up to 19.
const MAX_SPARE_ZSTD_BYTES: usize = 9 * 1024 * 1024;
const MAX_SPARE_BUFFER_BYTES: usize = 1024 * 1024;

// Setting these up costs more than decompressing a small batch does.
thread_local! {
    static SPARE_BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
    static SPARE_ZSTD: Cell<Option<DCtx<'static>>> = const { Cell::new(None) };
}

pub(super) trait Blocks {
    /// Decompresses some more, perhaps nothing, into the front of `buffer`, and says how much.
    /// `None` is the end of a stream that was whole and had nothing after it.
    fn next_block(&mut self, buffer: &mut Vec<u8>) -> Result<Option<usize>, BatchError>;
}

/// The first `length` bytes of `buffer`, which grows if it must.
pub(super) fn room(buffer: &mut Vec<u8>, length: usize) -> &mut [u8] {
    if buffer.len() < length {
        // Fresh zeroed pages cost nothing until a decoder really writes to them.
        *buffer = vec![0; length];
    }
    &mut buffer[..length]
}

/// The decompressed records, as a stream.
pub(super) struct Inflater<'a> {
    blocks: Box<dyn Blocks + 'a>,
    buffer: Vec<u8>,
    /// `buffer[cursor..filled]` is unread.
    cursor: usize,
    filled: usize,
    /// The size of all blocks before the one in `buffer`.
    earlier_bytes: usize,
    /// What is left for this batch and the others of its request.
    budget: Option<&'a mut usize>,
}

impl<'a> Inflater<'a> {
    /// `None` if the records are not compressed.
    pub fn new(codec: Codec, body: &'a [u8]) -> Result<Option<Self>, BatchError> {
        let blocks: Box<dyn Blocks> = match codec {
            Codec::None => return Ok(None),
            Codec::Gzip => Box::new(GzDecoder::new(body)),
            Codec::Snappy => Box::new(SnappyBlocks::new(body)?),
            Codec::Lz4 => Box::new(Lz4Frame::new(body)?),
            Codec::Zstd => Box::new(ZstdFrame::new(body)),
        };
        let buffer = SPARE_BUFFER.take();
        Ok(Some(Self { blocks, buffer, cursor: 0, filled: 0, earlier_bytes: 0, budget: None }))
    }

    pub fn within(mut self, budget_bytes: &'a mut usize) -> Self {
        self.budget = Some(budget_bytes);
        self
    }

    /// Makes sure that there are unread bytes, unless the stream has ended.
    #[inline(never)]
    fn fill(&mut self) -> Result<bool, BatchError> {
        while self.cursor == self.filled {
            if self.budget.as_deref() == Some(&0) {
                return Err(BatchError::RequestDecompressesTooLarge);
            }
            let Some(length) = self.blocks.next_block(&mut self.buffer)? else {
                return Ok(false);
            };
            if let Some(budget) = &mut self.budget {
                **budget = budget.saturating_sub(length);
            }
            self.earlier_bytes += self.filled;
            (self.cursor, self.filled) = (0, length);
            if self.earlier_bytes + length > MAX_DECOMPRESSED_BYTES {
                return Err(BatchError::DecompressesTooLarge);
            }
        }
        Ok(true)
    }

    /// Passes the next `length` bytes to `sink`, in pieces.
    #[inline]
    pub fn pour(&mut self, mut length: usize, mut sink: impl FnMut(&[u8])) -> Result<(), Fault> {
        while length > 0 {
            self.require_more()?;
            let step = length.min(self.filled - self.cursor);
            sink(&self.buffer[self.cursor..][..step]);
            self.cursor += step;
            length -= step;
        }
        Ok(())
    }

    #[inline]
    fn require_more(&mut self) -> Result<(), Fault> {
        if self.cursor < self.filled || self.fill()? { Ok(()) } else { Err(Fault::CUT_SHORT) }
    }
}

impl Source for Inflater<'_> {
    /// Nothing is kept, so that one huge record takes no more memory than many small ones.
    type Span = ();

    #[inline]
    fn byte(&mut self) -> Result<u8, Fault> {
        self.require_more()?;
        self.cursor += 1;
        Ok(self.buffer[self.cursor - 1])
    }

    #[inline]
    fn span(&mut self, length: usize) -> Result<(), Fault> {
        self.pour(length, |_| {})
    }

    #[inline]
    fn position(&self) -> usize {
        self.earlier_bytes + self.cursor
    }

    #[inline]
    fn at_end(&mut self) -> Result<bool, BatchError> {
        Ok(self.cursor == self.filled && !self.fill()?)
    }
}

impl Drop for Inflater<'_> {
    fn drop(&mut self) {
        if self.buffer.len() <= MAX_SPARE_BUFFER_BYTES {
            SPARE_BUFFER.set(std::mem::take(&mut self.buffer));
        }
    }
}

impl Blocks for GzDecoder<&[u8]> {
    fn next_block(&mut self, buffer: &mut Vec<u8>) -> Result<Option<usize>, BatchError> {
        match self.read(room(buffer, STEP_BYTES)) {
            Ok(0) if self.get_ref().is_empty() => Ok(None),
            Ok(0) | Err(_) => Err(BatchError::Undecodable(Codec::Gzip)),
            Ok(length) => Ok(Some(length)),
        }
    }
}

struct ZstdFrame<'a> {
    rest: &'a [u8],
    /// `None` once the frame has ended.
    context: Option<DCtx<'static>>,
}

impl<'a> ZstdFrame<'a> {
    fn new(body: &'a [u8]) -> Self {
        let mut context = SPARE_ZSTD.take().unwrap_or_else(DCtx::create);
        context
            .reset(ResetDirective::SessionOnly)
            .and_then(|_| context.set_parameter(DParameter::WindowLogMax(MAX_ZSTD_WINDOW_LOG)))
            .expect("a context that was just reset takes a valid window limit");
        Self { rest: body, context: Some(context) }
    }
}

impl Blocks for ZstdFrame<'_> {
    fn next_block(&mut self, buffer: &mut Vec<u8>) -> Result<Option<usize>, BatchError> {
        const UNDECODABLE: BatchError = BatchError::Undecodable(Codec::Zstd);
        let Some(context) = &mut self.context else {
            return if self.rest.is_empty() { Ok(None) } else { Err(UNDECODABLE) };
        };
        let mut input = InBuffer::around(self.rest);
        let mut output = OutBuffer::around(room(buffer, STEP_BYTES));
        let wanted = context.decompress_stream(&mut output, &mut input).map_err(|_| UNDECODABLE)?;
        self.rest = &self.rest[input.pos()..];
        if wanted == 0 {
            SPARE_ZSTD.set(self.context.take().filter(|used| used.sizeof() <= MAX_SPARE_ZSTD_BYTES));
        } else if input.pos() == 0 && output.pos() == 0 {
            return Err(UNDECODABLE);
        }
        Ok(Some(output.pos()))
    }
}
