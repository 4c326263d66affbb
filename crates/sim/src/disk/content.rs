//! One file's bytes: what the cache shows, what is durable, and the changes in between.

use fastrand::Rng;

use super::Losses;

const SECTOR_BYTES: usize = 512;
static ZEROS: [u8; 4096] = [0; 4096];

#[derive(Clone)]
enum Change {
    Write { position: usize, bytes: Vec<u8> },
    Resize(usize),
}

impl Change {
    fn apply(&self, file: &mut Vec<u8>) {
        match self {
            Self::Write { position, bytes } => put(file, *position, bytes),
            Self::Resize(length) => resize(file, *length),
        }
    }
}

fn put(file: &mut Vec<u8>, position: usize, bytes: &[u8]) {
    if file.len() < position + bytes.len() {
        resize(file, position + bytes.len());
    }
    file[position..][..bytes.len()].copy_from_slice(bytes);
}

/// Unoptimised, `Vec::resize` takes a step for each byte.
fn resize(file: &mut Vec<u8>, length: usize) {
    file.truncate(length);
    file.reserve(length - file.len());
    while file.len() < length {
        file.extend_from_slice(&ZEROS[..ZEROS.len().min(length - file.len())]);
    }
}

#[derive(Clone, Default)]
pub struct Content {
    cached: Vec<u8>,
    durable: Vec<u8>,
    unsynced: Vec<Change>,
}

impl Content {
    pub fn cached(&self) -> &[u8] {
        &self.cached
    }

    pub fn length(&self) -> u64 {
        self.cached.len() as u64
    }

    pub fn write(&mut self, position: usize, bytes: &[u8]) {
        self.change(Change::Write { position, bytes: bytes.to_vec() });
    }

    pub fn resize(&mut self, length: usize) {
        self.change(Change::Resize(length));
    }

    fn change(&mut self, change: Change) {
        change.apply(&mut self.cached);
        self.unsynced.push(change);
    }

    pub fn sync(&mut self) {
        self.unsynced.drain(..).for_each(|change| change.apply(&mut self.durable));
    }

    /// Gives up on the unsynced bytes. The file system still records the length.
    pub fn fail_sync(&mut self, random: &mut Rng, losses: &mut Losses) {
        self.keep_some(random, losses);
        self.unsynced.push(Change::Resize(self.cached.len()));
    }

    pub fn lose_power(&mut self, random: &mut Rng, losses: &mut Losses) {
        self.keep_some(random, losses);
        self.drop_cache();
    }

    pub fn drop_cache(&mut self) {
        self.cached.clone_from(&self.durable);
        self.unsynced.iter().for_each(|change| change.apply(&mut self.cached));
    }

    pub fn flip(&mut self, position: usize, mask: u8) {
        self.cached[position] ^= mask;
        if let Some(byte) = self.durable.get_mut(position) {
            *byte ^= mask;
        }
    }

    /// Each change has a fate of its own, so a later one can survive where an earlier one does not.
    fn keep_some(&mut self, random: &mut Rng, losses: &mut Losses) {
        let loses_all = random.u8(..4) == 0;
        for change in std::mem::take(&mut self.unsynced) {
            match change {
                _ if loses_all => {}
                Change::Write { position, bytes } => self.keep_some_sectors(position, &bytes, random, losses),
                Change::Resize(length) if random.bool() => resize(&mut self.durable, length),
                Change::Resize(_) => {}
            }
        }
    }

    fn keep_some_sectors(&mut self, position: usize, bytes: &[u8], random: &mut Rng, losses: &mut Losses) {
        let end = position + bytes.len();
        let sectors = position / SECTOR_BYTES..end.div_ceil(SECTOR_BYTES);
        let (pattern, pivot) = (random.u8(..8), random.usize(sectors.start..=sectors.end));
        let mut kept = 0;
        for sector in sectors.clone() {
            let survives = match pattern {
                0 => false,
                1 => true,
                2 => sector < pivot,
                3 => sector >= pivot,
                4 => sector != pivot,
                5 => sector != sectors.start,
                _ => random.bool(),
            };
            if survives {
                let (from, until) = ((sector * SECTOR_BYTES).max(position), ((sector + 1) * SECTOR_BYTES).min(end));
                put(&mut self.durable, from, &bytes[from - position..until - position]);
                kept += 1;
            }
        }
        // A file's new length can be recorded before the bytes that made it grow.
        if end > self.durable.len() && random.bool() {
            resize(&mut self.durable, end);
        }

        losses.torn_writes += u64::from((1..sectors.len()).contains(&kept));
    }
}
