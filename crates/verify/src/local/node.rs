//! One node, which keeps its ports, its data and its log from start to start.

use std::{
    ffi::OsString,
    fs::File,
    os::unix::fs::FileExt,
    path::Path,
    process::{Child, Stdio},
};

use parking_lot::Mutex;
use relay::Port;
use rustix::process::{Pid, Signal, kill_process};
use wire::messages::metadata::MetadataRequest;

use super::{Error, Exit, Launcher, NodeId, Scratch};

const LAST_LINES: usize = 20;
const LAST_BYTES: u64 = 16 << 10;

pub struct Node {
    pub id: NodeId,
    pub client_port: Port,
    pub peer_port: Port,
    arguments: Vec<OsString>,
    log: File,
    /// None while it is down on purpose.
    process: Mutex<Option<Child>>,
}

impl Node {
    pub fn new(id: NodeId, scratch: &Path, logs: &Path) -> Result<Self, Error> {
        let path = logs.join(format!("node-{id}.log"));
        let log = File::options().read(true).write(true).create(true).truncate(true).open(&path);
        let log = log.map_err(Error::of(format!("write {}", path.display())))?;
        let reserve = || Port::reserve().map_err(Error::of("open a port"));
        let (client_port, peer_port) = (reserve()?, reserve()?);
        let mut node = Self { id, client_port, peer_port, arguments: vec!["serve".into()], log, process: None.into() };
        node.add_flag("--node-id", id.to_string());
        node.add_flag("--data-dir", scratch.join(format!("node-{id}")));
        node.add_flag("--listen", node.client_port.address.clone());
        node.add_flag("--http", "127.0.0.1:0");
        Ok(node)
    }

    pub fn add_flag(&mut self, flag: &str, value: impl Into<OsString>) {
        self.arguments.extend([flag.into(), value.into()]);
    }

    pub fn start(&self, launcher: &Launcher, scratch: &Scratch) -> Result<(), Error> {
        let mut process = self.process.lock();
        if self.running(&mut process)?.is_none() {
            let spawn = || {
                let mut command = launcher.command(&self.arguments);
                command.stdin(scratch.claim()?).stdout(Stdio::null()).stderr(self.log.try_clone()?);
                launcher.spawn(command)
            };
            *process = Some(spawn().map_err(Error::of(format!("start node {}", self.id)))?);
        }
        Ok(())
    }

    pub fn kill(&self) -> Result<(), Error> {
        let mut process = self.process.lock();
        if let Some(child) = self.running(&mut process)? {
            child.kill().and_then(|()| child.wait()).map_err(Error::of(format!("kill node {}", self.id)))?;
            *process = None;
        }
        Ok(())
    }

    /// Does nothing to a node that is down.
    pub fn signal(&self, signal: Signal) -> Result<(), Error> {
        let mut process = self.process.lock();
        let Some(child) = self.running(&mut process)? else { return Ok(()) };
        kill_process(Pid::from_child(child), signal).map_err(Into::into).map_err(Error::of("signal a node"))
    }

    pub fn check(&self) -> Result<(), Error> {
        self.running(&mut self.process.lock()).map(drop)
    }

    fn running<'a>(&self, process: &'a mut Option<Child>) -> Result<Option<&'a mut Child>, Error> {
        let Some(child) = process else { return Ok(None) };
        match child.try_wait().map_err(Error::of("watch a node"))? {
            Some(status) => Err(Error::Exited(Exit { node: self.id, status, log: self.last_lines() })),
            None => Ok(Some(child)),
        }
    }

    /// None unless it answers clients.
    pub fn brokers_known(&self) -> Option<usize> {
        let mut client = admin::Client::connect(std::slice::from_ref(&self.client_port.address)).ok()?;
        Some(client.call(&MetadataRequest::default()).ok()?.brokers.len())
    }

    pub fn last_lines(&self) -> String {
        let length = self.log.metadata().map_or(0, |file| file.len());
        let mut tail = vec![0; length.min(LAST_BYTES) as usize];
        if let Err(error) = self.log.read_exact_at(&mut tail, length.saturating_sub(LAST_BYTES)) {
            return format!("(it cannot be read: {error})");
        }
        let tail = String::from_utf8_lossy(&tail);
        let lines: Vec<_> = tail.lines().collect();
        lines[lines.len().saturating_sub(LAST_LINES)..].join("\n")
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let _ = self.kill();
    }
}
