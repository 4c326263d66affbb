//! A client's connections. Like TCP each keeps order, and what it loses breaks it.
//!
//! A client sends where some node once said that the leader is, until it gets an error. One that
//! tires of waiting connects anew, while what it sent before may still arrive.

use std::{
    collections::BTreeMap,
    pin::Pin,
    rc::Rc,
    task::{Context, Waker},
};

use fastrand::Rng;
use node::CONTROLLER;
use rules::NodeId;
use store::{GroupId, Room};
use tokio::sync::{
    mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    oneshot,
};
use wire::ErrorCode;

use crate::{Milestone, machine::Front, scenario::LONGEST_DELAY_MS, world::World};

pub const UNANSWERED: ErrorCode = ErrorCode::NETWORK_EXCEPTION;
const LATENCY_MS: i64 = 3;
const BACKOFF_MS: i64 = 40;
const LONGEST_BACKOFF_MS: i64 = 320;

pub type Answer<T> = Result<T, ErrorCode>;
type Handling = Pin<Box<dyn Future<Output = ()>>>;

pub struct Awaited<T> {
    group: GroupId,
    node: NodeId,
    answer: oneshot::Receiver<Answer<T>>,
}

/// The client looks for the leader anew after these.
fn is_misdirected(code: ErrorCode) -> bool {
    use ErrorCode as E;
    matches!(
        code,
        UNANSWERED
            | E::NOT_LEADER_OR_FOLLOWER
            | E::LEADER_NOT_AVAILABLE
            | E::NOT_COORDINATOR
            | E::COORDINATOR_NOT_AVAILABLE
            | E::NOT_CONTROLLER
            | E::REQUEST_TIMED_OUT
            | E::NOT_ENOUGH_REPLICAS
            | E::NOT_ENOUGH_REPLICAS_AFTER_APPEND
            | E::KAFKA_STORAGE_ERROR
    )
}

pub fn is_retriable(code: ErrorCode) -> bool {
    is_misdirected(code) || code == ErrorCode::CONCURRENT_TRANSACTIONS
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
    backoff_ms: i64,
    leaders: BTreeMap<GroupId, NodeId>,
    sockets: BTreeMap<NodeId, UnboundedSender<Packet>>,
}

impl Link {
    pub fn new(world: &Rc<World>) -> Self {
        let mut random = world.runtime.fork_random();
        let patience_ms = if random.bool() { random.i64(60..200) } else { random.i64(900..1100) };
        Self {
            world: world.clone(),
            random,
            patience_ms,
            backoff_ms: BACKOFF_MS,
            leaders: BTreeMap::new(),
            sockets: BTreeMap::new(),
        }
    }

    /// Asks any node. If that knows no leader, it is tried itself. All of them serve the controller's requests.
    fn leader_of(&mut self, group: GroupId) -> NodeId {
        *self.leaders.entry(group).or_insert_with(|| {
            let serving = Vec::from_iter(self.world.machines.iter().filter_map(|machine| machine.serving()));
            let Some(asked) = self.random.choice(serving) else { return 1 };
            self.world.leader_known_to(&asked, group).filter(|_| group != CONTROLLER).unwrap_or(asked.node_id())
        })
    }

    fn connect(&self, node: NodeId) -> UnboundedSender<Packet> {
        let (socket, packets) = unbounded_channel();
        if let Some(process) = self.world.machine(node).serving() {
            let connection = process.cluster.new_connection();
            process.spawn(serve(Front { process: process.clone(), connection }, packets));
        }
        socket
    }

    pub fn send<T: 'static>(
        &mut self,
        group: GroupId,
        load: Load,
        request: impl AsyncFn(&Front) -> Answer<T> + 'static,
    ) -> Awaited<T> {
        let (hazards, now_ms) = (self.world.hazards.get(), self.world.runtime.now_ms());
        let node = self.leader_of(group);
        let mut socket = self.sockets.remove(&node).unwrap_or_else(|| self.connect(node));
        let random = &mut self.random;
        if random.f32() < hazards.loss {
            socket = unbounded_channel().0;
        }
        let is_late = random.f32() < hazards.lateness;
        let arrival_ms = now_ms + random.i64(0..=if is_late { LONGEST_DELAY_MS } else { LATENCY_MS });
        let (reply, answer) = oneshot::channel();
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
        self.sockets.insert(node, socket);
        Awaited { group, node, answer }
    }

    /// After an answer that does not come, none of those behind it does.
    pub async fn receive<T>(&mut self, Awaited { group, node, answer }: Awaited<T>) -> Answer<T> {
        let answer = match self.sockets.contains_key(&node) {
            true => self.world.runtime.timeout(self.patience_ms, answer).await.and_then(Result::ok),
            false => None,
        };
        let answer = answer.unwrap_or(Err(UNANSWERED));
        match answer {
            Ok(_) => self.backoff_ms = BACKOFF_MS,
            Err(code) => {
                self.world.reach(Milestone::Refused(code));
                self.leaders.retain(|led, _| *led != group || !is_misdirected(code));
                self.sockets.retain(|to, _| *to != node || code != UNANSWERED);
            }
        }
        answer
    }

    pub async fn back_off(&mut self) {
        self.world.runtime.sleep(self.random.i64(1..self.backoff_ms)).await;
        self.backoff_ms = LONGEST_BACKOFF_MS.min(2 * self.backoff_ms);
    }

    pub async fn call<T: 'static>(
        &mut self,
        group: GroupId,
        request: impl AsyncFn(&Front) -> Answer<T> + 'static,
    ) -> Answer<T> {
        let awaited = self.send(group, Load::Light, request);
        self.receive(awaited).await
    }

    /// Calls until the answer is final.
    pub async fn insist<T: 'static>(
        &mut self,
        group: GroupId,
        request: impl AsyncFn(&Front) -> Answer<T> + Clone + 'static,
    ) -> Answer<T> {
        loop {
            match self.call(group, request.clone()).await {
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
