//! One client's connection, and the one to a broker that it is passed on to.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::Bytes;
use tokio::{
    io::{AsyncWriteExt, BufReader},
    net::{
        TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    sync::mpsc,
    time::sleep,
};

use crate::{
    answer,
    brokers::Brokers,
    error::Closed,
    faults::Fate,
    frame,
    request::{Asked, is_bare_token},
    upstream,
};

/// A client with more requests unanswered is not read from.
const MAX_IN_FLIGHT: usize = 1024;
/// How long the broker has to finish once the client has stopped sending.
const LINGER: Duration = Duration::from_secs(30);

struct Connection<'a> {
    brokers: &'a Arc<Brokers>,
    node: Option<i32>,
    broker_address: String,
    /// The address that this client has reached the proxy at, and so can reach again.
    proxy_host: String,
    has_bare_tokens: AtomicBool,
}

struct Awaited {
    asked: Asked,
    hold: Option<Duration>,
}

pub async fn relay(brokers: &Arc<Brokers>, mut client: TcpStream, node: Option<i32>) -> Result<(), Closed> {
    let (mut broker, broker_address) = upstream::dial(brokers.addresses(node)).await?;
    client.set_nodelay(true)?;
    broker.set_nodelay(true)?;
    let proxy_host = client.local_addr()?.ip().to_canonical().to_string();
    let connection = Connection { brokers, node, broker_address, proxy_host, has_bare_tokens: false.into() };
    let ((from_client, to_client), (from_broker, to_broker)) = (client.split(), broker.split());
    let (sent, awaited) = mpsc::channel(MAX_IN_FLIGHT);
    tokio::select! {
        biased;
        () = brokers.injector.next_cut() => Err(Closed::OnPurpose),
        ended = connection.pass_answers(from_broker, to_client, awaited) => ended,
        ended = connection.pass_requests(from_client, to_broker, sent) => ended,
    }
}

impl Connection<'_> {
    async fn pass_requests(
        &self,
        client: ReadHalf<'_>,
        mut broker: WriteHalf<'_>,
        sent: mpsc::Sender<Awaited>,
    ) -> Result<(), Closed> {
        let mut client = BufReader::new(client);
        let mut is_signing_in = false;
        while let Some(mut frame) = frame::read(&mut client).await? {
            if !(is_signing_in && is_bare_token(&frame)) {
                let asked;
                (asked, frame) = Asked::read(frame)?;
                is_signing_in = asked.starts_bare_tokens();
                self.has_bare_tokens.fetch_or(is_signing_in, Relaxed);
                let hold = self.admit(asked).await?;
                if asked.is_answered {
                    let _ = sent.send(Awaited { asked, hold }).await;
                }
            }
            frame::write(&mut broker, frame).await?;
        }
        // Closing outright could discard the last requests of a producer that waits for no answers.
        broker.shutdown().await?;
        sleep(LINGER).await;
        Ok(())
    }

    /// Returns when the request may go on, with the time for which to hold its answer.
    async fn admit(&self, asked: Asked) -> Result<Option<Duration>, Closed> {
        // The client cannot see the move, so it would never reconnect by itself.
        if self.node.is_some_and(|node| !self.brokers.is_at(node, &self.broker_address)) {
            return Err(Closed::Moved);
        }
        let injector = &self.brokers.injector;
        match if asked.is_greeting() { Fate::Pass } else { injector.fate_of_request() } {
            Fate::Pass => Ok(None),
            Fate::Cut => Err(Closed::OnPurpose),
            Fate::HoldAnswer(time) if asked.is_answered => Ok(Some(time)),
            Fate::HoldRequest(time) | Fate::HoldAnswer(time) => {
                injector.hold(time).await;
                Ok(None)
            }
        }
    }

    async fn pass_answers(
        &self,
        broker: ReadHalf<'_>,
        mut client: WriteHalf<'_>,
        mut awaited: mpsc::Receiver<Awaited>,
    ) -> Result<(), Closed> {
        let mut broker = BufReader::new(broker);
        let mut oldest = None;
        while let Some(frame) = frame::read(&mut broker).await? {
            oldest = oldest.or_else(|| awaited.try_recv().ok());
            let frame = match oldest.take_if(|oldest| frame.starts_with(&oldest.asked.correlation_id.to_be_bytes())) {
                Some(answered) => self.prepare(answered, frame).await?,
                None if self.has_bare_tokens.load(Relaxed) => frame,
                None => return Err(Closed::Unasked),
            };
            frame::write(&mut client, frame).await?;
        }
        Ok(())
    }

    async fn prepare(&self, Awaited { asked, hold }: Awaited, frame: Bytes) -> Result<Bytes, Closed> {
        let injector = &self.brokers.injector;
        if asked.is_acknowledged() && injector.loses_ack() {
            return Err(Closed::OnPurpose);
        }
        let frame = answer::rewrite(asked, frame, |node, host, port| {
            // An answer that has no broker to name leaves these blank.
            if node >= 0 && *port > 0 {
                *port = self.brokers.port_for(node, host, *port)?.into();
                host.clone_from(&self.proxy_host);
            }
            Ok(())
        })?;
        if let Some(time) = hold {
            injector.hold(time).await;
        }
        Ok(frame)
    }
}
