//! Tells, in 3.25 bytes an entry, where in a sorted run a digest could be.
//!
//! A digest's top bits choose a bucket of about 16 entries, and its lowest 24 bits are kept. So about
//! one digest in a million that is not there is looked for on the disk.

const BUCKET_ENTRIES: usize = 16;
/// Nearly every bucket fits in this many tags, which are compared without a branch.
const WINDOW: usize = 32;
/// Digests whose buckets are fetched together, so that their cache misses overlap.
const GROUP: usize = 64;

#[derive(Debug)]
pub struct Filter {
    /// The rank of each bucket's first entry, and then the count of all.
    pub starts: Vec<u32>,
    /// Each entry's lowest 16 bits, and then a window of zeros.
    pub tags: Vec<u16>,
    /// Its next 8 bits, which are seldom read.
    pub checks: Vec<u8>,
}

fn bucket_of(digest: u128, buckets: usize) -> usize {
    (((digest >> 64) * buckets as u128) >> 64) as usize
}

impl Filter {
    /// The lengths of its three lists.
    pub fn lengths(buckets: usize, entries: usize) -> [usize; 3] {
        [buckets + 1, entries + WINDOW, entries]
    }

    /// Visits the position of each digest that may be there, with each rank that it may have.
    pub fn candidates(&self, digests: &[u128], mut visit: impl FnMut(usize, usize)) {
        let buckets = self.starts.len() - 1;
        let mut bounds = [(0, 0); GROUP];
        for (first, group) in (0..).step_by(GROUP).zip(digests.chunks(GROUP)) {
            for (bound, &digest) in bounds.iter_mut().zip(group) {
                let bucket = bucket_of(digest, buckets);
                *bound = (self.starts[bucket] as usize, self.starts[bucket + 1] as usize);
            }
            // Only fetches both ends of each window. A loop this short has more misses in flight than the next.
            let ends = bounds[..group.len()].iter().map(|&(start, _)| self.tags[start] ^ self.tags[start + WINDOW - 1]);
            std::hint::black_box(ends.fold(0, |all, tags| all ^ tags));
            for (position, (&(start, end), &digest)) in (first..).zip(bounds.iter().zip(group)) {
                let (tag, check) = (digest as u16, (digest >> 16) as u8);
                let window = &self.tags[start..start + WINDOW];
                if window.iter().fold(end - start > WINDOW, |is_there, known| is_there | (*known == tag)) {
                    let ranks = (start..end).filter(|&rank| (self.tags[rank], self.checks[rank]) == (tag, check));
                    ranks.for_each(|rank| visit(position, rank));
                }
            }
        }
    }
}

pub struct FilterBuilder(Filter);

impl FilterBuilder {
    pub fn for_at_most(entries: usize) -> Self {
        let [starts, tags, checks] = Filter::lengths(entries / BUCKET_ENTRIES + 1, entries);
        Self(Filter { starts: vec![0; starts], tags: Vec::with_capacity(tags), checks: Vec::with_capacity(checks) })
    }

    /// In rising order.
    pub fn push(&mut self, digest: u128) {
        let Filter { starts, tags, checks } = &mut self.0;
        let bucket = bucket_of(digest, starts.len() - 1);
        starts[bucket + 1] += 1;
        tags.push(digest as u16);
        checks.push((digest >> 16) as u8);
    }

    pub fn finish(self) -> Filter {
        let Self(mut filter) = self;
        for bucket in 1..filter.starts.len() {
            filter.starts[bucket] += filter.starts[bucket - 1];
        }
        filter.tags.extend([0; WINDOW]);
        filter.tags.shrink_to_fit();
        filter.checks.shrink_to_fit();
        filter
    }
}
