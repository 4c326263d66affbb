//! Deletes segments and empties closed journal files, one or the other at a time.

use std::{rc::Rc, sync::Arc};

use node::Event;
use store::{Error, Handover, Mover};

use super::Process;
use crate::Milestone;

const RETRY_MS: i64 = 100;

pub async fn run(process: Rc<Process>, mut mover: Mover) -> Result<(), Error> {
    let world = &process.world;
    let mut random = world.runtime.fork_random();
    let mut owes_checkpoint = false;
    loop {
        let needless = process.undeleted.take();
        if !needless.is_empty() {
            mover.delete(&needless)?;
            world.reach(Milestone::SegmentsDeleted);
        }
        while mover.free_some()? {}
        let files = process.files.closed();
        owes_checkpoint |= process.wants_checkpoint.take();
        if files.is_empty() && !owes_checkpoint {
            process.wake_mover.notified().await;
            world.take_turn(20, &mut random).await;
            continue;
        }
        let Some(handover) = collect(&process, files.end - 1).await else {
            world.runtime.sleep(RETRY_MS).await;
            continue;
        };
        world.take_turn(20, &mut random).await;
        let carries = handover.groups.iter().any(|group| !group.unapplied.is_empty());
        let voids = handover.groups.iter().any(|group| group.void_through.is_some());
        let continues = handover.groups.iter().any(|group| group.kept_bytes > 0);
        let has_moved = mover.run(files, handover, |moved| {
            if moved.groups.iter().flat_map(|(_, log)| log).any(|log| log.ids.run_ids().next().is_some()) {
                world.reach(Milestone::IdsWritten);
            }
            let moved = Arc::new(moved);
            (0..process.mailboxes.len()).for_each(|worker| process.post(worker, Event::Moved(moved.clone())));
        })?;
        if has_moved {
            owes_checkpoint = false;
            world.reach(Milestone::FilesMoved);
            if carries {
                world.reach(Milestone::EntriesCarried);
            }
            if world.machine(process.node_id()).disk.files().keys().any(|name| name.ends_with(".bulk")) {
                world.reach(Milestone::WrittenOnce);
            }
            if continues {
                world.reach(Milestone::CheckpointContinued);
            }
            if voids {
                world.reach(Milestone::SnapshotStored);
            }
            process.wake_journal.notify_one();
        } else {
            world.reach(Milestone::MoverFoundDiskFull);
            world.runtime.sleep(RETRY_MS).await;
        }
    }
}

async fn collect(process: &Process, through_journal_file: u64) -> Option<Handover> {
    let ask = |worker| process.post_for_reply(worker, |reply| Event::Collect { through_journal_file, reply });
    let mut whole = Handover::default();
    for answer in Vec::from_iter((0..process.mailboxes.len()).map(ask)) {
        let share = answer.await.ok()??;
        whole.groups.extend(share.groups);
        whole.forgotten.extend(share.forgotten);
    }
    Some(whole)
}
