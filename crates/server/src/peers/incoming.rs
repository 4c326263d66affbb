//! Answers a caller on a running node, and takes in a peer's packets.

use std::{convert::Infallible, io, sync::Arc, time::Duration};

use node::{
    ControllerCommand, Dispatch, Packet,
    handshake::{Answer, Hello, Purpose, Verdict},
};
use rules::NodeId;
use tokio::time::timeout;

use super::{
    Mesh, PULSE, SILENT_PULSES, consultation,
    frames::MAX_PACKET_BYTES,
    greeting::{Caller, Line},
    metronome,
};
use crate::{engine::Engine, observe::inquiry};

pub async fn serve(mesh: Arc<Mesh>, caller: Caller) {
    let Some((mut line, hello, place)) = caller.hello(mesh.node_id).await else { return };
    let (node, answer) = (hello.node_id(), answer(&mesh, &hello).await);
    let is_told = matches!(timeout(PULSE, line.say(mesh.node_id, &answer)).await, Ok(Ok(())));
    drop(place);
    let is_welcome = is_told && matches!(answer, Answer::Welcome { .. });
    match hello.purpose {
        Purpose::Link if is_welcome => {}
        Purpose::Console if is_welcome => return consultation::serve(&mesh, line).await,
        _ => return,
    }
    let mut dismissed = mesh.guests.admit(&hello.node);
    tokio::select! {
        biased;
        _ = &mut dismissed => return,
        Err(error) = receive(&mesh.engine, node, &mut line) => {
            if error.kind() == io::ErrorKind::InvalidData {
                tracing::warn!("closing the link from node {node}, because {error}");
            }
        }
    }
    mesh.guests.leave(dismissed);
}

async fn answer(Mesh { engine, doorkeeper, .. }: &Mesh, hello: &Hello) -> Answer {
    let verdict = doorkeeper.judge(hello, &engine.view().catalog, engine.cluster.heard(hello.node_id()));
    match verdict {
        Verdict::Answer(answer) => answer,
        Verdict::Enrol(request) => {
            let decided = engine.ask_controller(|reply| ControllerCommand::Decide(request, reply)).await;
            doorkeeper.after_enrolment(hello, decided.ok())
        }
    }
}

async fn receive(engine: &Arc<Engine>, from: NodeId, Line { socket, inflow }: &mut Line) -> io::Result<Infallible> {
    inflow.max_bytes = MAX_PACKET_BYTES;
    let (mut pulse, mut silent_pulses) = (metronome(PULSE), 0);
    loop {
        let (mut dispatch, takes_records) = (Dispatch::default(), !engine.is_disk_full());
        while let Some(frame) = inflow.take()? {
            let packet = Packet::decode(frame)
                .ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "a packet cannot be decoded"))?;
            match packet.as_inquiry() {
                Some(message) => inquiry::receive(engine, from, message),
                None => engine.cluster.receive(from, packet, takes_records, &mut dispatch),
            }
        }
        engine.dispatch(dispatch);
        tokio::select! {
            biased;
            _ = pulse.tick() => {
                silent_pulses += 1;
                if silent_pulses > SILENT_PULSES {
                    return Err(io::ErrorKind::TimedOut.into());
                }
                // It never waits for room. If it fails, so will a read.
                let _ = timeout(Duration::ZERO, socket.send(&mut &[0][..])).await;
            }
            filled = inflow.fill(socket) => {
                filled?;
                silent_pulses = 0;
            }
        }
    }
}
