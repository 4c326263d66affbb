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
    frame::{Frame, FrameView, Kind, Payload},
    journal::Place,
    segment,
};

const BLOCK: u64 = BLOCK_BYTES as u64;
const REFERENCE_BYTES: usize = 20;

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

/// Replaces each reference among a segment's verified frames by its entry. After an error, only those before it are left.
pub(crate) fn resolve(directory: &Directory, frames: &mut Vec<Bytes>) -> Result<(), Error> {
    let in_frame = |(slot, bytes): (_, &Bytes)| Some((slot, Reference::in_frame(&FrameView::trusted(bytes)?)?));
    let references = Vec::from_iter(frames.iter().enumerate().filter_map(in_frame));
    if references.is_empty() {
        return Ok(());
    }
    let runs = Vec::from_iter(references.chunk_by(|(_, one), (_, next)| {
        let end = blocks_of(one.place).end;
        one.place.file == next.place.file && (end..=end + BLOCK).contains(&blocks_of(next.place).start)
    }));
    let spans = runs.iter().map(|run| {
        let (first, last) = (run[0].1.place, run[run.len() - 1].1.place);
        (first.file, blocks_of(first).start..blocks_of(last).end)
    });
    let spans = Vec::from_iter(spans);
    let (read, mut outcome) = read_spans(directory, &spans);
    let mut whole = runs[..read.len()].iter().map(|run| run.len()).sum();
    let found = runs.iter().zip(&spans).zip(&read).flat_map(|((run, (_, span)), bytes)| {
        run.iter()
            .map(move |(slot, reference)| (*slot, reference, bytes, u64::from(reference.place.position) - span.start))
    });
    for (number, (slot, Reference { place, checksum }, bytes, start)) in found.enumerate() {
        match FrameView::verified(&bytes[start as usize..]).filter(|entry| entry.checksum == *checksum) {
            Some(entry) => frames[slot] = bytes.slice_ref(entry.bytes),
            None => {
                let finding = "a frame does not match its checksum";
                (whole, outcome) =
                    (number, Err(directory.damage(&file_name(place.file), place.range().start, finding)));
                break;
            }
        }
    }
    frames.truncate(references.get(whole).map_or(usize::MAX, |(slot, _)| *slot));
    outcome
}

/// Reads blocks of bulk files into one buffer, as far as that succeeds.
fn read_spans(directory: &Directory, spans: &[(u64, Range<u64>)]) -> (Vec<Bytes>, Result<(), Error>) {
    let length = |span: &Range<u64>| (span.end - span.start) as usize;
    let mut buffer = ReadBuffer::of_at_least(spans.iter().map(|(_, span)| length(span)).sum());
    let (mut filled, mut opened) = (Vec::<Range<usize>>::new(), None::<(u64, OpenFile)>);
    let outcome = spans.iter().try_for_each(|(number, span)| {
        let file = match opened.take().filter(|(open, _)| open == number) {
            Some((_, file)) => file,
            None => directory.open(&file_name(*number), Access::Blocks)?,
        };
        let start = filled.last().map_or(0, |earlier| earlier.end);
        file.read_exact_at(&mut buffer.as_mut()[start..][..length(span)], span.start)?;
        filled.push(start..start + length(span));
        opened = Some((*number, file));
        Ok(())
    });
    let buffer = Bytes::from_owner(buffer);
    (filled.into_iter().map(|range| buffer.slice(range)).collect(), outcome)
}
