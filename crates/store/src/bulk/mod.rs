//! Large batches are written once: a journal file that is mostly made of them stays, as a bulk file, and
//! segments hold references into it.
//!
//! The journal gives each large frame blocks of its own, so all else in the file, and later each deleted segment's
//! frames, can be given back to the file system exactly.

mod keeper;

use std::ops::Range;

use bytes::{Buf, BufMut, Bytes, BytesMut};
pub(crate) use keeper::{Adopted, Keeper};

use crate::{
    blocks::{BLOCK_BYTES, ReadBuffer},
    disk::{Access, Directory, OpenFile},
    error::Error,
    frame::{self, Frame, FrameView, Kind, Payload},
    journal::Place,
    segment,
};

const BLOCK: u64 = BLOCK_BYTES as u64;
const REFERENCE_BYTES: usize = 20;
const BUFFER_BYTES: u32 = 2 << 20;
/// Reading past this much costs less than another read.
const GAP_BYTES: u64 = 16 << 10;

pub(crate) fn file_name(number: u64) -> String {
    format!("{}/{number:012}.bulk", segment::FOLDER)
}

fn blocks_of(place: Place) -> Range<u64> {
    let Range { start, end } = place.range();
    start - start % BLOCK..end.next_multiple_of(BLOCK)
}

/// Follows the entry's fact and its batch's header, in a frame of the kind [`Kind::Reference`].
#[derive(Clone, Copy)]
struct Reference {
    place: Place,
    checksum: u32,
}

impl Reference {
    fn in_frame(frame: &FrameView<'_>) -> Option<Self> {
        let mut fields = &frame.bytes.last_chunk::<REFERENCE_BYTES>().filter(|_| frame.kind == Kind::Reference)?[..];
        let place = Place { file: fields.get_u64_le(), position: fields.get_u32_le(), length: fields.get_u32_le() };
        Some(Self { place, checksum: fields.get_u32_le() })
    }
}

/// What stands in a segment for the entry at `place`.
pub(crate) fn reference_to(entry: &FrameView<'_>, place: Place) -> Frame {
    let mut body = BytesMut::with_capacity(REFERENCE_BYTES);
    body.put_u64_le(place.file);
    [place.position, place.length, entry.checksum].into_iter().for_each(|field| body.put_u32_le(field));
    let FrameView { group, term, index, .. } = *entry;
    Frame {
        kind: Kind::Reference,
        group,
        term,
        index,
        payload: Payload { body: body.freeze(), ..entry.payload_head() },
    }
}

/// The length of the frame itself, or of the one that it refers to.
pub(crate) fn whole_length(frame: &FrameView<'_>) -> usize {
    Reference::in_frame(frame).map_or(frame.bytes.len(), |reference| reference.place.length as usize)
}

/// Replaces each reference among verified frames by its entry. After an error, only those before the first
/// that remains are left.
pub(crate) fn resolve(directory: &Directory, frames: &mut Vec<Bytes>) -> Result<(), Error> {
    let in_frame = |bytes: &Bytes| Reference::in_frame(&FrameView::trusted(bytes)?);
    let mut wanted =
        Vec::from_iter(frames.iter().enumerate().filter_map(|(slot, bytes)| Some((slot, in_frame(bytes)?))));
    wanted.sort_by_key(|(_, reference)| reference.place);
    let mut buffered_bytes = 0;
    let outcome = wanted
        .split_inclusive(|(_, reference)| {
            buffered_bytes += reference.place.length;
            let is_full = buffered_bytes >= BUFFER_BYTES;
            buffered_bytes *= u32::from(!is_full);
            is_full
        })
        .try_for_each(|together| read_together(directory, together, frames));
    outcome.inspect_err(|_| frames.truncate(frames.iter().take_while(|bytes| in_frame(bytes).is_none()).count()))
}

/// Takes neighbours in one read, and all into one buffer.
fn read_together(directory: &Directory, wanted: &[(usize, Reference)], frames: &mut [Bytes]) -> Result<(), Error> {
    let runs = wanted.chunk_by(|(_, one), (_, next)| {
        one.place.file == next.place.file && blocks_of(next.place).start <= blocks_of(one.place).end + GAP_BYTES
    });
    let span = |run: &[(usize, Reference)]| blocks_of(run[0].1.place).start..blocks_of(run[run.len() - 1].1.place).end;
    let mut buffer = ReadBuffer::of_at_least(runs.clone().map(span).map(|it| (it.end - it.start) as usize).sum());
    let (mut filled, mut found, mut opened) = (0, Vec::new(), None::<(u64, OpenFile)>);
    let outcome = runs.into_iter().try_for_each(|run| {
        let (number, Range { start, end }) = (run[0].1.place.file, span(run));
        let (_, file) = match opened.take_if(|(open, _)| *open == number) {
            Some(same) => opened.insert(same),
            None => opened.insert((number, directory.open(&file_name(number), Access::Blocks)?)),
        };
        let blocks = &mut buffer.as_mut()[filled..][..(end - start) as usize];
        file.read_exact_at(blocks, start)?;
        for (slot, Reference { place, checksum }) in run {
            let position = (place.range().start - start) as usize;
            let entry = FrameView::verified(&blocks[position..]).filter(|entry| entry.checksum == *checksum);
            let entry = entry.ok_or_else(|| file.damage(place.range().start, frame::MISMATCH))?;
            found.push((*slot, filled + position..filled + position + entry.bytes.len()));
        }
        filled += blocks.len();
        Ok(())
    });
    let buffer = Bytes::from_owner(buffer);
    found.into_iter().for_each(|(slot, range)| frames[slot] = buffer.slice(range));
    outcome
}
