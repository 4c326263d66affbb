//! The thread that compacts.

use std::{
    convert::Infallible,
    sync::mpsc::{Receiver, RecvTimeoutError::Timeout},
};

use node::{Cleaner, CleanerShell, Event, Reply};
use tokio::runtime::Handle;

use super::{Chore, Engine};
use crate::clock::{millis, now_ms};

impl CleanerShell for Engine {
    fn workers(&self) -> usize {
        self.mailboxes.len()
    }

    async fn ask<T: Send + 'static>(&self, worker: usize, event: impl FnOnce(Reply<T>) -> Event) -> Option<T> {
        self.mailboxes[worker].ask(event).await.ok()
    }

    fn close_journal_file(&self) {
        self.journal.close_file();
    }

    fn checkpoint(&self) {
        self.give_mover(Chore::Checkpoint);
    }
}

/// Runs until the sender of `running` is dropped. A pass that is under way is given up.
pub fn run(
    engine: &Engine,
    mut cleaner: Cleaner,
    runtime: Handle,
    running: Receiver<Infallible>,
) -> Result<(), store::Error> {
    loop {
        let rest_ms = runtime.block_on(cleaner.step(engine, now_ms()))?;
        if running.recv_timeout(millis(rest_ms)) != Err(Timeout) {
            return Ok(());
        }
    }
}
