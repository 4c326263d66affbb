//! Accepts connections, but never so many that storage runs out of open files.

use std::{io, sync::Arc, time::Duration};

use rules::settings::Settings;
use rustix::process::{Resource, getrlimit};
use tokio::{
    net::{TcpListener, TcpSocket},
    sync::{Semaphore, watch},
};

use crate::{Address, broker::Broker, connection, http};

const BACKLOG: u32 = 4096;
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
/// For the journal, the mover, the cleaner, the runtimes and HTTP.
const RESERVED_FILES: u64 = 56 + http::MAX_CONNECTIONS as u64;
/// For its readers.
const RESERVED_FILES_PER_WORKER: u64 = 12;
/// For the links of a hundred nodes, and for callers at the peer port.
const RESERVED_FILES_FOR_PEERS: u64 = 240;

pub async fn listen(address: &Address, settings: &Settings) -> io::Result<TcpListener> {
    listen_with(address, settings.send_buffer_bytes.try_into().ok(), settings.receive_buffer_bytes.try_into().ok())
        .await
}

/// The kernel tunes a buffer whose size is not given.
pub async fn listen_with(
    Address { host, port }: &Address,
    send_buffer_bytes: Option<u32>,
    receive_buffer_bytes: Option<u32>,
) -> io::Result<TcpListener> {
    // Most clients try IPv4 first for a name that has both.
    let address = tokio::net::lookup_host((host.as_str(), *port)).await?.min_by_key(|address| address.is_ipv6());
    let address = address.ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    // Connections inherit these.
    if let Some(bytes) = send_buffer_bytes {
        socket.set_send_buffer_size(bytes)?;
    }
    if let Some(bytes) = receive_buffer_bytes {
        socket.set_recv_buffer_size(bytes)?;
    }
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

pub fn reserved_files(workers: usize, has_peers: bool) -> u64 {
    RESERVED_FILES + RESERVED_FILES_PER_WORKER * workers as u64 + if has_peers { RESERVED_FILES_FOR_PEERS } else { 0 }
}

pub async fn accept(listener: TcpListener, broker: &Arc<Broker>, reserved: u64, stopping: &watch::Sender<()>) -> ! {
    let files = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let limit = files.saturating_sub(reserved).clamp(1, broker.settings.max_connections as u64);
    let places = Arc::new(Semaphore::new(limit as usize));
    loop {
        if places.available_permits() == 0 {
            tracing::warn!(
                "{limit} connections are open, so others wait. Raise max.connections or the limit on open files"
            );
        }
        let place = places.clone().acquire_owned().await;
        match listener.accept().await {
            Ok((socket, peer)) => {
                let numbered = broker.engine.cluster.new_connection();
                let served = connection::serve(broker.clone(), socket, peer, numbered, stopping.subscribe());
                tokio::spawn(async move {
                    served.await;
                    drop(place);
                });
            }
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(ACCEPT_RETRY).await;
            }
        }
    }
}
