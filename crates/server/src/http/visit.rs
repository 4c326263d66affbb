//! One request of the console: a Kafka client inside the broker, which acts as the user and reaches every node.

use std::{
    collections::VecDeque,
    io,
    sync::{Arc, mpsc},
    time::Duration,
};

use admin::{Client, Endpoint, Error, Transport};
use axum::{
    extract::FromRequestParts,
    http::{StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use rules::NodeId;
use serde::Serialize;
use tokio::{
    runtime::Handle,
    sync::Mutex,
    time::{Instant, timeout_at},
};
use wire::ErrorCode;

use super::{Port, problem::Problem};
use crate::{
    api::Peer,
    duplicates::OfTopic,
    inside::{self, Answer, Question, Viewer},
    peers::Consultation,
};

pub const MAX_VISITS: usize = 4;
/// Leaves time to send the answer before the connection is closed.
const TIME_LIMIT: Duration = Duration::from_secs(8);
/// For leaders that move. The page asks again anyway.
const PATIENCE: Duration = Duration::from_millis(700);
const MAX_OPEN_LINES: usize = 3;
const MAX_REPORT_BYTES: usize = 16 << 20;

#[derive(Clone)]
pub struct Visit {
    pub peer: Arc<Peer>,
    port: Arc<Port>,
    runtime: Handle,
    deadline: Instant,
    /// The one that was used last comes last.
    lines: Arc<Mutex<VecDeque<(NodeId, Consultation)>>>,
}

impl FromRequestParts<Arc<Port>> for Visit {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, port: &Arc<Port>) -> Result<Self, Problem> {
        let peer = parts.extensions.remove().expect("the guard has said who is asking");
        let deadline = Instant::now() + TIME_LIMIT;
        Ok(Self { peer, port: port.clone(), runtime: Handle::current(), deadline, lines: Arc::default() })
    }
}

impl Visit {
    /// Makes the report on a thread where it may block, and answers with its JSON.
    pub async fn report<R: Serialize + 'static>(
        self,
        make: impl FnOnce(&mut Client, &Self) -> Result<R, Problem> + Send + 'static,
    ) -> Result<Response, Problem> {
        let busy = || Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the console is busy. Try again");
        let place = timeout_at(self.deadline, self.port.visits.clone().acquire_owned()).await.map_err(|_| busy())?;
        let made = tokio::task::spawn_blocking(move || {
            let (_place, mut client) = (place, Client::over(self.clone()));
            client.set_patience(PATIENCE);
            let mut json = Bounded(Vec::new());
            let too_large = "that is too much for the console to show. Use the command line";
            serde_json::to_writer(&mut json, &make(&mut client, &self)?)
                .map_err(|_| Problem::new(StatusCode::SERVICE_UNAVAILABLE, too_large))?;
            Ok(([(header::CONTENT_TYPE, "application/json")], json.0).into_response())
        });
        made.await.map_err(|_| busy())?
    }

    /// Those that one node has dropped.
    pub fn duplicates(&self, node: NodeId, topic: &str) -> Result<OfTopic, Error> {
        match self.ask(node, Question::Duplicates { topic: topic.into() })? {
            Answer::Duplicates(found) => Ok(found),
            _ => Err(unanswered(node, "it answered another question")),
        }
    }

    /// Waits on a channel and not in the runtime, which may shut down meanwhile.
    fn ask(&self, node: NodeId, question: Question) -> Result<Answer, Error> {
        let ((sender, answered), visit) = (mpsc::channel(), self.clone());
        if Instant::now() >= self.deadline {
            return Err(Error::Impossible("the console ran out of time. Use the command line".into()));
        }
        self.runtime.spawn(async move {
            let deadline = visit.deadline.min(Instant::now() + inside::PATIENCE);
            sender.send(timeout_at(deadline, visit.carry(node, question)).await.unwrap_or_else(|late| Err(late.into())))
        });
        match answered.recv().map_err(|_| unanswered(node, "this node is stopping"))? {
            Ok(Answer::Refused(code, message)) => Err(Error::Refused { code: ErrorCode(code), message }),
            Ok(answer) => Ok(answer),
            Err(error) => Err(unanswered(node, error)),
        }
    }

    async fn carry(&self, node: NodeId, question: Question) -> io::Result<Answer> {
        if node == self.peer.broker.node_id {
            return Ok(inside::answer(&self.peer, question).await);
        }
        let mut lines = self.lines.lock().await;
        // Taken out, so that one which fails or is given up is closed.
        let mut line = match lines.iter().position(|(to, _)| *to == node).and_then(|place| lines.remove(place)) {
            Some((_, line)) => line,
            None => {
                let mesh = self.port.status.mesh().filter(|_| self.peer.broker.engine.cluster.is_up(node));
                Consultation::open(&*mesh.ok_or(io::Error::other("it is down"))?, node, &Viewer::of(&self.peer)).await?
            }
        };
        let answer = line.ask(&question).await?;
        if lines.len() == MAX_OPEN_LINES {
            lines.pop_front();
        }
        lines.push_back((node, line));
        Ok(answer)
    }
}

impl Transport for Visit {
    fn exchange(&mut self, node: Option<&Endpoint>, request: Bytes) -> Result<Bytes, Error> {
        let node = node.map_or(self.peer.broker.node_id, |node| node.id);
        match self.ask(node, Question::Kafka(request))? {
            Answer::Kafka(response) => Ok(response),
            _ => Err(unanswered(node, "it answered another question")),
        }
    }

    fn address(&self) -> String {
        self.peer.advertised.to_string()
    }
}

fn unanswered(node: NodeId, cause: impl ToString) -> Error {
    Error::Unanswered { address: format!("node {node}"), cause: cause.to_string() }
}

struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.len() + bytes.len() > MAX_REPORT_BYTES {
            true => Err(io::ErrorKind::FileTooLarge.into()),
            false => self.0.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
