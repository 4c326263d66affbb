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

fn header_at(salt: Salt, file: &[u8], position: usize) -> Option<Header> {
    let mut header = file.get(position..position + HEADER_BYTES)?;
    (header.get_u32_le() == salt.checksum(position as u64, header)).then(|| Header {
        frame_bytes: header.get_u32_le() as usize,
        digest: header.get_u32_le(),
        closes: header.get_u32_le() != 0,
    })
}

pub fn starts_with_write(salt: Salt, file: &[u8]) -> bool {
    header_at(salt, file, 0).is_some()
}

/// Where a file's whole writes end.
pub struct End {
    pub position: u64,
    pub closed: bool,
    /// No frames are waiting for a later write to vouch for them.
    pub sealed: bool,
    /// The length of the unfinished write that lies at `position`, if its header survived.
    pub torn_bytes: Option<u64>,
}

/// Visits each frame of each whole write, with its position.
///
/// Fails with the position of the first bad byte range that a later write proves was durable.
pub fn scan<'a>(salt: Salt, file: &'a [u8], mut visit: impl FnMut(u64, FrameView<'a>)) -> Result<End, u64> {
    let mut end = End { position: 0, closed: false, sealed: true, torn_bytes: None };
    let mut frames = Vec::new();
    let bad_position = loop {
        let position = end.position as usize;
        let Some(header) = header_at(salt, file, position) else { break position };
        let length = whole_blocks(HEADER_BYTES + header.frame_bytes) as u64;
        if let Err(bad_position) = read_frames(file, position, &header, &mut frames) {
            end.torn_bytes = Some(length);
            break bad_position;
        }
        end.position += length;
        end.sealed = frames.is_empty();
        frames.drain(..).for_each(|(position, frame)| visit(position, frame));
        if header.closes {
            return Ok(End { closed: true, ..end });
        }
    };
    let mut later = (end.position as usize + BLOCK_BYTES..file.len()).step_by(BLOCK_BYTES);
    if later.any(|position| header_at(salt, file, position).is_some()) {
        return Err(bad_position as u64);
    }
    Ok(end)
}

fn read_frames<'a>(
    file: &'a [u8],
    start: usize,
    header: &Header,
    frames: &mut Vec<(u64, FrameView<'a>)>,
) -> Result<(), usize> {
    let mut position = start + HEADER_BYTES;
    let end = position + header.frame_bytes;
    let mut digest = 0;
    while position < end {
        let frame = file.get(position..end).and_then(FrameView::verified).ok_or(position)?;
        digest = chain(digest, frame.checksum);
        frames.push((position as u64, frame));
        position += frame.bytes.len();
    }
    if digest == header.digest { Ok(()) } else { Err(start) }
}
