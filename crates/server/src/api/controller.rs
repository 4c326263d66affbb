//! Asking the controller, which any node can, and waiting for what it decided to take effect.

use std::{sync::Arc, time::Duration};

use node::ControllerCommand;
use rules::{
    Refusal,
    controller::{Outcome, Placement, Request, Topic},
};
use store::GroupId;
use tokio::time::{Instant, sleep, timeout_at};
use wire::ErrorCode;

use super::Call;
use crate::engine::{Engine, Pending};

pub const LEADER_WAIT: Duration = Duration::from_secs(5);
const IN_SYNC_WAIT: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(5);

/// A request that was sent to the controller, or refused before that.
pub struct Asked(Result<Pending<Result<Outcome, Refusal>>, Refusal>);

impl Asked {
    /// Sends it at once, so that several are decided in order and share a commit.
    pub fn new(engine: &Engine, request: Result<Request, Refusal>) -> Self {
        Self(request.map(|request| engine.ask_controller(|reply| ControllerCommand::Decide(request, reply))))
    }

    pub async fn outcome(self) -> Result<Outcome, Refusal> {
        self.0?.await.map_err(|_| Refusal::new(ErrorCode::REQUEST_TIMED_OUT, "the controller did not answer"))?
    }

    pub async fn topic(self) -> Result<Arc<Topic>, Refusal> {
        match self.outcome().await? {
            Outcome::Topic(topic) => Ok(topic),
            _ => unreachable!("a request about a topic is answered with it"),
        }
    }
}

/// For a change that may be the cure for a full disk, and so is let through until the journal is on its reserve.
pub async fn room_for_cure(engine: &Engine) -> Result<(), Refusal> {
    engine.room().await.or_else(|full| if engine.is_on_reserve() { Err(full) } else { Ok(()) })
}

pub fn code_and_message<T>(outcome: Result<T, Refusal>) -> (ErrorCode, Option<String>) {
    outcome.map_or_else(|refusal| (refusal.code, Some(refusal.message.into())), |_| (ErrorCode::NONE, None))
}

/// Nothing announces another node's election, so this looks again until `deadline`.
pub async fn until_all<T>(items: &[T], deadline: Instant, holds: impl Fn(&T) -> bool) {
    for item in items {
        while !holds(item) && Instant::now() < deadline {
            sleep(POLL).await;
        }
    }
}

/// Waits for the partitions of these topics to have leaders, and then briefly for their followers.
pub async fn until_ready(call: &Call<'_>, topics: &[Arc<Topic>]) {
    let (engine, view, deadline) = (call.engine(), call.engine().view(), Instant::now() + LEADER_WAIT);
    let topics = Vec::from_iter(topics.iter().filter_map(|topic| view.topic(topic.id)));
    for topic in &topics {
        if view.catalog.nodes().len() == 1 {
            engine.until_led(topic).await;
        } else {
            let _ = timeout_at(deadline, engine.until_led(topic)).await;
        }
    }
    let up = |placed: &Placement| placed.nodes().filter(|node| call.peer.is_up(*node)).count();
    let placements = topics.iter().flat_map(|topic| &topic.topic.partitions);
    let electable = Vec::from_iter(placements.filter(|placed| up(placed) * 2 > placed.replicas.len()));
    until_all(&electable, deadline, |placed| call.peer.leader_of(GroupId(placed.group)).is_some()).await;
    until_all(&electable, Instant::now() + IN_SYNC_WAIT, |placed| {
        engine.cluster.leadership(GroupId(placed.group)).is_none_or(|known| known.in_sync.len() >= up(placed))
    })
    .await;
}
