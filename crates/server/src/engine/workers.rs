//! Drives one worker: events in from its mailbox, and its effects out to where they belong.

use std::{pin::pin, sync::Arc, time::Duration};

use node::{Effects, Event, Worker};
use tokio::{
    sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    time::{Instant, sleep},
};

use super::{Chore, Engine, journal::Starter};
use crate::{
    Error,
    clock::{millis, now_ms},
};

const EVENTS_PER_FLUSH: usize = 1024;
/// Deadlines are by the wall clock, which may jump during a sleep.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);

pub struct Letter {
    event: Event,
    /// Keeps an idle journal waiting for the frames that this event leads to.
    starter: Option<Arc<Starter>>,
}

/// Unbounded, because requests are: by their memory, and by what may be on its way to the journal.
pub struct Mailbox(UnboundedSender<Letter>);

pub fn mailbox() -> (Mailbox, UnboundedReceiver<Letter>) {
    let (sender, inbox) = unbounded_channel();
    (Mailbox(sender), inbox)
}

impl Mailbox {
    pub fn send(&self, event: Event) {
        self.post(Letter { event, starter: None });
    }

    fn post(&self, letter: Letter) {
        // A worker is gone only while the node stops.
        let _ = self.0.send(letter);
    }
}

pub async fn run(engine: &Engine, mut worker: Worker, mut inbox: UnboundedReceiver<Letter>) -> Result<(), Error> {
    let is_alone = engine.mailboxes.len() == 1;
    let mut letters: Vec<Letter> = Vec::new();
    let mut alarm = pin!(sleep(Duration::ZERO));
    let mut alarm_ms = i64::MAX;
    loop {
        let now_ms = now_ms();
        let mut starters = Vec::new();
        for Letter { event, starter } in letters.drain(..) {
            worker.handle(event, now_ms);
            starters.extend(starter);
        }
        let effects = worker.flush(now_ms)?;
        let has_frames = !effects.frames.is_empty();
        // Only a starter that was made here is passed on, so that no frame waits for more than one hop.
        let own_starter = (has_frames && !is_alone && starters.is_empty()).then(|| engine.journal.starter());
        carry_out(engine, effects, own_starter);
        drop(starters);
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

/// The journal starts on the frames when `starter` is dropped, here and in whichever workers get it.
fn carry_out(engine: &Engine, effects: Effects, starter: Option<Arc<Starter>>) {
    let Effects { frames, changes, messages, deletions, answers } = effects;
    if !frames.is_empty() {
        engine.journal.push(frames);
    }
    for change in changes {
        engine.mailboxes.iter().for_each(|mailbox| mailbox.send(Event::Changed(change.clone())));
        *engine.view.write() = change.view;
    }
    for (group, command) in messages {
        engine.mailbox_of(group).post(Letter { event: Event::Command(group, command), starter: starter.clone() });
    }
    if !deletions.is_empty() {
        engine.give_mover(Chore::Delete(deletions));
    }
    answers.into_iter().for_each(|answer| answer());
}
