//! Drives one worker. Other tasks may run between any two of its effects, as other threads can.

use std::rc::Rc;

use fastrand::Rng;
use node::{Effects, Event, Worker};
use tokio::sync::mpsc::UnboundedReceiver;

use super::Process;
use crate::invariant::violation;

pub async fn run(process: Rc<Process>, mut worker: Worker, mut inbox: UnboundedReceiver<Event>) {
    let world = &process.world;
    let mut random = world.runtime.fork_random();
    loop {
        match worker.flush(process.now_ms()) {
            Ok(effects) => carry_out(&process, effects, &mut random).await,
            Err(fault) => return world.violate(violation!(NodeRecovers, "{fault}")),
        }
        let first = world.runtime.timeout(worker.next_deadline() - process.now_ms(), inbox.recv()).await;
        world.take_turn(random.i64(0..=1), &mut random).await;
        let more = std::iter::from_fn(|| inbox.try_recv().ok()).take(random.usize(..16));
        for event in first.flatten().into_iter().chain(more) {
            worker.handle(event, process.now_ms());
        }
    }
}

async fn carry_out(process: &Process, effects: Effects, random: &mut Rng) {
    let Effects { frames, changes, messages, deletions, answers } = effects;
    let world = &process.world;
    if !frames.is_empty() {
        process.unwritten.borrow_mut().extend(frames);
        process.wake_journal.notify_one();
    }
    for change in changes {
        for worker in 0..process.mailboxes.len() {
            process.post(worker, Event::Changed(change.clone()));
            world.take_turn(1, random).await;
        }
        process.view.replace(change.view);
    }
    for (group, command) in messages {
        world.take_turn(0, random).await;
        if random.f32() >= world.hazards.get().loss {
            process.post(process.owner_of(group), Event::Command(group, command));
        }
    }
    if !deletions.is_empty() {
        world.take_turn(0, random).await;
        process.undeleted.borrow_mut().extend(deletions);
        process.wake_mover.notify_one();
    }
    answers.into_iter().for_each(|answer| answer());
}
