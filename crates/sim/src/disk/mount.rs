//! One process's calls to the device. All of them fail once the process is dead.

use std::{
    io::{self, ErrorKind},
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::{Mutex, MutexGuard};
use store::{Access, BLOCK_BYTES, Disk, File};

use super::{
    Action,
    device::Device,
    names::{Entry, FileNumber, folder_of},
};

#[derive(Clone)]
pub struct Mount {
    pub device: Arc<Mutex<Device>>,
    pub process: u64,
}

impl Mount {
    fn device(&self) -> io::Result<MutexGuard<'_, Device>> {
        let device = self.device.lock();
        if device.process == Some(self.process) { Ok(device) } else { Err(io::Error::other("the process is dead")) }
    }

    /// Begins an operation that needs `name` to exist.
    fn begin(&self, action: Action, name: &str) -> io::Result<MutexGuard<'_, Device>> {
        let mut device = self.device()?;
        device.names.get(name).ok_or(ErrorKind::NotFound)?;
        device.begin(action, name, None)?;
        Ok(device)
    }
}

fn begin_create(device: &mut Device, name: &str) -> io::Result<()> {
    device.names.get(folder_of(name)).ok_or(ErrorKind::NotFound)?;
    device.begin(Action::Create, name, None)?;
    // A full disk may or may not have room for one more name.
    if device.free_bytes() == 0 && device.random.bool() { Err(ErrorKind::StorageFull.into()) } else { Ok(()) }
}

impl Disk for Mount {
    fn path(&self, name: &str) -> PathBuf {
        Path::new(name).to_owned()
    }

    fn open(&self, name: &str, access: Access, create: bool) -> io::Result<Box<dyn File>> {
        let mut device = self.device()?;
        let number = match device.names.get(name) {
            Some(Entry::File(number)) => number,
            Some(Entry::Folder) => return Err(ErrorKind::IsADirectory.into()),
            None if create => begin_create(&mut device, name).map(|()| device.create_file(name))?,
            None => return Err(ErrorKind::NotFound.into()),
        };
        Ok(Box::new(OpenFile { mount: self.clone(), name: name.to_owned(), number, access }))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let mut device = self.device()?;
        device.names.get(folder).ok_or(ErrorKind::NotFound)?;
        let inside = device.names.iter().filter(|(name, _)| folder_of(name) == folder);
        let mut names: Vec<_> = inside.map(|(name, _)| name[folder.len()..].trim_start_matches('/').into()).collect();
        device.random.shuffle(&mut names);
        Ok(names)
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.begin(Action::Rename, from)?.names.rename(from, to);
        Ok(())
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.begin(Action::Remove, name)?.names.change(&[(name, None)]);
        Ok(())
    }

    fn link(&self, from: &str, to: &str) -> io::Result<()> {
        let mut device = self.device()?;
        let entry = device.names.get(from).ok_or(ErrorKind::NotFound)?;
        if device.names.get(to).is_some() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        begin_create(&mut device, to)?;
        device.names.change(&[(to, Some(entry))]);
        Ok(())
    }

    fn create_folder(&self, folder: &str) -> io::Result<()> {
        let mut device = self.device()?;
        if device.names.get(folder).is_none() {
            begin_create(&mut device, folder)?;
            device.names.change(&[(folder, Some(Entry::Folder))]);
        }
        Ok(())
    }

    fn sync_folder(&self, folder: &str) -> io::Result<()> {
        self.begin(Action::SyncFolder, folder)?.names.sync(folder);
        Ok(())
    }
}

struct OpenFile {
    mount: Mount,
    name: String,
    number: FileNumber,
    access: Access,
}

impl OpenFile {
    fn begin(&self, action: Action) -> io::Result<MutexGuard<'_, Device>> {
        let mut device = self.mount.device()?;
        device.begin(action, &self.name, Some(self.number))?;
        Ok(device)
    }

    fn check_alignment(&self, buffer: &[u8], position: u64) {
        let numbers = [buffer.as_ptr().addr(), buffer.len(), position as usize];
        let aligned = buffer.is_empty() || numbers.iter().all(|number| number.is_multiple_of(BLOCK_BYTES));
        assert!(aligned || self.access == Access::Bytes, "{}: direct IO would refuse {numbers:?}", self.name);
    }

    /// How far the file can get toward `end`, and the error if that falls short.
    fn reach(&self, device: &mut Device, end: u64) -> (u64, io::Result<()>) {
        let limit = device.free_bytes().saturating_add(device.content(self.number).length());
        if end <= limit { (end, Ok(())) } else { (limit, Err(ErrorKind::StorageFull.into())) }
    }
}

impl File for OpenFile {
    fn length(&self) -> io::Result<u64> {
        Ok(self.mount.device()?.content(self.number).length())
    }

    fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()> {
        self.check_alignment(buffer, position);
        let mut device = self.mount.device()?;
        let range = position as usize..position as usize + buffer.len();
        buffer.copy_from_slice(device.content(self.number).cached().get(range).ok_or(ErrorKind::UnexpectedEof)?);
        Ok(())
    }

    fn write_all_at(&self, bytes: &[u8], position: u64) -> io::Result<()> {
        self.check_alignment(bytes, position);
        let mut device = self.begin(Action::Write)?;
        let (end, outcome) = self.reach(&mut device, position + bytes.len() as u64);
        if end > position {
            device.content(self.number).write(position as usize, &bytes[..(end - position) as usize]);
        }
        outcome
    }

    fn allocate(&self, length: u64) -> io::Result<()> {
        let mut device = self.begin(Action::Allocate)?;
        let (end, outcome) = self.reach(&mut device, length);
        // Some file systems keep what they got before they ran out.
        if outcome.is_ok() || device.random.bool() {
            device.content(self.number).resize(end as usize);
        }
        outcome
    }

    fn sync(&self) -> io::Result<()> {
        let mut device = self.begin(Action::Sync)?;
        if !device.lies {
            device.content(self.number).sync();
        }
        Ok(())
    }

    /// The blocks read as zeros, and still count as used.
    fn free(&self, blocks: Range<u64>) -> io::Result<()> {
        let zeros = vec![0; (blocks.end - blocks.start) as usize];
        self.begin(Action::Allocate)?.content(self.number).write(blocks.start as usize, &zeros);
        Ok(())
    }

    fn drop_cache(&self) -> io::Result<()> {
        self.mount.device()?.content(self.number).drop_cache();
        Ok(())
    }
}
