//! Carries hellos and their answers between machines.

use std::{future::pending, rc::Rc};

use node::{
    CONTROLLER, Command, ControllerCommand,
    handshake::{Admission, Answer, Decision, Hello, Purpose, ROUND_MS, Verdict},
};
use rules::NodeId;
use tokio::sync::mpsc::unbounded_channel;

use super::{Flags, Machine, Process, boot::Occupied};
use crate::{runtime::Life, world::World};

pub fn address_of(node: NodeId) -> String {
    node.to_string()
}

/// None if the machine is killed first, or its operator has to name another node to join.
pub async fn seek_admission(world: &Rc<World>, machine: &Machine, hello: Hello, flags: Flags) -> Option<Decision> {
    let runtime = &world.runtime;
    let others = world.view().catalog.nodes().iter().map(|directory| directory.node()).collect::<Vec<_>>();
    let others = others.into_iter().filter(|node| *node != machine.node_id && flags == Flags::Join);
    let join = runtime.fork_random().choice(Vec::from_iter(others));
    if flags == Flags::Join && join.is_none() && hello.cluster_id.is_none() {
        return None;
    }
    let _slot = Occupied::by(&machine.admission, Admission::new(hello, join.map(address_of), runtime.now_ms()));
    let (questioning, (answers, mut answered)) = (Life::default(), unbounded_channel());
    let mut decision = None;
    while decision.is_none()
        && machine.disk.is_mounted()
        && join.is_none_or(|node| world.machine(node).flags().is_some())
    {
        let heard = runtime.timeout(ROUND_MS, answered.recv()).await.flatten();
        let mut slot = machine.admission.borrow_mut();
        let admission = slot.as_mut().expect("the slot is occupied");
        if let Some((to, answer)) = heard {
            admission.answered(&address_of(to), answer, runtime.now_ms());
        }
        for (address, hello) in admission.questions(runtime.now_ms()) {
            let (world, answers, to) = (world.clone(), answers.clone(), address.parse().expect("it is a node's id"));
            runtime.spawn(&questioning, async move {
                if let Some(answer) =
                    world.runtime.timeout(hello.purpose.patience_ms(), greet(&world, to, &hello, 0)).await
                {
                    let _ = answers.send((to, answer));
                }
            });
        }
        decision = admission.decision(runtime.now_ms());
    }
    questioning.end();
    decision.filter(|_| machine.disk.is_mounted())
}

/// None if nobody is there. Across a cut it waits for ever. A welcome opens the link of this number.
pub async fn greet(world: &World, to: NodeId, hello: &Hello, link: u64) -> Option<Answer> {
    let (from, machine) = (hello.node_id(), world.machine(to));
    travel(world, from, to).await;
    let answer = match machine.process() {
        Some(process) => answer(&process, hello, link).await,
        None => {
            machine.admission.borrow_mut().as_mut().map(|admission| admission.greeted(hello, world.runtime.now_ms()))
        }
    };
    travel(world, to, from).await;
    answer
}

async fn travel(world: &World, from: NodeId, to: NodeId) {
    let mut random = world.runtime.fork_random();
    world.runtime.sleep(random.i64(0..=2)).await;
    if world.is_cut(from, to) || world.is_cut(to, from) || random.f32() < world.hazards.get().packet_loss {
        pending().await
    }
}

async fn answer(process: &Process, hello: &Hello, link: u64) -> Option<Answer> {
    process.until_awake().await?;
    let (doorkeeper, from) = (process.doorkeeper.as_ref()?, hello.node_id());
    let verdict = doorkeeper.judge(hello, &process.view().catalog, process.cluster.heard(from));
    let answer = match verdict {
        Verdict::Answer(answer) => answer,
        Verdict::Enrol(request) => {
            let decide = |reply| Command::Controller(ControllerCommand::Decide(request, reply));
            doorkeeper.after_enrolment(hello, process.command(CONTROLLER, decide).await.ok())
        }
    };
    if hello.purpose == Purpose::Link && matches!(answer, Answer::Welcome { .. }) {
        process.links.accept(hello.node.id, link);
    }
    Some(answer).filter(|_| !process.life.has_ended())
}
