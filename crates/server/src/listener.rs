//! Accepts connections, but never so many that storage runs out of open files.

use std::{sync::Arc, time::Duration};

use rules::settings::Settings;
use rustix::process::{Resource, getrlimit};
use tokio::{
    net::{TcpListener, TcpSocket},
    sync::{Semaphore, watch},
};

use crate::{Address, broker::Broker, connection};

const BACKLOG: u32 = 4096;
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
/// For the journal, the mover, the cleaner and the runtime.
const RESERVED_FILES: u64 = 48;
/// For its readers.
const RESERVED_FILES_PER_WORKER: u64 = 12;

pub async fn listen(Address { host, port }: &Address, settings: &Settings) -> std::io::Result<TcpListener> {
    // Most clients try IPv4 first for a name that has both.
    let address = tokio::net::lookup_host((host.as_str(), *port)).await?.min_by_key(|address| address.is_ipv6());
    let address = address.ok_or(std::io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    // Connections inherit these.
    if let Ok(bytes) = settings.send_buffer_bytes.try_into() {
        socket.set_send_buffer_size(bytes)?;
    }
    if let Ok(bytes) = settings.receive_buffer_bytes.try_into() {
        socket.set_recv_buffer_size(bytes)?;
    }
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

pub async fn accept(listener: TcpListener, broker: &Arc<Broker>, workers: usize, stopping: &watch::Sender<()>) -> ! {
    let files = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let reserved = RESERVED_FILES + RESERVED_FILES_PER_WORKER * workers as u64;
    let limit = files.saturating_sub(reserved).clamp(1, broker.settings.max_connections as u64);
    let places = Arc::new(Semaphore::new(limit as usize));
    let mut last_id = 0;
    loop {
        if places.available_permits() == 0 {
            tracing::warn!(
                "{limit} connections are open, so others wait. Raise max.connections or the limit on open files"
            );
        }
        let place = places.clone().acquire_owned().await;
        match listener.accept().await {
            Ok((socket, peer)) => {
                last_id += 1;
                let served = connection::serve(broker.clone(), socket, peer, last_id, stopping.subscribe());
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
