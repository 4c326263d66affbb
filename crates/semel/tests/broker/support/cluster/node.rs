//! One node of a cluster, which keeps its ports and its flags from start to start.

use std::fs;
use std::path::Path;
use std::process::Command;

use relay::Port;
use rustix::process::Signal;

use crate::support::{Client, Launcher, Process, eventually};

pub struct Node {
    pub id: i32,
    /// `--peer-listen`, and `--peers` or `--join`.
    pub flags: Vec<String>,
    /// None until its first start.
    process: Option<Process>,
    pub launcher: Launcher,
    pub client_port: Port,
    pub peer_port: Port,
}

impl Node {
    /// Odd nodes have one worker and even ones several, since those write the journal differently.
    pub fn new(id: i32) -> Self {
        Self::launched_by(id, |launcher| launcher)
    }

    pub fn launched_by(id: i32, adjust: impl FnOnce(Launcher) -> Launcher) -> Self {
        let launcher = Launcher::new()
            .flag("--node-id", &id.to_string())
            .set(&format!("semel.workers={}", 2 - id % 2))
            .set("leader.imbalance.check.interval.seconds=1");
        let (client_port, peer_port) = (Port::reserve().unwrap(), Port::reserve().unwrap());
        Self { id, flags: Vec::new(), process: None, launcher: adjust(launcher), client_port, peer_port }
    }

    /// Starts with `--peer-listen` and these flags, now and from now on.
    pub fn spawn_with(&mut self, seeds: &[&str]) -> &mut Process {
        self.flags = ["--peer-listen", &self.peer_port.address].iter().chain(seeds).map(|&flag| flag.into()).collect();
        self.spawn()
    }

    pub fn spawn(&mut self) -> &mut Process {
        self.process.insert(self.launcher.spawn_with(&self.client_port.address, &self.flags))
    }

    /// Returns once it serves clients.
    pub fn resume(&mut self) {
        self.spawn().await_address();
    }

    pub fn process(&mut self) -> &mut Process {
        self.process.as_mut().expect("the node was started")
    }

    /// A new connection.
    pub fn client(&self) -> Client {
        Client::of_semel(&self.client_port.address)
    }

    pub fn kill(&mut self) {
        assert!(self.process().is_running(), "node {} died by itself", self.id);
        self.process().signal(Signal::KILL);
        self.process().await_exit();
    }

    pub fn stop(&mut self) {
        self.process().signal(Signal::TERM);
        self.process().await_exit().assert(0, &[]);
    }

    pub fn freeze(&mut self) {
        self.process().signal(Signal::STOP);
    }

    pub fn thaw(&mut self) {
        self.process().signal(Signal::CONT);
    }

    pub fn wipe(&self) {
        fs::remove_dir_all(self.launcher.data()).unwrap();
    }

    /// While it is stopped.
    pub fn copy_data(&self, to: &Path) {
        assert!(Command::new("cp").arg("-r").arg(self.launcher.data()).arg(to).status().unwrap().success());
    }

    /// Waits until it has enrolled and been given all its replicas, so that another node may fail.
    #[track_caller]
    pub fn await_replicas(&mut self) {
        self.await_log("enrolled in the cluster");
        eventually("the node has its replicas", || {
            self.process().log().split_once("enrolled in the cluster").unwrap().1.contains("every replica is in place")
        });
    }

    #[track_caller]
    pub fn await_log(&mut self, phrase: &str) {
        eventually(&format!("node {} logs {phrase:?}", self.id), || {
            let is_running = self.process().is_running();
            let has_logged = self.process().log().contains(phrase);
            assert!(has_logged || is_running, "node {} ended without logging {phrase:?}", self.id);
            has_logged
        });
    }
}
