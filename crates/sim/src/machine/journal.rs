//! Writes the frames that have gathered, and tells their workers.

use std::rc::Rc;

use node::Event;
use store::{Error, Journal};

use super::Process;
use crate::Milestone;

const IDLE_MS: i64 = 50;

pub async fn run(process: Rc<Process>, mut journal: Journal) -> Result<(), Error> {
    let world = &process.world;
    let mut random = world.runtime.fork_random();
    world.ledger.borrow_mut().restarted(process.directory);
    let mut last_place = None;
    loop {
        if world.runtime.timeout(IDLE_MS, process.wake_journal.notified()).await.is_none() {
            journal.seal()?;
            if process.unwritten.borrow().is_empty() {
                process.wake_journal.notified().await;
            }
        }
        // Those that come during the sync wait for the next.
        let gathered = process.unwritten.borrow().len();
        world.take_turn(4, &mut random).await;
        let mut frames = process.unwritten.borrow_mut();
        let places = journal.write(&frames[..gathered])?;
        if places.is_empty() && gathered > 0 {
            world.reach(if last_place.is_some() { Milestone::JournalFull } else { Milestone::StartedWithFullJournal });
        } else if places.len() < gathered {
            process.wake_journal.notify_one();
        }
        if let Some(place) = places.last() {
            process.vouched_place.set(last_place.replace(*place));
        }
        let mut shares = vec![Vec::new(); process.mailboxes.len()];
        for (frame, place) in frames.drain(..places.len()).zip(places) {
            match world.ledger.borrow_mut().written(process.directory, &frame) {
                Ok(true) => world.reach(Milestone::EntriesReplaced),
                Ok(false) => {}
                Err(violation) => world.violate(violation),
            }
            shares[process.owner_of(frame.group)].push(place);
        }
        for (worker, share) in shares.into_iter().enumerate().filter(|(_, share)| !share.is_empty()) {
            process.post(worker, Event::Persisted(share));
        }
        if process.wants_next_file.take() {
            journal.close_file()?;
        }
        if !process.files.closed().is_empty() {
            process.wake_mover.notify_one();
        }
    }
}
