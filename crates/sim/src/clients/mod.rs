//! Clients that follow Kafka's protocol, and tell the history all that they send and hear.

mod aborting;
pub mod admin;
mod ending;
pub mod idempotent;
mod link;
pub mod operator;
mod pipeline;
pub mod reader;
pub mod transactional;

use std::rc::Rc;

use fastrand::Rng;
pub use link::{Answer, Link, UNANSWERED};
use rules::groups::Partition;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::{invariant::Checked, world::World};

const LONGEST_REST_MS: i64 = 120;

/// The time in which clients start new work.
#[derive(Clone)]
pub struct Shift {
    pub world: Rc<World>,
    until_ms: i64,
    _presence: UnboundedSender<()>,
}

impl Shift {
    /// Also returns a wait for the moment when no client holds a clone any more.
    pub fn new(world: &Rc<World>, duration_ms: i64) -> (Self, impl Future<Output = ()> + use<>) {
        let (_presence, mut absence) = unbounded_channel();
        let shift = Self { world: world.clone(), until_ms: world.runtime.now_ms() + duration_ms, _presence };
        (shift, async move { absence.recv().await.unwrap_or_default() })
    }

    pub fn spawn<Client: Future<Output = Checked> + 'static>(&self, client: impl FnOnce(Self, Rng) -> Client) {
        self.world.spawn(client(self.clone(), self.world.runtime.fork_random()));
    }

    pub fn goes_on(&self) -> bool {
        self.world.runtime.now_ms() < self.until_ms
    }

    /// Work often comes back to back, which is when one request can catch up with another.
    async fn rest(&self, random: &mut Rng) {
        self.world.runtime.sleep(if random.bool() { 0 } else { random.i64(0..LONGEST_REST_MS) }).await;
    }

    /// Now and then one that is known to be gone.
    pub fn any_partition(&self, random: &mut Rng) -> Partition {
        let history = self.world.history.borrow();
        let is_stale = random.u8(..30) == 0;
        let known = history.partitions().filter(|(_, topic)| is_stale || !topic.is_deleted);
        random.choice(Vec::from_iter(known)).expect("the topics are created first").0
    }
}
