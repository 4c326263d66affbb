//! One run of an embedded node, from its start to its crash, on a thread of its own.

use std::{
    future::pending,
    panic::resume_unwind,
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use store::FileSystem;
use tokio::sync::oneshot;

use super::LostAcks;
use crate::{Config, Error, Ports, serve::serve_until_cut};

/// For the node's other threads to come back from the disk.
const PATIENCE: Duration = Duration::from_secs(60);
const LOOK_AGAIN: Duration = Duration::from_micros(200);

pub struct Life {
    pub lost_acks: Arc<LostAcks>,
    power: oneshot::Sender<()>,
    thread: JoinHandle<Result<(), Error>>,
}

impl Life {
    /// Returns once clients are served. Uses no runtime of the caller's, who may be inside one.
    pub fn start(config: Config, ports: Ports) -> Result<Self, Error> {
        let ((power, cut), (started, has_started)) = (oneshot::channel(), mpsc::channel());
        let run = move || {
            serve_until_cut(config, ports, pending(), async move |_, lost_acks| {
                let _ = started.send(lost_acks);
                let _ = cut.await;
            })
        };
        let thread = thread::Builder::new().name("semel".into()).spawn(run).map_err(Error::Thread)?;
        match has_started.recv() {
            Ok(lost_acks) => Ok(Self { lost_acks, power, thread }),
            Err(_) => Err(outcome(thread).expect_err("only a fault ends a node that was never ready")),
        }
    }

    /// Returns once nothing touches the directory any more, or with the fault that had already stopped the node.
    pub fn crash(self, config: &Config) -> Result<(), Error> {
        drop(self.power);
        outcome(self.thread)?;
        let deadline = Instant::now() + PATIENCE;
        loop {
            match FileSystem::lock(&config.data_dir) {
                Err(store::Error::Locked { .. }) if Instant::now() < deadline => thread::sleep(LOOK_AGAIN),
                locked => return Ok(locked.map(drop)?),
            }
        }
    }
}

fn outcome(thread: JoinHandle<Result<(), Error>>) -> Result<(), Error> {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}
