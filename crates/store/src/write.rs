//! Frames that become durable together, in a file where a torn tail can be told from damage.
//!
//! ```text
//! checksum u32 | frame bytes u32 | digest u32 | closes u32 | frames | zeros up to a block boundary
//! ```
//! A write begins only when the one before it is synced, and on a fresh block. So a valid header
//! proves that everything before it was durable. Its checksum covers the directory's salt, the
//! file's number and its own position, which no leftover of a recycled file and no client's payload
//! can match. The digest covers the frames' checksums, so that old frames cannot fill a torn write.

use bytes::{Buf, BufMut, BytesMut};
use crc_fast::crc32_iscsi;

use crate::{
    blocks::{BLOCK_BYTES, whole_blocks},
    disk::OpenFile,
    error::Error,
    frame::{Frame, FrameView},
};

pub const HEADER_BYTES: usize = 16;

/// What makes one use of one file differ from every other.
#[derive(Clone, Copy)]
pub struct Salt {
    pub directory: u64,
    pub file: u64,
}

impl Salt {
    fn checksum(self, position: u64, fields: &[u8]) -> u32 {
        let mut covered = [0; 24 + HEADER_BYTES - 4];
        let mut rest = &mut covered[..];
        rest.put_u64_le(self.directory);
        rest.put_u64_le(self.file);
        rest.put_u64_le(position);
        rest.put_slice(fields);
        // Never zero, so that an unwritten block is no header under any salt.
        crc32_iscsi(&covered).max(1)
    }
}

fn chain(digest: u32, checksum: u32) -> u32 {
    crc32_iscsi(&(u64::from(digest) << 32 | u64::from(checksum)).to_le_bytes())
}

pub fn length(frames: &[Frame]) -> usize {
    whole_blocks(HEADER_BYTES + frames.iter().map(Frame::length).sum::<usize>())
}

/// Fills the empty buffer `out`. `closes` marks the last write of a file.
pub fn encode(salt: Salt, position: u64, frames: &[Frame], closes: bool, out: &mut BytesMut) {
    out.put_bytes(0, HEADER_BYTES);
    let digest = frames.iter().fold(0, |digest, frame| chain(digest, frame.encode(out)));
    let frame_bytes = u32::try_from(out.len() - HEADER_BYTES).expect("a write is under 4 GiB");
    let mut fields = &mut out[4..HEADER_BYTES];
    fields.put_u32_le(frame_bytes);
    fields.put_u32_le(digest);
    fields.put_u32_le(closes.into());
    let checksum = salt.checksum(position, &out[4..HEADER_BYTES]);
    out[..4].copy_from_slice(&checksum.to_le_bytes());
    out.resize(whole_blocks(out.len()), 0);
}

struct Header {
    frame_bytes: usize,
    digest: u32,
    closes: bool,
}

fn parse_header(salt: Salt, position: u64, bytes: &[u8]) -> Option<Header> {
    let mut header = bytes.get(..HEADER_BYTES)?;
    (header.get_u32_le() == salt.checksum(position, header)).then(|| Header {
        frame_bytes: header.get_u32_le() as usize,
        digest: header.get_u32_le(),
        closes: header.get_u32_le() != 0,
    })
}

pub fn starts_with_write(salt: Salt, file: &[u8]) -> bool {
    parse_header(salt, 0, file).is_some()
}

/// Where a file's whole writes end.
pub struct End {
    pub position: u64,
    pub closed: bool,
    /// No frames are waiting for a later write to vouch for them.
    pub sealed: bool,
    /// The length of the unfinished write that lies at `position`, if its header survived.
    pub torn_bytes: Option<u64>,
    /// Of the file's whole blocks.
    pub file_bytes: u64,
}

/// Makes the file durable, and visits each frame of each whole write, with its position.
///
/// Fails at the first bad byte range that a later write proves was durable.
pub fn scan(salt: Salt, file: &OpenFile, mut visit: impl FnMut(u64, FrameView<'_>)) -> Result<End, Error> {
    let mut window = file.durable_blocks()?;
    let mut end = End { position: 0, closed: false, sealed: true, torn_bytes: None, file_bytes: window.end };
    let bad_position = loop {
        let Some(header) = parse_header(salt, end.position, &window.get(file, end.position, HEADER_BYTES)?) else {
            break end.position;
        };
        let length = whole_blocks(HEADER_BYTES + header.frame_bytes);
        match frames_of(&window.get(file, end.position, length)?, &header) {
            Ok(frames) => frames.into_iter().for_each(|(start, frame)| visit(end.position + start as u64, frame)),
            Err(bad_start) => {
                end.torn_bytes = Some(length as u64);
                break end.position + bad_start as u64;
            }
        }
        end.position += length as u64;
        end.sealed = header.frame_bytes == 0;
        if header.closes {
            return Ok(End { closed: true, ..end });
        }
    };
    for later in (end.position + BLOCK_BYTES as u64..end.file_bytes).step_by(BLOCK_BYTES) {
        if parse_header(salt, later, &window.get(file, later, HEADER_BYTES)?).is_some() {
            return Err(file.damage(bad_position, "a synced write does not match its checksum"));
        }
    }
    Ok(end)
}

/// One write's frames and where each starts in it, or else where it goes wrong.
fn frames_of<'a>(write: &'a [u8], header: &Header) -> Result<Vec<(usize, FrameView<'a>)>, usize> {
    let (mut start, end) = (HEADER_BYTES, HEADER_BYTES + header.frame_bytes);
    let (mut frames, mut digest) = (Vec::new(), 0);
    while start < end {
        let frame = write.get(start..end).and_then(FrameView::verified).ok_or(start)?;
        digest = chain(digest, frame.checksum);
        frames.push((start, frame));
        start += frame.bytes.len();
    }
    if digest == header.digest { Ok(frames) } else { Err(0) }
}
