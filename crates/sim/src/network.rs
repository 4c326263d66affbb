//! A client's connection to any node. Like TCP it keeps order, and what it loses breaks it.
//!
//! A client that tires of waiting connects anew, while what it sent before may still arrive.

use std::{
    pin::Pin,
    rc::Rc,
    sync::Arc,
    task::{Context, Waker},
};

use fastrand::Rng;
use node::Connection;
use store::Room;
use tokio::sync::{
    mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    oneshot,
};
use wire::ErrorCode;

use crate::{Milestone, machine::Front, scenario::LONGEST_DELAY_MS, world::World};

pub const UNANSWERED: ErrorCode = ErrorCode::NETWORK_EXCEPTION;
const LATENCY_MS: i64 = 3;
const BACKOFF_MS: i64 = 40;

pub type Answer<T> = Result<T, ErrorCode>;
pub type Awaited<T> = oneshot::Receiver<Answer<T>>;
type Handling = Pin<Box<dyn Future<Output = ()>>>;

pub fn is_retriable(code: ErrorCode) -> bool {
    use ErrorCode as E;
    matches!(code, UNANSWERED | E::NOT_LEADER_OR_FOLLOWER | E::COORDINATOR_NOT_AVAILABLE | E::CONCURRENT_TRANSACTIONS)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Load {
    Light,
    /// Waits until the journal has room.
    AddsRecords,
}

struct Packet {
    arrival_ms: i64,
    load: Load,
    handle: Box<dyn FnOnce(Front) -> Handling>,
}

pub struct Link {
    world: Rc<World>,
    random: Rng,
    patience_ms: i64,
    socket: Option<UnboundedSender<Packet>>,
}

impl Link {
    pub fn new(world: &Rc<World>) -> Self {
        let mut random = world.runtime.fork_random();
        let patience_ms = if random.bool() { random.i64(60..200) } else { random.i64(900..1100) };
        Self { world: world.clone(), random, patience_ms, socket: None }
    }

    fn connect(&mut self) -> UnboundedSender<Packet> {
        let (socket, packets) = unbounded_channel();
        if let Some(process) = self.random.choice(&self.world.machines).and_then(|machine| machine.serving()) {
            let connection = Arc::new(Connection::new(self.world.runtime.next_number()));
            process.spawn(serve(Front { process: process.clone(), connection }, packets));
        }
        socket
    }

    pub fn send<T: 'static>(&mut self, load: Load, request: impl AsyncFn(&Front) -> Answer<T> + 'static) -> Awaited<T> {
        let (hazards, now_ms) = (self.world.hazards.get(), self.world.runtime.now_ms());
        let mut socket = self.socket.take().unwrap_or_else(|| self.connect());
        let random = &mut self.random;
        if random.f32() < hazards.loss {
            socket = unbounded_channel().0;
        }
        let is_late = random.f32() < hazards.lateness;
        let arrival_ms = now_ms + random.i64(0..=if is_late { LONGEST_DELAY_MS } else { LATENCY_MS });
        let (reply, awaited) = oneshot::channel();
        let mut reply = Some(reply).filter(|_| random.f32() >= hazards.loss);
        let request = Rc::new(request);
        for _ in 0..if random.f32() < hazards.repetition { 2 } else { 1 } {
            let (request, reply, latency_ms) = (request.clone(), reply.take(), random.i64(0..=LATENCY_MS));
            let handle = move |front: Front| -> Handling {
                Box::pin(async move {
                    let answer = request(&front).await;
                    front.process.world.runtime.sleep(latency_ms).await;
                    reply.map(|reply| reply.send(answer));
                })
            };
            // The node may be down, which the client finds out when it waits.
            let _ = socket.send(Packet { arrival_ms, load, handle: Box::new(handle) });
        }
        self.socket = Some(socket);
        awaited
    }

    /// After an answer that does not come, none of those behind it does.
    pub async fn receive<T>(&mut self, awaited: Awaited<T>) -> Answer<T> {
        self.socket.as_ref().ok_or(UNANSWERED)?;
        let answer = self.world.runtime.timeout(self.patience_ms, awaited).await.and_then(Result::ok);
        let answer = answer.unwrap_or(Err(UNANSWERED));
        if let Err(code) = answer {
            self.world.reach(Milestone::Refused(code));
            self.socket.take_if(|_| matches!(code, UNANSWERED | ErrorCode::NOT_LEADER_OR_FOLLOWER));
        }
        answer
    }

    pub async fn back_off(&mut self) {
        self.world.runtime.sleep(self.random.i64(1..BACKOFF_MS)).await;
    }

    pub async fn call<T: 'static>(&mut self, request: impl AsyncFn(&Front) -> Answer<T> + 'static) -> Answer<T> {
        let awaited = self.send(Load::Light, request);
        self.receive(awaited).await
    }

    /// Calls until the answer is final.
    pub async fn insist<T: 'static>(
        &mut self,
        request: impl AsyncFn(&Front) -> Answer<T> + Clone + 'static,
    ) -> Answer<T> {
        loop {
            match self.call(request.clone()).await {
                Err(code) if is_retriable(code) => self.back_off().await,
                answer => return answer,
            }
        }
    }
}

async fn serve(front: Front, mut packets: UnboundedReceiver<Packet>) {
    let (process, runtime) = (&front.process, &front.process.world.runtime);
    while let Some(Packet { arrival_ms, load, handle }) = packets.recv().await {
        runtime.sleep(arrival_ms - runtime.now_ms()).await;
        while load == Load::AddsRecords && process.files.room() != Room::Free {
            runtime.sleep(BACKOFF_MS).await;
        }
        if front.connection.is_closed() {
            return;
        }
        if packets.is_closed() {
            process.world.reach(Milestone::LateRequest);
        }
        // The first poll sends the command, before any later request can.
        let mut handling = handle(front.clone());
        if handling.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
            process.spawn(handling);
        }
    }
    front.connection.close();
}
