//! Bounds the number of HTTP connections and their time, which axum does not, and speaks TLS.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use axum::{
    extract::connect_info::Connected,
    serve::{IncomingStream, Listener},
};
use tokio::{
    io::{DuplexStream, copy_bidirectional, duplex},
    net::TcpListener,
    sync::Semaphore,
    time::timeout,
};
use tokio_rustls::TlsAcceptor;

use crate::tls::Tls;

pub const MAX_CONNECTIONS: usize = 24;
const LIFETIME: Duration = Duration::from_secs(10);
const PIPE_BYTES: usize = 16 << 10;

pub struct Connections {
    listener: TcpListener,
    tls: Option<Arc<Tls>>,
    places: Arc<Semaphore>,
}

#[derive(Debug, Clone, Copy)]
pub struct Ends {
    pub client: SocketAddr,
    pub local: SocketAddr,
}

impl Connected<IncomingStream<'_, Connections>> for Ends {
    fn connect_info(stream: IncomingStream<'_, Connections>) -> Self {
        *stream.remote_addr()
    }
}

impl Connections {
    pub fn new(listener: TcpListener, tls: Option<Arc<Tls>>) -> Self {
        Self { listener, tls, places: Arc::new(Semaphore::new(MAX_CONNECTIONS)) }
    }
}

impl Listener for Connections {
    /// A pipe, so that the socket stays here to be closed in time.
    type Io = DuplexStream;
    type Addr = Ends;

    async fn accept(&mut self) -> (DuplexStream, Ends) {
        let place = self.places.clone().acquire_owned().await;
        let (mut socket, client) = Listener::accept(&mut self.listener).await;
        let _ = socket.set_nodelay(true);
        let (mut near, far) = duplex(PIPE_BYTES);
        let ends = Ends { client, local: socket.local_addr().unwrap_or(client) };
        let acceptor = self.tls.as_ref().map(|tls| TlsAcceptor::from(tls.without_client_auth()));
        let carry = async move {
            match acceptor {
                Some(acceptor) => copy_bidirectional(&mut acceptor.accept(socket).await?, &mut near).await,
                None => copy_bidirectional(&mut socket, &mut near).await,
            }
        };
        tokio::spawn(async move {
            let _ = timeout(LIFETIME, carry).await;
            drop(place);
        });
        (far, ends)
    }

    fn local_addr(&self) -> io::Result<Ends> {
        self.listener.local_addr().map(|local| Ends { client: local, local })
    }
}
