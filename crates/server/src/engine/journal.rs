//! Writes whatever frames have gathered, syncs once, and starts again.
//!
//! That is a thread's job. But under a stream of small writes to a quick disk, handing each round
//! over costs more than the round, so a lone worker then does them itself.

use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use node::Event;
use parking_lot::{Condvar, Mutex};
use store::{Error, Frame, Journal, Place};

use super::{Chore, Engine};

/// How long the journal is idle before it seals its last write, or waits before it asks for room again.
const PAUSE: Duration = Duration::from_millis(50);
/// A worker serves nobody while it writes, so it takes only rounds as short and as small as this.
const BRIEF: Duration = Duration::from_micros(750);
const BRIEF_BYTES: usize = 64 << 10;

/// Whoever holds this may write. It is dropped with any error, so nothing is written after one.
struct Writer {
    journal: Journal,
    unwritten: Vec<Frame>,
    has_room: bool,
    announced_end: u64,
    last_round: Instant,
    /// A moving average. It starts high after each pause, and takes some thirty quick rounds to fall.
    typical_round: Duration,
}

impl Writer {
    fn write_round(&mut self, engine: &Engine) -> Result<(), Error> {
        let started = Instant::now();
        let places = self.journal.write(&self.unwritten)?;
        self.last_round = Instant::now();
        self.typical_round = (self.typical_round * 7 + (self.last_round - started)) / 8;
        self.has_room = !places.is_empty();
        if self.has_room {
            engine.observer.sync_latency.add(self.last_round - started);
            engine.courtesy.note_round(places.iter().map(|place| place.length as usize).sum(), self.last_round);
        }
        report(engine, self.unwritten.drain(..places.len()), places);
        self.announce_closed_files(engine);
        Ok(())
    }

    fn announce_closed_files(&mut self, engine: &Engine) {
        let end = engine.files.closed().end;
        if mem::replace(&mut self.announced_end, end) < end {
            engine.give_mover(Chore::Move);
        }
    }

    /// While this holds the thread sleeps with a timeout, and so will seal whatever a worker writes.
    fn is_brisk(&self) -> bool {
        self.typical_round < BRIEF && self.has_room && self.unwritten.is_empty() && !self.journal.is_sealed()
    }
}

#[derive(Default)]
struct Queue {
    frames: Vec<Frame>,
    /// None while it is in use.
    writer: Option<Writer>,
    wants_next_file: bool,
    is_closed: bool,
    is_abandoned: bool,
}

impl Queue {
    fn has_work(&self) -> bool {
        let has_frames = |writer: &Writer| writer.has_room && !(self.frames.is_empty() && writer.unwritten.is_empty());
        self.is_closed
            || self.is_abandoned
            || self.writer.as_ref().is_some_and(|writer| self.wants_next_file || has_frames(writer))
    }
}

pub struct JournalQueue {
    queue: Mutex<Queue>,
    wake: Condvar,
}

/// Wakes the journal's thread when it is dropped.
pub struct Starter(Arc<JournalQueue>);

impl Drop for Starter {
    fn drop(&mut self) {
        self.0.wake();
    }
}

impl JournalQueue {
    pub fn new(journal: Journal) -> Self {
        let (last_round, typical_round) = (Instant::now(), PAUSE);
        let writer =
            Writer { journal, unwritten: Vec::new(), has_room: true, announced_end: 0, last_round, typical_round };
        Self { queue: Mutex::new(Queue { writer: Some(writer), ..Queue::default() }), wake: Condvar::new() }
    }

    /// An idle journal leaves them until it is woken.
    pub fn push(&self, mut frames: Vec<Frame>) {
        self.queue.lock().frames.append(&mut frames);
    }

    pub fn starter(self: &Arc<Self>) -> Arc<Starter> {
        Arc::new(Starter(self.clone()))
    }

    /// Writes the queued frames on the calling thread if that will be brief, and else wakes the journal's.
    pub fn write_or_wake(&self, engine: &Engine) -> Result<(), Error> {
        let mut queue = self.queue.lock();
        let is_small = queue.frames.iter().map(Frame::length).sum::<usize>() <= BRIEF_BYTES;
        if !queue.frames.is_empty()
            && let Some(mut writer) = queue.writer.take_if(|writer| is_small && writer.is_brisk())
        {
            writer.unwritten.append(&mut queue.frames);
            drop(queue);
            writer.write_round(engine)?;
            queue = self.queue.lock();
            queue.writer = Some(writer);
        }
        let has_work = queue.has_work();
        drop(queue);
        if has_work {
            self.wake();
        }
        Ok(())
    }

    pub fn wake(&self) {
        self.wake.notify_one();
    }

    pub fn close_file(&self) {
        self.queue.lock().wants_next_file = true;
        self.wake();
    }

    /// No worker may be writing.
    pub fn close(&self) {
        self.queue.lock().is_closed = true;
        self.wake();
    }

    /// Ends the thread with what is queued unwritten, and the last write unsealed.
    pub fn abandon(&self) {
        self.queue.lock().is_abandoned = true;
        self.wake();
    }
}

pub fn run(engine: &Engine) -> Result<(), Error> {
    let JournalQueue { queue: shared, wake } = &*engine.journal;
    let mut queue = shared.lock();
    loop {
        if !queue.has_work() {
            if queue.writer.as_ref().is_some_and(|writer| writer.has_room && writer.journal.is_sealed()) {
                wake.wait(&mut queue);
            } else {
                wake.wait_for(&mut queue, PAUSE);
            }
        }
        if queue.is_abandoned {
            return Ok(());
        }
        let is_closed = queue.is_closed;
        let Some(mut writer) = queue.writer.take() else { if is_closed { return Ok(()) } else { continue } };
        writer.unwritten.append(&mut queue.frames);
        let wants_next_file = mem::take(&mut queue.wants_next_file);
        drop(queue);

        let is_idle = writer.unwritten.is_empty() && writer.last_round.elapsed() >= PAUSE;
        if !writer.unwritten.is_empty() {
            writer.write_round(engine)?;
        }
        if is_closed && (writer.unwritten.is_empty() || !writer.has_room) {
            return writer.journal.seal();
        }
        if is_idle || !writer.has_room {
            writer.journal.seal()?;
            writer.typical_round = PAUSE;
        }
        if wants_next_file {
            writer.journal.close_file()?;
            writer.announce_closed_files(engine);
        }
        queue = shared.lock();
        queue.writer = Some(writer);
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
