//! Drives one worker: events in from its mailbox, and its effects out to where they belong.

use std::{pin::pin, sync::Arc, time::Duration};

use node::{Effects, Event, Reply, Worker};
use tokio::{
    sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    time::{Instant, sleep},
};

use super::{Chore, Engine, Pending, journal::Starter, reply_channel};
use crate::{
    Error,
    clock::{millis, now_ms},
};

const EVENTS_PER_FLUSH: usize = 1024;
/// Deadlines are by the wall clock, which may jump during a sleep.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);

/// Keeps an idle journal waiting for the frames that an event leads to, so that they share a sync.
#[derive(Clone)]
pub struct Gathering {
    starter: Arc<Starter>,
    /// How many more workers it may be passed on to, or a busy node could pass it on for ever.
    hops_left: u8,
}

impl Gathering {
    /// Long enough for a partition to ask its coordinator, and to hear the answer.
    pub fn for_request(starter: Arc<Starter>) -> Self {
        Self { starter, hops_left: 2 }
    }

    fn passed_on(&self) -> Option<Self> {
        Some(Self { starter: self.starter.clone(), hops_left: self.hops_left.checked_sub(1)? })
    }
}

pub struct Letter {
    event: Event,
    gathering: Option<Gathering>,
}

/// Unbounded, because requests are: by their memory, and by what may be on its way to the journal.
pub struct Mailbox(UnboundedSender<Letter>);

pub fn mailbox() -> (Mailbox, UnboundedReceiver<Letter>) {
    let (sender, inbox) = unbounded_channel();
    (Mailbox(sender), inbox)
}

impl Mailbox {
    pub fn send(&self, event: Event) {
        self.send_within(None, event);
    }

    pub fn ask<T: Send + 'static>(&self, event: impl FnOnce(Reply<T>) -> Event) -> Pending<T> {
        let (reply, pending) = reply_channel();
        self.send(event(reply));
        pending
    }

    pub fn send_within(&self, gathering: Option<Gathering>, event: Event) {
        // A worker is gone only while the node stops.
        let _ = self.0.send(Letter { event, gathering });
    }
}

pub async fn run(engine: &Arc<Engine>, mut worker: Worker, mut inbox: UnboundedReceiver<Letter>) -> Result<(), Error> {
    let is_alone = engine.mailboxes.len() == 1;
    let mut letters: Vec<Letter> = Vec::new();
    let mut alarm = pin!(sleep(Duration::ZERO));
    let mut alarm_ms = i64::MAX;
    let started = Instant::now();
    loop {
        let now_ms = now_ms();
        worker.pass_time(started.elapsed().as_millis() as i64);
        let mut gatherings = Vec::new();
        for Letter { event, gathering } in letters.drain(..) {
            worker.handle(event, now_ms);
            gatherings.extend(gathering);
        }
        let effects = worker.flush(now_ms)?;
        let has_frames = !effects.frames.is_empty();
        if has_frames && !is_alone && gatherings.is_empty() {
            gatherings.push(Gathering { starter: engine.journal.starter(), hops_left: 1 });
        }
        carry_out(engine, effects, gatherings.iter().find_map(Gathering::passed_on));
        drop(gatherings);
        if has_frames && is_alone {
            engine.journal.write_or_wake(engine)?;
        }
        if worker.next_deadline() < alarm_ms {
            alarm_ms = worker.next_deadline();
            alarm.as_mut().reset(Instant::now() + millis(alarm_ms - now_ms).min(LONGEST_SLEEP));
        }
        tokio::select! {
            biased;
            _ = inbox.recv_many(&mut letters, EVENTS_PER_FLUSH) => {}
            () = &mut alarm => alarm_ms = i64::MAX,
        }
    }
}

fn carry_out(engine: &Arc<Engine>, effects: Effects, gathering: Option<Gathering>) {
    let Effects { frames, changes, messages, packets, errands, wants_checkpoint, deletions, answers } = effects;
    if !frames.is_empty() {
        engine.journal.push(frames);
    }
    for change in changes {
        engine.mailboxes.iter().for_each(|mailbox| mailbox.send(Event::Changed(change.clone())));
        *engine.view.write() = change.view;
    }
    for (group, command) in messages {
        engine.mailbox_of(group).send_within(gathering.clone(), Event::Command(group, command));
    }
    // Before this node's journal is written, so that its followers sync at the same time.
    engine.links.send(packets);
    for mut errand in errands {
        errand.shorten(engine.courtesy.piece_bytes());
        let engine = engine.clone();
        tokio::task::spawn_blocking(move || {
            let (group, event) = errand.run(&engine.reader);
            engine.mailbox_of(group).send(event);
        });
    }
    if wants_checkpoint {
        engine.give_mover(Chore::Checkpoint);
    }
    if !deletions.is_empty() {
        engine.give_mover(Chore::Delete(deletions));
    }
    answers.into_iter().for_each(|answer| answer());
}
