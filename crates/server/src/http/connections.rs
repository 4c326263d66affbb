//! Bounds the number of HTTP connections and their time, which axum does not.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use axum::serve::Listener;
use tokio::{
    io::{DuplexStream, copy_bidirectional, duplex},
    net::TcpListener,
    sync::Semaphore,
    time::timeout,
};

pub const MAX_CONNECTIONS: usize = 24;
const LIFETIME: Duration = Duration::from_secs(10);
const PIPE_BYTES: usize = 16 << 10;

pub struct Connections {
    listener: TcpListener,
    places: Arc<Semaphore>,
}

impl Connections {
    pub fn new(listener: TcpListener) -> Self {
        Self { listener, places: Arc::new(Semaphore::new(MAX_CONNECTIONS)) }
    }
}

impl Listener for Connections {
    /// A pipe, so that the socket stays here to be closed in time.
    type Io = DuplexStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (DuplexStream, SocketAddr) {
        let place = self.places.clone().acquire_owned().await;
        let (mut socket, client) = Listener::accept(&mut self.listener).await;
        let _ = socket.set_nodelay(true);
        let (mut near, far) = duplex(PIPE_BYTES);
        tokio::spawn(async move {
            let _ = timeout(LIFETIME, copy_bidirectional(&mut socket, &mut near)).await;
            drop((socket, place));
        });
        (far, client)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}
