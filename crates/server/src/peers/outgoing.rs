//! Keeps a connection to one peer, and writes what its senders left in the queue.

use std::{convert::Infallible, io, sync::Arc, time::Duration};

use node::handshake::{Answer, Cause};
use rules::NodeId;
use tokio::{net::TcpStream, time::timeout};

use super::{
    Mesh, PULSE, SILENT_PULSES,
    greeting::dial,
    links::{Link, Outbox},
    metronome,
    outlet::Outlet,
};

const REDIAL: Duration = Duration::from_millis(100);

/// Ends only if the peer says that this node's directory is retired.
pub async fn keep(mesh: Arc<Mesh>, node: NodeId, link: Arc<Link>) -> Cause {
    let mut logged = Vec::new();
    loop {
        for address in mesh.addresses_of(node) {
            match dial(&mesh.trust, &address, &mesh.hello(node)).await {
                Ok((line, Answer::Welcome { by, .. })) if !mesh.engine.view().catalog.is_retired(by) => {
                    logged.clear();
                    let outlet = Outlet::new(line.socket);
                    let socket = outlet.socket.clone();
                    *link.outbox.lock() = Some(Outbox::new(outlet, by));
                    mesh.engine.dispatch(mesh.engine.cluster.connected(node));
                    let Err(error) = carry(&link, &socket).await;
                    *link.outbox.lock() = None;
                    tracing::debug!("the link to node {node} broke: {error}");
                    break;
                }
                Ok((_, Answer::Refused(cause @ (Cause::Removed { .. } | Cause::Replaced { .. })))) => return cause,
                Ok((_, Answer::Refused(cause))) if !logged.contains(&address) => {
                    tracing::warn!("the node at {address} refuses a link, which will be tried again: {cause}");
                    logged.push(address);
                }
                Ok(_) | Err(_) => {}
            }
        }
        let _ = timeout(REDIAL, link.called.notified()).await;
    }
}

async fn carry(link: &Link, socket: &TcpStream) -> io::Result<Infallible> {
    let (mut pulse, mut silent_pulses) = (metronome(PULSE), 0);
    let given_up = || io::Error::other("it was given up");
    loop {
        let has_more = link.outbox.lock().as_ref().ok_or_else(given_up)?.has_more();
        tokio::select! {
            biased;
            ready = socket.readable() => match ready.and_then(|()| link.outbox.lock().as_mut().ok_or_else(given_up)?.outlet.read()) {
                Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
                Ok(_) => silent_pulses = 0,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
            },
            _ = pulse.tick() => {
                silent_pulses += 1;
                if silent_pulses > SILENT_PULSES {
                    return Err(io::ErrorKind::TimedOut.into());
                }
            }
            ready = socket.writable(), if has_more => {
                ready?;
                link.outbox.lock().as_mut().ok_or_else(given_up)?.write()?;
                // Waiting for a socket that is ready never yields by itself.
                tokio::task::coop::consume_budget().await;
            }
            () = link.changed.notified() => {}
        }
    }
}
