//! The thread that writes whatever frames have gathered, syncs once, and starts again.

use std::{mem, sync::Arc, time::Duration};

use node::Event;
use parking_lot::{Condvar, Mutex};
use store::{Frame, Journal, Place};

use super::{Chore, Engine};

/// How long the journal is idle before it seals its last write, or waits before it asks for room again.
const PAUSE: Duration = Duration::from_millis(50);

#[derive(Default)]
struct Queue {
    frames: Vec<Frame>,
    wants_next_file: bool,
    is_closed: bool,
}

#[derive(Default)]
pub struct JournalQueue {
    queue: Mutex<Queue>,
    wake: Condvar,
}

/// Wakes the journal when it is dropped.
pub struct Starter(Arc<JournalQueue>);

impl Drop for Starter {
    fn drop(&mut self) {
        self.0.wake();
    }
}

impl JournalQueue {
    /// An idle journal leaves them until it is woken.
    pub fn push(&self, mut frames: Vec<Frame>) {
        self.queue.lock().frames.append(&mut frames);
    }

    pub fn starter(self: &Arc<Self>) -> Arc<Starter> {
        Arc::new(Starter(self.clone()))
    }

    pub fn wake(&self) {
        self.wake.notify_one();
    }

    pub fn close_file(&self) {
        self.queue.lock().wants_next_file = true;
        self.wake();
    }

    pub fn close(&self) {
        self.queue.lock().is_closed = true;
        self.wake();
    }
}

pub fn run(engine: &Engine, mut journal: Journal) -> Result<(), store::Error> {
    let JournalQueue { queue, wake } = &*engine.journal;
    let mut frames = Vec::new();
    let mut has_room = true;
    let mut announced_end = 0;
    loop {
        let mut was_idle = false;
        let (is_closed, wants_next_file) = {
            let mut queue = queue.lock();
            if !queue.is_closed
                && !queue.wants_next_file
                && (!has_room || (frames.is_empty() && queue.frames.is_empty()))
            {
                if has_room && journal.is_sealed() {
                    wake.wait(&mut queue);
                } else {
                    was_idle = wake.wait_for(&mut queue, PAUSE).timed_out();
                }
            }
            frames.append(&mut queue.frames);
            (queue.is_closed, mem::take(&mut queue.wants_next_file))
        };
        if !frames.is_empty() {
            let places = journal.write(&frames)?;
            has_room = !places.is_empty();
            report(engine, frames.drain(..places.len()), places);
        }
        if is_closed && (frames.is_empty() || !has_room) {
            return journal.seal();
        }
        if was_idle && (frames.is_empty() || !has_room) {
            journal.seal()?;
        }
        if wants_next_file {
            journal.close_file()?;
        }
        let closed = engine.files.closed();
        if closed.end > announced_end {
            announced_end = closed.end;
            engine.give_mover(Chore::Move);
        }
    }
}

fn report(engine: &Engine, frames: impl Iterator<Item = Frame>, places: Vec<Place>) {
    let mut shares = vec![Vec::new(); engine.mailboxes.len()];
    for (frame, place) in frames.zip(places) {
        shares[node::owner_of(frame.group, engine.mailboxes.len())].push(place);
    }
    for (mailbox, share) in engine.mailboxes.iter().zip(shares).filter(|(_, share)| !share.is_empty()) {
        mailbox.send(Event::Persisted(share));
    }
}
