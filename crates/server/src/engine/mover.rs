//! The thread that empties closed journal files into segments, and deletes segments.

use std::{
    sync::{Arc, mpsc::Receiver},
    time::{Duration, Instant},
};

use node::Event;
use store::{FileId, Handover, Mover};

use super::{Engine, Mailbox};

/// After a move that found the disk full, or groups still recovering.
const RETRY: Duration = Duration::from_millis(500);
/// How long a move is put off, at most, for the sake of a larger one.
const LONGEST_GATHERING: Duration = Duration::from_secs(20);

pub enum Chore {
    /// A journal file was closed.
    Move,
    /// Segments were replaced, which the manifest must record before the old ones can go.
    Checkpoint,
    Delete(Vec<FileId>),
    Stop,
}

impl Engine {
    pub(super) fn give_mover(&self, chore: Chore) {
        // The mover is gone only while the node stops.
        let _ = self.mover.send(chore);
    }
}

pub fn run(engine: &Engine, mut mover: Mover, chores: Receiver<Chore>) -> Result<(), store::Error> {
    let mut is_stuck = false;
    let mut owes_checkpoint = false;
    let mut gathering_since = None::<Instant>;
    loop {
        let first = match (mover.free_some()?, is_stuck || gathering_since.is_some()) {
            (true, _) => None,
            (false, true) => chores.recv_timeout(RETRY).ok(),
            (false, false) => chores.recv().ok(),
        };
        for chore in first.into_iter().chain(chores.try_iter()) {
            match chore {
                Chore::Move => {}
                Chore::Checkpoint => owes_checkpoint = true,
                Chore::Delete(files) => mover.delete(&files)?,
                Chore::Stop => return Ok(()),
            }
        }
        let may_gather = !owes_checkpoint && !engine.files.closed().is_empty() && engine.files.is_move_premature();
        if may_gather && gathering_since.get_or_insert_with(Instant::now).elapsed() < LONGEST_GATHERING {
            continue;
        }
        gathering_since = None;
        is_stuck = !move_closed_files(engine, &mut mover, owes_checkpoint)?;
        owes_checkpoint &= is_stuck;
    }
}

fn move_closed_files(engine: &Engine, mover: &mut Mover, even_if_none: bool) -> Result<bool, store::Error> {
    let files = engine.files.closed();
    if files.is_empty() && !even_if_none {
        return Ok(true);
    }
    let Some(handover) = collect(engine, files.end - 1) else { return Ok(false) };
    let has_moved = mover.run(files, handover, |moved| {
        let moved = Arc::new(moved);
        engine.mailboxes.iter().for_each(|mailbox| mailbox.send(Event::Moved(moved.clone())));
    })?;
    engine.journal.wake();
    engine.room_freed.notify_waiters();
    Ok(has_moved)
}

fn collect(engine: &Engine, through_journal_file: u64) -> Option<Handover> {
    let ask = |mailbox: &Mailbox| mailbox.ask(|reply| Event::Collect { through_journal_file, reply });
    let mut whole = Handover::default();
    for pending in engine.mailboxes.iter().map(ask).collect::<Vec<_>>() {
        let Handover { groups, forgotten } = pending.blocking_recv().ok()??;
        whole.groups.extend(groups);
        whole.forgotten.extend(forgotten);
    }
    Some(whole)
}
