//! [`Disk`] on a real file system.

use std::{
    fs::{self, OpenOptions, TryLockError},
    io,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use rustix::{fs::FallocateFlags, io::Errno};

use crate::{
    disk::{Access, Disk, File},
    error::Error,
};

/// A data directory, locked for as long as this value lives.
pub struct FileSystem {
    root: PathBuf,
    lock: fs::File,
}

impl FileSystem {
    /// Creates the directory if it is missing.
    pub fn lock(root: &Path) -> Result<Self, Error> {
        let failed = |action| move |cause| Error::io(action, root.to_owned(), cause);
        let absolute = std::path::absolute(root).map_err(failed("resolve"))?;
        create_durably(&absolute).map_err(failed("create the data directory"))?;
        let lock = fs::File::open(&absolute).map_err(failed("open"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { root: absolute, lock }),
            Err(TryLockError::WouldBlock) => Err(Error::Locked { dir: absolute }),
            Err(TryLockError::Error(cause)) => Err(failed("lock")(cause)),
        }
    }
}

/// Closing is not enough while a child that another thread has forked still shares the descriptor.
impl Drop for FileSystem {
    fn drop(&mut self) {
        let _ = self.lock.unlock();
    }
}

fn create_durably(folder: &Path) -> io::Result<()> {
    match folder.parent() {
        Some(parent) if !folder.exists() => {
            create_durably(parent)?;
            fs::create_dir_all(folder)?;
            fs::File::open(parent)?.sync_all()
        }
        _ => Ok(()),
    }
}

impl Disk for FileSystem {
    fn path(&self, name: &str) -> PathBuf {
        if name.is_empty() { self.root.clone() } else { self.root.join(name) }
    }

    fn open(&self, name: &str, access: Access, create: bool) -> io::Result<Box<dyn File>> {
        let file = OpenOptions::new().read(true).write(true).create(create).open(self.path(name))?;
        if access == Access::Blocks {
            #[cfg(target_os = "linux")]
            match rustix::fs::fcntl_setfl(&file, rustix::fs::OFlags::DIRECT) {
                // A file system without direct IO is as safe through its page cache.
                Ok(()) | Err(Errno::INVAL) => {}
                Err(cause) => return Err(cause.into()),
            }
        }
        Ok(Box::new(file))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        fs::read_dir(self.path(folder))?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        fs::rename(self.path(from), self.path(to))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        fs::remove_file(self.path(name))
    }

    fn create_folder(&self, folder: &str) -> io::Result<()> {
        fs::create_dir_all(self.path(folder))
    }

    fn sync_folder(&self, folder: &str) -> io::Result<()> {
        fs::File::open(self.path(folder))?.sync_all()
    }

    /// Only where the blocks inside a file can be freed, or one lasting batch would keep all of it.
    #[cfg(target_os = "linux")]
    fn link(&self, from: &str, to: &str) -> io::Result<()> {
        let file = OpenOptions::new().write(true).open(self.path(from))?;
        let past_end = file.length()?;
        match punch(&file, past_end..past_end + crate::BLOCK_BYTES as u64) {
            Err(Errno::OPNOTSUPP) => return Err(io::ErrorKind::Unsupported.into()),
            probed => probed?,
        }
        fs::hard_link(self.path(from), self.path(to))
    }

    #[cfg(target_os = "linux")]
    fn sync_everything(&self) -> Option<io::Result<()>> {
        use std::os::unix::fs::MetadataExt;
        // Through FUSE or a network, the call may return before the other side has synced.
        const EXT4_AND_XFS: [rustix::fs::FsWord; 2] = [0xEF53, 0x5846_5342];
        // The lock has been open since the start, so it hears of every failure since then.
        let is_beside_lock =
            fs::metadata(self.path(crate::segment::FOLDER)).ok()?.dev() == self.lock.metadata().ok()?.dev();
        let is_sound = is_beside_lock
            && EXT4_AND_XFS.contains(&rustix::fs::fstatfs(&self.lock).ok()?.f_type)
            && reports_failed_syncs(&rustix::system::uname().release().to_string_lossy());
        is_sound.then(|| Ok(rustix::fs::syncfs(&self.lock)?))
    }
}

#[cfg(target_os = "linux")]
fn punch(file: &fs::File, blocks: std::ops::Range<u64>) -> Result<(), Errno> {
    let flags = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
    rustix::fs::fallocate(file, flags, blocks.start, blocks.end - blocks.start)
}

/// Before Linux 5.17, `syncfs` could succeed when the file system had failed.
#[cfg(target_os = "linux")]
fn reports_failed_syncs(release: &str) -> bool {
    release.split(['.', '-']).map_while(|part| part.parse::<u32>().ok()).ge([5, 17])
}

impl File for fs::File {
    fn length(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()> {
        FileExt::read_exact_at(self, buffer, position)
    }

    fn write_all_at(&self, bytes: &[u8], position: u64) -> io::Result<()> {
        FileExt::write_all_at(self, bytes, position)
    }

    fn allocate(&self, length: u64) -> io::Result<()> {
        match rustix::fs::fallocate(self, FallocateFlags::empty(), 0, length) {
            Ok(()) | Err(Errno::OPNOTSUPP) => self.set_len(length),
            Err(cause) => Err(cause.into()),
        }
    }

    fn sync(&self) -> io::Result<()> {
        self.sync_data()
    }

    #[cfg(target_os = "linux")]
    fn free(&self, blocks: std::ops::Range<u64>) -> io::Result<()> {
        match punch(self, blocks) {
            Ok(()) | Err(Errno::OPNOTSUPP) => Ok(()),
            Err(cause) => Err(cause.into()),
        }
    }

    fn drop_cache(&self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        rustix::fs::fadvise(self, 0, None, rustix::fs::Advice::DontNeed)?;
        Ok(())
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_lock_ends_with_its_owner_though_the_descriptor_is_shared() {
        let folder = tempfile::tempdir().unwrap();
        let owner = FileSystem::lock(folder.path()).unwrap();
        let _inherited = owner.lock.try_clone().unwrap();
        assert!(matches!(FileSystem::lock(folder.path()), Err(Error::Locked { .. })));
        drop(owner);
        FileSystem::lock(folder.path()).unwrap();
    }

    #[test]
    fn only_a_kernel_that_reports_failures_syncs_everything_at_once() {
        let releases = ["4.19.0", "5.4.0-150-generic", "5.16.20", "5.17-rc3", "6.1.0-18-amd64", "10.0", "odd"];
        assert_eq!(releases.map(reports_failed_syncs), [false, false, false, true, true, true, false]);
    }
}
