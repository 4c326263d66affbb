use std::{
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use crate::Error;

/// A file that has proved writable before the run. Until it is written, it keeps what it held, or is not left behind.
pub struct Destination {
    path: PathBuf,
    file: File,
    is_placeholder: bool,
}

impl Destination {
    pub fn claim(path: &Path) -> Result<Self, Error> {
        let is_placeholder = fs::symlink_metadata(path).is_err();
        let file = File::options().append(true).create(true).open(path);
        Ok(Self {
            file: file.map_err(|cause| Error::Write { path: path.into(), cause })?,
            path: path.into(),
            is_placeholder,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Empties it.
    pub fn open(&mut self) -> Result<File, Error> {
        self.is_placeholder = false;
        let emptied = if self.path.is_file() { self.file.set_len(0) } else { Ok(()) };
        emptied.and_then(|()| self.file.try_clone()).map_err(|cause| self.failed(cause))
    }

    pub fn write(&mut self, text: &str) -> Result<(), Error> {
        match self.open()?.write_all(text.as_bytes()) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(self.failed(cause)),
            _ => Ok(()),
        }
    }

    fn failed(&self, cause: io::Error) -> Error {
        Error::Write { path: self.path.clone(), cause }
    }
}

impl Drop for Destination {
    fn drop(&mut self) {
        if self.is_placeholder {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Refuses two names of one file, where one thing would overwrite another.
pub fn ensure_distinct<'a>(paths: impl Iterator<Item = &'a Path>) -> Result<(), Error> {
    let mut seen = Vec::new();
    for path in paths {
        let Some(file) = fs::metadata(path).ok().filter(|file| file.is_file()) else { continue };
        if seen.contains(&(file.dev(), file.ino())) {
            return Err(Error::Usage(format!("{} is named for two purposes; give each its own file", path.display())));
        }
        seen.push((file.dev(), file.ino()));
    }
    Ok(())
}
