//! The few file operations that the store needs, and their errors with a path attached.

use std::{io, ops::Range, path::PathBuf, sync::Arc};

use bytes::Bytes;

use crate::{
    blocks::{BLOCK_BYTES, ReadBuffer, whole_blocks},
    error::{Damage, Error},
    window::Window,
};

/// Each sync waits for the device. One of everything waits once, but also for what other programs have written.
const MOST_SYNCED_APART: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Whole aligned blocks only, past the page cache where the file system allows.
    Blocks,
    Bytes,
}

/// A data directory. Names are relative to it, and `""` is the directory itself.
///
/// Nothing is durable before [`File::sync`], and no name before [`Disk::sync_folder`].
pub trait Disk: Send + Sync {
    fn path(&self, name: &str) -> PathBuf;
    fn open(&self, name: &str, access: Access, create: bool) -> io::Result<Box<dyn File>>;
    fn list(&self, folder: &str) -> io::Result<Vec<String>>;
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    fn remove(&self, name: &str) -> io::Result<()>;
    /// Succeeds if the folder exists already.
    fn create_folder(&self, folder: &str) -> io::Result<()>;
    fn sync_folder(&self, folder: &str) -> io::Result<()>;

    /// Gives a file a second name, which must be new.
    fn link(&self, _from: &str, _to: &str) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Syncs every file at once, or returns `None` if it cannot.
    fn sync_everything(&self) -> Option<io::Result<()>> {
        None
    }
}

pub trait File: Send + Sync {
    fn length(&self) -> io::Result<u64>;
    fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()>;
    fn write_all_at(&self, bytes: &[u8], position: u64) -> io::Result<()>;
    /// Sets the length and takes the space for it, so that writes within it find room.
    fn allocate(&self, length: u64) -> io::Result<()>;
    fn sync(&self) -> io::Result<()>;
    /// Makes later reads come from the device. After a failed sync the page cache can hold
    /// bytes that never reached it.
    fn drop_cache(&self) -> io::Result<()>;

    /// Gives whole blocks back to the file system, if it can take them. The length stays.
    fn free(&self, _blocks: Range<u64>) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Clone)]
pub(crate) struct Directory(pub Arc<dyn Disk>);

impl Directory {
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path(name)
    }

    pub fn damage(&self, name: &str, position: u64, finding: &'static str) -> Error {
        Error::Damaged(Damage { path: self.path(name), position, finding })
    }

    /// Opens a file that must exist.
    pub fn open(&self, name: &str, access: Access) -> Result<OpenFile, Error> {
        match self.0.open(name, access, false) {
            Ok(file) => Ok(OpenFile { file, path: self.path(name) }),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Err(self.damage(name, 0, "the file is missing")),
            Err(cause) => Err(Error::io("open", self.path(name), cause)),
        }
    }

    pub fn open_or_create(&self, name: &str, access: Access) -> Result<OpenFile, Error> {
        let path = self.path(name);
        match self.0.open(name, access, true) {
            Ok(file) => Ok(OpenFile { file, path }),
            Err(cause) => Err(Error::io("create", path, cause)),
        }
    }

    pub fn create_empty(&self, name: &str, access: Access) -> Result<OpenFile, Error> {
        self.remove(name)?;
        self.open_or_create(name, access)
    }

    pub fn list(&self, folder: &str) -> Result<Vec<String>, Error> {
        self.0.list(folder).map_err(|cause| Error::io("list", self.path(folder), cause))
    }

    /// Renames, and makes the new name durable.
    pub fn rename(&self, from: &str, to: &str) -> Result<(), Error> {
        self.0.rename(from, to).map_err(|cause| Error::io("rename", self.path(from), cause))?;
        self.sync_folder(to.rsplit_once('/').map_or("", |(folder, _)| folder))
    }

    /// Returns false if the file system has no such thing, or the two folders are on different ones.
    pub fn link(&self, from: &str, to: &str) -> Result<bool, Error> {
        use io::ErrorKind::{CrossesDevices, PermissionDenied, Unsupported};
        match self.0.link(from, to) {
            Err(cause) if matches!(cause.kind(), CrossesDevices | PermissionDenied | Unsupported) => Ok(false),
            linked => linked.map(|()| true).map_err(|cause| Error::io("link", self.path(to), cause)),
        }
    }

    pub fn exists(&self, name: &str) -> Result<bool, Error> {
        match self.open(name, Access::Bytes) {
            Err(Error::Damaged(_)) => Ok(false),
            opened => opened.map(|_| true),
        }
    }

    /// Succeeds if the file is gone already.
    pub fn remove(&self, name: &str) -> Result<(), Error> {
        match self.0.remove(name) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(Error::io("remove", self.path(name), cause)),
            _ => Ok(()),
        }
    }

    pub fn create_folder(&self, folder: &str) -> Result<(), Error> {
        self.0.create_folder(folder).map_err(|cause| Error::io("create", self.path(folder), cause))
    }

    pub fn sync_folder(&self, folder: &str) -> Result<(), Error> {
        let failed = |cause| Error::SyncFailed { path: self.path(folder), cause };
        self.0.sync_folder(folder).map_err(failed)
    }

    pub fn sync_files(&self, names: &[String]) -> Result<(), Error> {
        if names.len() > MOST_SYNCED_APART
            && let Some(synced) = self.0.sync_everything()
        {
            return synced.map_err(|cause| Error::SyncFailed { path: self.path(""), cause });
        }
        names.iter().try_for_each(|name| self.open(name, Access::Bytes)?.sync())
    }
}

pub(crate) struct OpenFile {
    file: Box<dyn File>,
    path: PathBuf,
}

impl OpenFile {
    pub fn damage(&self, position: u64, finding: &'static str) -> Error {
        Error::Damaged(Damage { path: self.path.clone(), position, finding })
    }

    fn failed(&self, action: &'static str) -> impl Fn(io::Error) -> Error {
        move |cause| Error::io(action, self.path.clone(), cause)
    }

    pub fn length(&self) -> Result<u64, Error> {
        self.file.length().map_err(self.failed("measure"))
    }

    pub fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> Result<(), Error> {
        self.file.read_exact_at(buffer, position).map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => self.damage(position, "the file was cut short"),
            _ => self.failed("read")(cause),
        })
    }

    /// Reads any range of a file that is written in whole blocks.
    pub fn read(&self, range: Range<u64>) -> Result<Bytes, Error> {
        let lead = range.start as usize % BLOCK_BYTES;
        let end = lead + (range.end - range.start) as usize;
        let mut buffer = ReadBuffer::of_at_least(whole_blocks(end));
        self.read_exact_at(&mut buffer.as_mut()[..whole_blocks(end)], range.start - lead as u64)?;
        Ok(Bytes::from_owner(buffer).slice(lead..end))
    }

    /// Makes the file's whole blocks durable, to be read from the device.
    pub fn durable_blocks(&self) -> Result<Window, Error> {
        self.sync()?;
        self.file.drop_cache().map_err(self.failed("read"))?;
        let length = self.length()?;
        Ok(Window::up_to(length - length % BLOCK_BYTES as u64))
    }

    pub fn write_at(&self, bytes: &[u8], position: u64) -> Result<(), Error> {
        self.file.write_all_at(bytes, position).map_err(self.failed("write"))
    }

    pub fn free(&self, blocks: Range<u64>) -> Result<(), Error> {
        self.file.free(blocks).map_err(self.failed("free blocks of"))
    }

    /// Durably sets the length.
    pub fn allocate(&self, length: u64) -> Result<(), Error> {
        self.file.allocate(length).map_err(self.failed("allocate"))?;
        self.sync()
    }

    pub fn sync(&self) -> Result<(), Error> {
        self.file.sync().map_err(|cause| Error::SyncFailed { path: self.path.clone(), cause })
    }
}
