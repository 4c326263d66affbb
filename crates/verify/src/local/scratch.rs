//! The directory for the nodes' data, which goes away even if this process is killed.

use std::{
    env,
    io::{self, PipeWriter},
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command, Stdio},
};

use tempfile::TempDir;

use super::Error;

/// Nothing is ever written to its input, which ends when the last claim is closed.
const SWEEP: &str = r#"read -r _; rm -rf -- "$1""#;

pub struct Scratch {
    directory: TempDir,
    claim: PipeWriter,
    /// None where there is no shell, and then only dropping removes the directory.
    sweeper: Option<Child>,
}

impl Scratch {
    pub fn create() -> Result<Self, Error> {
        let directory = TempDir::with_prefix("semel-verify-")
            .map_err(Error::of(format!("make a directory in {}", env::temp_dir().display())))?;
        let (claims, claim) = io::pipe().map_err(Error::of("make a pipe"))?;
        let mut sweeper = Command::new("/bin/sh");
        sweeper.args(["-c", SWEEP, "sweep"]).arg(directory.path());
        sweeper.stdin(claims).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        Ok(Self { directory, claim, sweeper: sweeper.spawn().ok() })
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// To be held by a process that writes here, so that the directory is not swept under it.
    pub fn claim(&self) -> io::Result<PipeWriter> {
        self.claim.try_clone()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // First, so that there is no moment at which nobody would remove it.
        let _ = std::fs::remove_dir_all(self.path());
        if let Some(sweeper) = &mut self.sweeper {
            let _ = sweeper.kill().and_then(|()| sweeper.wait());
        }
    }
}
