//! Questions between nodes, since a group's coordinator and its partitions' leaders each know half of it.
//!
//! They ride on the peer links, so one may be lost. The asker then goes without.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use bytes::Bytes;
use node::Packet;
use parking_lot::Mutex;
use rules::NodeId;
use serde::{Deserialize, Serialize};
use tokio::{
    sync::{Semaphore, oneshot},
    time::{Instant, timeout_at},
};

use super::{lag, readers};
use crate::engine::Engine;

const PATIENCE: Duration = Duration::from_secs(2);
/// Being answered at once. More are dropped.
const MAX_QUESTIONS: usize = 256;

#[derive(Serialize, Deserialize)]
pub(super) enum Question {
    Backlogs(Vec<lag::Position>),
    GroupsOf(Vec<readers::Reader>),
}

/// With one element for each of the question's.
#[derive(Serialize, Deserialize)]
pub(super) enum Answer {
    Backlogs(Vec<Option<u64>>),
    GroupsOf(Vec<Vec<String>>),
}

#[derive(Serialize, Deserialize)]
enum Message {
    Question(u64, Question),
    Answer(u64, Answer),
}

pub(super) struct Inquiries {
    /// The last ticket, and those that are waited for.
    waiting: Mutex<(u64, BTreeMap<u64, oneshot::Sender<Answer>>)>,
    answering: Arc<Semaphore>,
}

impl Default for Inquiries {
    fn default() -> Self {
        // So that an answer to an earlier run of this node matches no ticket.
        let last_ticket = (crate::clock::now_ms() as u64) << 16;
        Self { waiting: Mutex::new((last_ticket, BTreeMap::new())), answering: Arc::new(Semaphore::new(MAX_QUESTIONS)) }
    }
}

/// Asks all at once, and returns the answers that come in time.
pub(super) async fn ask(
    engine: &Engine,
    me: NodeId,
    mut questions: BTreeMap<NodeId, Question>,
) -> Vec<(NodeId, Answer)> {
    let (own, deadline) = (questions.remove(&me), Instant::now() + PATIENCE);
    let asked = Vec::from_iter(questions.into_iter().map(|(node, question)| {
        let (sender, answer) = oneshot::channel();
        let (last_ticket, waiting) = &mut *engine.observer.inquiries.waiting.lock();
        waiting.retain(|_, sender| !sender.is_closed());
        *last_ticket += 1;
        waiting.insert(*last_ticket, sender);
        send(engine, node, &Message::Question(*last_ticket, question));
        (node, answer)
    }));
    let mut answers = Vec::new();
    if let Some(question) = own {
        answers.push((me, answer(engine, question).await));
    }
    for (node, answer) in asked {
        answers.extend(timeout_at(deadline, answer).await.ok().and_then(Result::ok).map(|answer| (node, answer)));
    }
    answers
}

pub fn receive(engine: &Arc<Engine>, from: NodeId, message: &Bytes) {
    let Inquiries { waiting, answering } = &engine.observer.inquiries;
    match postcard::from_bytes(message) {
        Ok(Message::Question(ticket, question)) => {
            let (Ok(place), engine) = (answering.clone().try_acquire_owned(), engine.clone()) else { return };
            tokio::spawn(async move {
                send(&engine, from, &Message::Answer(ticket, answer(&engine, question).await));
                drop(place);
            });
        }
        Ok(Message::Answer(ticket, answer)) => drop(waiting.lock().1.remove(&ticket).map(|sender| sender.send(answer))),
        // A later release may ask more.
        Err(_) => {}
    }
}

async fn answer(engine: &Engine, question: Question) -> Answer {
    match question {
        Question::Backlogs(positions) => Answer::Backlogs(lag::backlogs(engine, positions).await),
        Question::GroupsOf(readers) => Answer::GroupsOf(readers::groups_here(engine, readers).await),
    }
}

fn send(engine: &Engine, to: NodeId, message: &Message) {
    let bytes = postcard::to_stdvec(message).expect("a message encodes");
    engine.links.send(vec![(to, Packet::inquiry(bytes.into()))]);
}
