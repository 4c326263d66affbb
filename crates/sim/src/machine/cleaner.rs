//! Drives compaction, a slice at a time.

use std::rc::Rc;

use node::{Cleaner, CleanerShell, Event, Reply};
use store::Error;

use super::Process;
use crate::Milestone;

impl CleanerShell for Process {
    fn workers(&self) -> usize {
        self.mailboxes.len()
    }

    async fn ask<T: Send + 'static>(&self, worker: usize, event: impl FnOnce(Reply<T>) -> Event) -> Option<T> {
        self.post_for_reply(worker, event).await.ok()
    }

    fn close_journal_file(&self) {
        self.wants_next_file.set(true);
        self.wake_journal.notify_one();
    }

    fn checkpoint(&self) {
        self.world.reach(Milestone::SegmentsRewritten);
        self.wants_checkpoint.set(true);
        self.wake_mover.notify_one();
    }
}

pub async fn run(process: Rc<Process>, mut cleaner: Cleaner) -> Result<(), Error> {
    let world = &process.world;
    let mut random = world.runtime.fork_random();
    loop {
        let rest_ms = cleaner.step(&*process, process.now_ms()).await?;
        world.runtime.sleep(rest_ms).await;
        world.take_turn(15, &mut random).await;
    }
}
