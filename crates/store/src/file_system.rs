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
    _lock: fs::File,
}

impl FileSystem {
    /// Creates the directory if it is missing.
    pub fn lock(root: &Path) -> Result<Self, Error> {
        let failed = |action| move |cause| Error::io(action, root.to_owned(), cause);
        let absolute = std::path::absolute(root).map_err(failed("resolve"))?;
        create_durably(&absolute).map_err(failed("create the data directory"))?;
        let lock = fs::File::open(&absolute).map_err(failed("open"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { root: absolute, _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(Error::Locked { dir: absolute }),
            Err(TryLockError::Error(cause)) => Err(failed("lock")(cause)),
        }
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

    fn drop_cache(&self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        rustix::fs::fadvise(self, 0, None, rustix::fs::Advice::DontNeed)?;
        Ok(())
    }
}
