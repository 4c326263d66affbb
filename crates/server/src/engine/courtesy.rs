//! Makes large reads, rewrites and deletions give way to producers that wait for small syncs.
//!
//! A sync waits for all that the device was given before it. So while such producers are about, other work is
//! done a piece at a time, with rests between. Under bulk writes it is not, since it could then never catch up.

use std::{
    fs, io,
    ops::Range,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc::{Receiver, Sender},
    },
    thread,
    time::Instant,
};

use parking_lot::Mutex;
use store::{Access, Disk, File};

/// Up to this, a round of the journal is a small one, and a read or a write waits for nobody.
pub const SMALL_BYTES: usize = 64 << 10;
/// Small rounds count as bulk writes once they come to this within `SMALL_ROUND_COUNTS_MS`.
const TRICKLE_BYTES: u64 = 1 << 20;
const SMALL_ROUND_COUNTS_MS: u64 = 100;
const BULK_COUNTS_MS: u64 = 1000;
const READ_BYTES: usize = 256 << 10;
const WRITE_BYTES: usize = 128 << 10;
/// A file system that discards what is freed keeps the device busy for about as long as writing it did.
const FREE_BYTES: u64 = 256 << 10;
const HOLD_RECORDS: [&str; 2] = [".segment", ".bulk"];

pub struct Courtesy {
    started: Instant,
    /// Of the time, what other work may take.
    percent: u32,
    applies_until_ms: AtomicU64,
    is_waived_until_ms: AtomicU64,
    /// The number of the current period, and what was written in it.
    written: Mutex<(u64, u64)>,
    turn: Mutex<()>,
}

impl Courtesy {
    pub fn new(percent: u32) -> Self {
        let (applies_until_ms, is_waived_until_ms, written, turn) = Default::default();
        Self { started: Instant::now(), percent, applies_until_ms, is_waived_until_ms, written, turn }
    }

    pub fn note_round(&self, bytes: usize, now: Instant) {
        let (now_ms, mut written) = (self.ms_at(now), self.written.lock());
        let period = now_ms / SMALL_ROUND_COUNTS_MS;
        *written = (period, bytes as u64 + if written.0 == period { written.1 } else { 0 });
        match bytes <= SMALL_BYTES && written.1 <= TRICKLE_BYTES {
            true => self.applies_until_ms.store(now_ms + SMALL_ROUND_COUNTS_MS, Relaxed),
            false => self.is_waived_until_ms.store(now_ms + BULK_COUNTS_MS, Relaxed),
        }
    }

    /// The most that one piece of work should read just now.
    pub fn piece_bytes(&self) -> usize {
        if self.applies() { READ_BYTES } else { usize::MAX }
    }

    fn ms_at(&self, now: Instant) -> u64 {
        now.duration_since(self.started).as_millis() as u64
    }

    fn applies_at(&self, now: Instant) -> bool {
        let period = self.is_waived_until_ms.load(Relaxed)..self.applies_until_ms.load(Relaxed);
        self.percent < 100 && period.contains(&self.ms_at(now))
    }

    fn applies(&self) -> bool {
        self.applies_at(Instant::now())
    }

    fn take_turn(&self, piece: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let (_turn, started) = (self.turn.lock(), Instant::now());
        piece()?;
        thread::sleep(started.elapsed() * (100 - self.percent) / self.percent);
        Ok(())
    }
}

pub struct CourteousDisk {
    pub disk: Arc<dyn Disk>,
    pub courtesy: Arc<Courtesy>,
    /// To [`free_gradually`].
    pub discarded: Sender<PathBuf>,
}

impl Disk for CourteousDisk {
    fn path(&self, name: &str) -> PathBuf {
        self.disk.path(name)
    }

    fn open(&self, name: &str, access: Access, create: bool) -> io::Result<Box<dyn File>> {
        let file = self.disk.open(name, access, create)?;
        Ok(Box::new(CourteousFile { file, courtesy: self.courtesy.clone() }))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        self.disk.list(folder)
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.disk.rename(from, to)
    }

    /// The name goes at once. Should the node stop, the next start removes what is left, as it does any stray segment.
    fn remove(&self, name: &str) -> io::Result<()> {
        let is_large = || fs::metadata(self.path(name)).is_ok_and(|file| file.len() > FREE_BYTES);
        if HOLD_RECORDS.iter().any(|extension| name.ends_with(extension))
            && self.courtesy.applies()
            && is_large()
            && let aside = format!("{name}.discarded.segment")
            && self.disk.rename(name, &aside).is_ok()
        {
            return self.discarded.send(self.path(&aside)).or_else(|_| self.disk.remove(&aside));
        }
        self.disk.remove(name)
    }

    fn create_folder(&self, folder: &str) -> io::Result<()> {
        self.disk.create_folder(folder)
    }

    fn sync_folder(&self, folder: &str) -> io::Result<()> {
        self.disk.sync_folder(folder)
    }
}

pub fn free_gradually(courtesy: &Courtesy, discarded: Receiver<PathBuf>) {
    for path in discarded {
        if let Err(error) = shrink(courtesy, &path).and(fs::remove_file(&path))
            && error.kind() != io::ErrorKind::NotFound
        {
            tracing::warn!(?path, "cannot free a discarded segment: {error}");
        }
    }
}

fn shrink(courtesy: &Courtesy, path: &Path) -> io::Result<()> {
    let file = fs::OpenOptions::new().write(true).open(path)?;
    let metadata = file.metadata()?;
    // Another link is somebody's backup.
    let length = if metadata.nlink() == 1 { metadata.len() } else { 0 };
    let lengths = (0..length / FREE_BYTES).rev().take_while(|_| courtesy.applies());
    lengths.map(|pieces| pieces * FREE_BYTES).try_for_each(|length| {
        // Blocks are discarded when their release is durable.
        courtesy.take_turn(|| file.set_len(length).and_then(|()| file.sync_data()))
    })
}

struct CourteousFile {
    file: Box<dyn File>,
    courtesy: Arc<Courtesy>,
}

impl CourteousFile {
    fn gives_way(&self, bytes: usize) -> bool {
        bytes > SMALL_BYTES && self.courtesy.applies()
    }
}

impl File for CourteousFile {
    fn length(&self) -> io::Result<u64> {
        self.file.length()
    }

    fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()> {
        if !self.gives_way(buffer.len()) {
            return self.file.read_exact_at(buffer, position);
        }
        let mut pieces = buffer.chunks_mut(READ_BYTES).zip((position..).step_by(READ_BYTES));
        pieces.try_for_each(|(piece, position)| self.courtesy.take_turn(|| self.file.read_exact_at(piece, position)))
    }

    fn write_all_at(&self, bytes: &[u8], position: u64) -> io::Result<()> {
        if !self.gives_way(bytes.len()) {
            return self.file.write_all_at(bytes, position);
        }
        // A sync that fails here fails the write, so nothing comes to rest on these bytes.
        bytes.chunks(WRITE_BYTES).zip((position..).step_by(WRITE_BYTES)).try_for_each(|(piece, position)| {
            self.courtesy.take_turn(|| self.file.write_all_at(piece, position).and_then(|()| self.file.sync()))
        })
    }

    fn allocate(&self, length: u64) -> io::Result<()> {
        self.file.allocate(length)
    }

    fn sync(&self) -> io::Result<()> {
        self.file.sync()
    }

    fn drop_cache(&self) -> io::Result<()> {
        self.file.drop_cache()
    }

    /// This holds up the mover. Should that stop the producers, courtesy ends with their rounds.
    fn free(&self, mut blocks: Range<u64>) -> io::Result<()> {
        while self.gives_way((blocks.end - blocks.start) as usize) {
            let piece = blocks.start..blocks.end.min(blocks.start + FREE_BYTES);
            blocks.start = piece.end;
            self.courtesy.take_turn(|| self.file.free(piece).and_then(|()| self.file.sync()))?;
        }
        if blocks.is_empty() { Ok(()) } else { self.file.free(blocks) }
    }
}

#[cfg(test)]
mod tests {
    use std::{sync::mpsc, time::Duration};

    use store::FileSystem;

    use super::*;

    #[test]
    fn it_applies_after_small_rounds_unless_bulk_writes_are_recent() {
        let after = |percent, rounds: &[(u64, usize)], now_ms| {
            let courtesy = Courtesy::new(percent);
            let at = |ms| courtesy.started + Duration::from_millis(ms);
            rounds.iter().for_each(|(ms, bytes)| courtesy.note_round(*bytes, at(*ms)));
            courtesy.applies_at(at(now_ms))
        };
        let large = SMALL_BYTES + 1;
        assert!(after(40, &[(0, 1)], 99) && after(40, &[(0, large), (990, 1)], 1000));
        assert!(!after(40, &[], 0) && !after(40, &[(0, 1)], 100) && !after(100, &[(0, 1)], 0));
        assert!(!after(40, &[(0, large), (990, 1)], 999));
        let (stream, trickle) = ([(0, SMALL_BYTES); 17], Vec::from_iter((0..50).map(|n| (10 * n, SMALL_BYTES))));
        assert!(after(40, &stream[1..], 1) && !after(40, &stream, 1) && after(40, &trickle, 500));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn blocks_that_are_freed_in_pieces_are_just_those_asked_for() {
        const BLOCK: u64 = store::BLOCK_BYTES as u64;
        let courtesy = Arc::new(Courtesy::new(99));
        courtesy.applies_until_ms.store(u64::MAX, Relaxed);
        let file = CourteousFile { file: Box::new(tempfile::tempfile().unwrap()), courtesy };
        let mut bytes = vec![1; 4 * FREE_BYTES as usize];
        for end in [2 * BLOCK, FREE_BYTES, 2 * FREE_BYTES + BLOCK, 2 * FREE_BYTES + 2 * BLOCK] {
            bytes.fill(1);
            file.write_all_at(&bytes, 0).unwrap();
            file.free(BLOCK..end).unwrap();
            file.read_exact_at(&mut bytes, 0).unwrap();
            assert!((0..).zip(&bytes).all(|(position, byte)| (*byte == 0) == (BLOCK..end).contains(&position)));
        }
    }

    #[test]
    fn pieces_make_the_whole_and_a_discarded_segment_goes_without_harm_to_its_other_links() {
        let (folder, courtesy) = (tempfile::tempdir().unwrap(), Arc::new(Courtesy::new(99)));
        courtesy.applies_until_ms.store(u64::MAX, Relaxed);
        let (discarded, to_free) = mpsc::channel();
        let inner = Arc::new(FileSystem::lock(folder.path()).unwrap());
        let disk = CourteousDisk { disk: inner, courtesy: courtesy.clone(), discarded };
        let written = Vec::from_iter((0..3 * READ_BYTES + 5).map(|position| (position % 251) as u8));
        for name in ["lone.segment", "linked.segment"] {
            let (file, mut read) = (disk.open(name, Access::Bytes, true).unwrap(), vec![0; written.len() - 7]);
            file.write_all_at(&written, 0).unwrap();
            file.read_exact_at(&mut read, 7).unwrap();
            assert!(read == written[7..]);
        }
        fs::hard_link(disk.path("linked.segment"), disk.path("backup")).unwrap();
        disk.remove("lone.segment").unwrap();
        disk.remove("linked.segment").unwrap();
        assert!(!disk.path("lone.segment").exists() && disk.path("lone.segment.discarded.segment").exists());

        drop(disk);
        free_gradually(&courtesy, to_free);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        assert!(fs::read(folder.path().join("backup")).unwrap() == written);
    }
}
