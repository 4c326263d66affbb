//! One client's connection. Effects and replies keep the order of its requests.
//!
//! Produce requests overlap, so that they share syncs. Any other waits for those before it, and
//! holds up those after it, as in Kafka.

use std::{collections::VecDeque, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use node::Connection;
use tokio::{
    io::AsyncWriteExt,
    net::TcpStream,
    sync::watch,
    time::{Instant, sleep, timeout},
};
use wire::{
    Output, Request, RequestHeader,
    messages::{produce::ProduceRequest, sasl_handshake::SaslHandshakeRequest},
};

use crate::{
    api::{self, Call, Close, Peer, produce::PendingProduce},
    broker::Broker,
    clock::millis,
    frames::{Frame, FrameError, Frames, PATIENCE},
    listeners::Listener,
    login::{Login, LoginError, Renewal, log_in},
    observe::OpenConnection,
};

const MAX_PENDING_PRODUCES: usize = 1024;
/// A client that has closed only its sending side still gets a prompt reply.
const AFTER_CLOSE: Duration = Duration::from_secs(2);

struct Session {
    peer: Peer,
    frames: Frames,
    /// None unless it expires.
    login: Option<Login>,
    output: Output,
    produces: VecDeque<PendingProduce>,
    idle_limit: Duration,
}

pub async fn serve(
    broker: Arc<Broker>,
    listener: Arc<Listener>,
    socket: TcpStream,
    client: SocketAddr,
    connection: Arc<Connection>,
    mut stopping: watch::Receiver<()>,
) {
    let _counted = OpenConnection::new(&broker.engine);
    let Ok(local) = socket.set_nodelay(true).and_then(|()| socket.local_addr()) else { return };
    let (socket, principal) = match unless_stopping(listener.guard.secure(socket), stopping.changed()).await {
        Ok(secured) => secured,
        Err(reason) => {
            connection.close();
            return log_close(&broker, client, &reason);
        }
    };
    let idle_ms = broker.settings.connection_idle_ms;
    let mut session = Session {
        frames: Frames::new(socket, broker.request_memory.clone()),
        login: None,
        output: Output::default(),
        produces: VecDeque::new(),
        idle_limit: if idle_ms < 0 { Duration::MAX } else { millis(idle_ms) },
        peer: Peer { principal, ..Peer::new(broker, listener, connection, client.ip(), local.ip()) },
    };
    let Err(reason) = session.run(stopping.clone()).await;
    session.peer.connection.close();
    log_close(&session.peer.broker, client, &reason);
    // What was accepted before is still answered, unless an error has no reply to be told in.
    if !matches!(reason, Close::Unacknowledged(_)) {
        let _ = timeout(AFTER_CLOSE, session.finish_produces()).await;
    }
    // TLS says that it closes, or the client would suspect an attack.
    let _ = timeout(AFTER_CLOSE, session.frames.socket.shutdown()).await;
}

fn log_close(broker: &Broker, client: SocketAddr, reason: &Close) {
    broker.engine.observer.counts.failed_logins.add(matches!(reason, Close::Login(_)).into());
    match reason {
        Close::Ended | Close::Frame(FrameError::Io(_)) => tracing::debug!(%client, "connection closed: {reason}"),
        _ => tracing::warn!(%client, "closing a connection, because {reason}"),
    }
}

async fn unless_stopping<T>(work: impl Future<Output = Result<T, Close>>, stopping: impl Future) -> Result<T, Close> {
    tokio::select! {
        biased;
        outcome = work => outcome,
        _ = stopping => Err(Close::Ended),
    }
}

impl Session {
    async fn run(&mut self, mut stopping: watch::Receiver<()>) -> Result<std::convert::Infallible, Close> {
        let mut stopping = pin!(stopping.changed());
        if self.peer.listener.guard.has_sasl() {
            let login = unless_stopping(Box::pin(log_in(&self.peer, &mut self.frames, None)), &mut stopping).await?;
            self.peer.principal = login.principal.clone();
            self.login = Some(login).filter(|login| login.expires.is_some());
        }
        loop {
            let (is_idle, has_room) = (self.produces.is_empty(), self.produces.len() < MAX_PENDING_PRODUCES);
            let next = async {
                self.peer.mute.over().await;
                self.frames.next().await
            };
            tokio::select! {
                biased;
                () = async { self.produces[0].settled().await }, if !is_idle => self.answer_produces().await?,
                _ = &mut stopping => return Err(Close::Ended),
                frame = next, if has_room => self.handle(frame?.ok_or(Close::Ended)?, &mut stopping).await?,
                () = sleep(self.idle_limit), if is_idle => return Err(Close::Ended),
            }
        }
    }

    async fn handle(&mut self, Frame { mut bytes, lease }: Frame, stopping: impl Future) -> Result<(), Close> {
        let header = RequestHeader::decode(&mut bytes)?;
        if let Some(former) = self.login.take_if(|_| header.api_key == SaslHandshakeRequest::KEY) {
            self.finish_produces().await?;
            let again = Box::pin(log_in(&self.peer, &mut self.frames, Some(Renewal { former, header, body: bytes })));
            self.login = Some(unless_stopping(again, stopping).await?);
            return Ok(());
        }
        if self.login.as_ref().and_then(|login| login.expires).is_some_and(|expires| expires <= Instant::now()) {
            return Err(LoginError::Expired.into());
        }
        if header.api_key == ProduceRequest::KEY {
            let pending = api::produce::start(&self.peer, &header, bytes, lease).await?;
            self.produces.push_back(pending);
            return Ok(());
        }
        self.finish_produces().await?;
        let mut call = Call { peer: &self.peer, header, fetch_memory: None };
        let abandoned = async {
            self.frames.closed().await;
            self.peer.connection.close();
            sleep(AFTER_CLOSE).await;
        };
        tokio::select! {
            biased;
            answered = api::answer(&mut call, bytes, &mut self.output) => answered?,
            () = sleep(PATIENCE), if lease.is_overdrawn() => return Err(FrameError::Stalled.into()),
            () = abandoned => return Err(Close::Ended),
            _ = stopping => return Err(Close::Ended),
        }
        drop(lease);
        let _until_sent = call.fetch_memory;
        self.send().await
    }

    async fn finish_produces(&mut self) -> Result<(), Close> {
        while let Some(oldest) = self.produces.front_mut() {
            oldest.settled().await;
            self.answer_produces().await?;
        }
        Ok(())
    }

    /// Answers all that are ready, in one write.
    async fn answer_produces(&mut self) -> Result<(), Close> {
        let mut outcome = Ok(());
        while outcome.is_ok()
            && let Some(oldest) = self.produces.pop_front_if(PendingProduce::is_settled)
        {
            outcome = oldest.answer(&self.peer, &mut self.output);
        }
        self.send().await.and(outcome)
    }

    async fn send(&mut self) -> Result<(), Close> {
        let sent = timeout(self.idle_limit, self.frames.socket.send(&mut self.output)).await;
        Ok(sent.map_err(|_| Close::Ended)?.map_err(FrameError::Io)?)
    }
}
