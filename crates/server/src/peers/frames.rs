//! What goes over a peer connection after the preamble.
//!
//! A frame is the length of its rest, that length inverted, the CRC-32C of its contents, and those.
//! An altered length would otherwise be waited for, however large.

use std::io::{self, ErrorKind::InvalidData};

use bytes::{Buf, Bytes, BytesMut};
use crc_fast::{CrcAlgorithm::Crc32Iscsi, Digest, crc32_iscsi};
use tokio::io::{AsyncRead, AsyncReadExt};
use wire::Output;

const LENGTH_BYTES: usize = 4;
const CHECK_BYTES: usize = 8;
/// Above the largest batch, and the largest checkpoint that a node could hold.
pub const MAX_PACKET_BYTES: usize = 1 << 30;
/// No read asks for less.
const LEAST_READ_BYTES: usize = 4 << 10;
/// Small frames share buffers of this size.
const SHARED_BYTES: usize = 128 << 10;
/// How much is taken on a frame's word. From there on its buffer doubles as it fills.
const BELIEVED_BYTES: usize = 4 << 20;

/// The contents are `head` and then `bodies`, of which large ones are not copied.
pub fn append(output: &mut Output, head: &[u8], bodies: &[Bytes]) {
    let length = CHECK_BYTES + head.len() + bodies.iter().map(Bytes::len).sum::<usize>();
    let checksum = if bodies.is_empty() {
        crc32_iscsi(head)
    } else {
        let mut digest = Digest::new(Crc32Iscsi);
        digest.update(head);
        bodies.iter().for_each(|body| digest.update(body));
        digest.finalize() as u32
    };
    output.frame(|output| {
        output.copy(&(!(length as u32)).to_be_bytes());
        output.copy(&checksum.to_be_bytes());
        output.copy(head);
        bodies.iter().for_each(|body| output.share(body));
    });
}

/// Bytes that have arrived, to be cut into frames.
pub struct Inflow {
    buffer: BytesMut,
    pub max_bytes: usize,
}

impl Inflow {
    pub fn new(max_bytes: usize) -> Self {
        Self { buffer: BytesMut::new(), max_bytes }
    }

    /// The contents of the next frame, if all of it is here.
    pub fn take(&mut self) -> io::Result<Option<Bytes>> {
        let Some(length) = self.announced_length()?.filter(|length| *length <= self.buffer.len()) else {
            return Ok(None);
        };
        let mut frame = self.buffer.split_to(length).freeze();
        frame.advance(2 * LENGTH_BYTES);
        if frame.get_u32() != crc32_iscsi(&frame) {
            return Err(io::Error::new(InvalidData, "a frame does not match its checksum"));
        }
        Ok(Some(frame))
    }

    /// The contents of the next frame, once all of it has come.
    pub async fn read_frame(&mut self, socket: &mut (impl AsyncRead + Unpin)) -> io::Result<Bytes> {
        loop {
            match self.take()? {
                Some(frame) => return Ok(frame),
                None => self.fill(socket).await?,
            }
        }
    }

    /// Reads once. Loses nothing if it is cancelled.
    pub async fn fill(&mut self, socket: &mut (impl AsyncRead + Unpin)) -> io::Result<()> {
        let have = self.buffer.len();
        let missing = self.announced_length()?.map_or(LEAST_READ_BYTES, |length| length.saturating_sub(have));
        let believed = missing.min(BELIEVED_BYTES.max(have));
        let room = self.buffer.capacity() - have;
        if room < missing.min(BELIEVED_BYTES / 2) {
            // What is left over holds the next frame's length, so a large frame is read into its own buffer.
            let wanted = (believed + LEAST_READ_BYTES).max(SHARED_BYTES.min(self.max_bytes));
            if !self.buffer.try_reclaim(wanted) {
                let mut larger = BytesMut::with_capacity(have + wanted);
                larger.extend_from_slice(&self.buffer);
                self.buffer = larger;
            }
        }
        match socket.read_buf(&mut self.buffer).await? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(()),
        }
    }

    /// Of the whole frame.
    fn announced_length(&self) -> io::Result<Option<usize>> {
        let Some(mut start) = self.buffer.get(..2 * LENGTH_BYTES) else { return Ok(None) };
        let (length, inverted) = (start.get_u32(), start.get_u32());
        if length != !inverted || !(CHECK_BYTES..=CHECK_BYTES + self.max_bytes).contains(&(length as usize)) {
            return Err(io::Error::new(InvalidData, "a frame's length is garbled or above the limit"));
        }
        Ok(Some(LENGTH_BYTES + length as usize))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn framed(head: &[u8], bodies: &[Bytes]) -> Vec<u8> {
        let mut output = Output::default();
        append(&mut output, head, bodies);
        output.copy_to_bytes(output.remaining()).into()
    }

    #[tokio::test]
    async fn frames_of_any_size_come_out_as_they_went_in() {
        let sizes = [0, 1, 5000, SHARED_BYTES - 20, 3, 3 * BELIEVED_BYTES, 70_000, 70_000, 1];
        let bodies = sizes.map(|size| Bytes::from(vec![size as u8; size]));
        let stream = bodies.clone().map(|body| framed(b"head", &[body])).concat();
        let (mut inflow, mut stream) = (Inflow::new(MAX_PACKET_BYTES), &stream[..]);
        for body in bodies {
            assert!(inflow.read_frame(&mut stream).await.unwrap() == [b"head", &body[..]].concat());
        }
    }

    #[tokio::test]
    async fn every_flipped_bit_is_noticed_without_waiting_for_more() {
        let sound = framed(b"head", &["body".into()]);
        for bit in 0..sound.len() * 8 {
            let mut flipped = sound.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            let error = Inflow::new(MAX_PACKET_BYTES).read_frame(&mut &flipped[..]).await.unwrap_err();
            assert_eq!(error.kind(), InvalidData, "bit {bit}");
        }
    }

    #[tokio::test]
    async fn a_length_alone_takes_little_memory() {
        let length = MAX_PACKET_BYTES as u32;
        let start = [length.to_be_bytes(), (!length).to_be_bytes()].concat();
        assert_eq!(Inflow::new(100).read_frame(&mut &start[..]).await.unwrap_err().kind(), InvalidData);
        let mut inflow = Inflow::new(MAX_PACKET_BYTES);
        inflow.read_frame(&mut &start[..]).await.unwrap_err();
        assert!(inflow.buffer.capacity() < 2 * BELIEVED_BYTES);
    }
}
