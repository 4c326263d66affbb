//! Builds and controls the library that stands between the broker and its disk.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Launcher, Semel};

/// The library looks for files with these names.
#[derive(Debug, Clone, Copy)]
pub enum Fault {
    FailedSync,
    StalledSync,
    /// A full disk, on which allocated blocks can still be overwritten.
    NoGrowth,
    /// A full disk under a file system that copies on write.
    NoWrites,
}

pub struct Disk {
    folder: TempDir,
}

impl Disk {
    pub fn under(launcher: Launcher) -> (Self, Semel) {
        let disk = Self::build();
        let semel = disk.beneath(launcher).start();
        (disk, semel)
    }

    pub fn build() -> Self {
        // The system's temporary folder may forbid running code.
        let disk = Self { folder: tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap() };
        let (source, library) =
            (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/broker/faults/shim.c"), disk.path("shim.so"));
        let built = Command::new("cc").args(["-shared", "-fPIC", source, "-ldl", "-o"]).arg(&library).status();
        assert!(built.expect("a C compiler named cc is installed").success());
        fs::write(disk.path("syncs"), "").unwrap();
        disk
    }

    pub fn beneath(&self, launcher: Launcher) -> Launcher {
        launcher.variable("LD_PRELOAD", self.path("shim.so")).variable("DISK_SHIM", self.folder.path())
    }

    pub fn begin(&self, fault: Fault) {
        fs::write(self.path(&format!("{fault:?}")), "").unwrap();
    }

    pub fn end(&self, fault: Fault) {
        fs::remove_file(self.path(&format!("{fault:?}"))).unwrap();
    }

    /// How many have begun.
    pub fn syncs(&self) -> u64 {
        fs::metadata(self.path("syncs")).unwrap().len()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}
