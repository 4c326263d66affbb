//! Drives one worker. Other tasks may run between any two of its effects, as other threads can.

use std::rc::Rc;

use fastrand::Rng;
use node::{Effects, Errand, Event, Worker};
use tokio::sync::mpsc::UnboundedReceiver;

use super::{Process, boot::Stop};
use crate::Milestone;

pub async fn run(process: Rc<Process>, mut worker: Worker, mut inbox: UnboundedReceiver<Event>) {
    let world = &process.world;
    let mut random = world.runtime.fork_random();
    loop {
        worker.pass_time(world.runtime.now_ms());
        match worker.flush(process.now_ms()) {
            Ok(effects) => carry_out(&process, effects, &mut random).await,
            Err(fault) => return process.fail(Stop::Node(fault)),
        }
        let first = world.runtime.timeout(worker.next_deadline() - process.now_ms(), inbox.recv()).await;
        if random.bool() {
            world.take_turn(random.i64(0..=2) / 2, &mut random).await;
        }
        let more = std::iter::from_fn(|| inbox.try_recv().ok()).take(random.usize(..16));
        worker.pass_time(world.runtime.now_ms());
        for event in first.flatten().into_iter().chain(more) {
            worker.handle(event, process.now_ms());
        }
    }
}

async fn carry_out(process: &Rc<Process>, effects: Effects, random: &mut Rng) {
    let Effects { frames, changes, messages, packets, errands, wants_checkpoint, deletions, answers } = effects;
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
        world.note_view(&change.view);
        process.view.replace(change.view);
    }
    for (group, command) in messages {
        world.take_turn(0, random).await;
        if random.f32() >= world.hazards.get().loss {
            process.post(process.owner_of(group), Event::Command(group, command));
        }
    }
    for (to, packet) in packets {
        if packet.is_from_group() {
            world.trace(format_args!("{} > {to} {packet}", process.node_id()));
            world.group_packets.update(|count| count + 1);
        }
        process.send(to, packet);
    }
    for errand in errands {
        process.spawn(run_errand(process.clone(), errand, random.fork()));
    }
    if wants_checkpoint {
        process.wants_checkpoint.set(true);
        process.wake_mover.notify_one();
    }
    if !deletions.is_empty() {
        world.take_turn(0, random).await;
        process.undeleted.borrow_mut().extend(deletions);
        process.wake_mover.notify_one();
    }
    answers.into_iter().for_each(|answer| answer());
}

async fn run_errand(process: Rc<Process>, errand: Errand, mut random: Rng) {
    process.world.take_turn(10, &mut random).await;
    let (group, event) = errand.run(&process.reader);
    process.world.reach(Milestone::ErrandRun);
    process.world.take_turn(1, &mut random).await;
    process.post(process.owner_of(group), event);
}
