//! The journal's latest writes, kept in the buffers they were written from, and the frames
//! that were carried out of freed files.

use std::collections::{BTreeMap, VecDeque};

use bytes::Bytes;

use super::Place;

#[derive(Clone)]
struct Write {
    file: u64,
    position: u64,
    bytes: Bytes,
}

pub struct Tail {
    writes: VecDeque<Write>,
    bytes: usize,
    max_bytes: usize,
    pub carried: BTreeMap<Place, Bytes>,
}

impl Tail {
    pub fn new(max_bytes: usize) -> Self {
        Self { writes: VecDeque::new(), bytes: 0, max_bytes, carried: BTreeMap::new() }
    }

    pub fn push(&mut self, file: u64, position: u64, bytes: Bytes) {
        self.bytes += bytes.len();
        self.writes.push_back(Write { file, position, bytes });
        self.forget_while(|tail, _| tail.bytes > tail.max_bytes);
    }

    /// Once files are moved, readers are sent to the segments.
    pub fn forget_through(&mut self, file: u64) {
        self.forget_while(|_, oldest| oldest.file <= file);
    }

    fn forget_while(&mut self, is_needless: impl Fn(&Self, &Write) -> bool) {
        while let Some(oldest) = self.writes.front().filter(|oldest| is_needless(self, oldest)) {
            self.bytes -= oldest.bytes.len();
            self.writes.pop_front();
        }
    }

    pub fn frame(&self, place: Place) -> Option<Bytes> {
        self.written_frame(place).or_else(|| self.carried.get(&place).cloned())
    }

    fn written_frame(&self, place: Place) -> Option<Bytes> {
        let range = place.range();
        let after = self.writes.partition_point(|write| (write.file, write.position) <= (place.file, range.start));
        let write = &self.writes[after.checked_sub(1)?];
        (write.file == place.file && range.end <= write.position + write.bytes.len() as u64)
            .then(|| write.bytes.slice((range.start - write.position) as usize..(range.end - write.position) as usize))
    }

    /// All writes of one file, if its first is still here.
    pub fn whole_file(&self, file: u64) -> Option<Self> {
        let writes: VecDeque<_> = self.writes.iter().filter(|write| write.file == file).cloned().collect();
        (writes.front()?.position == 0).then_some(Self { writes, ..Self::new(0) })
    }
}
