//! The brokers that answers have named, each with a port of the proxy's that leads to it.

use std::{
    collections::BTreeMap,
    io,
    net::{IpAddr, TcpListener},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::{connection, error::Closed, faults::Injector};

const MAX_BROKERS: usize = 1024;
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
/// Clients reconnect many times a second, so each complaint is logged once in this time.
const QUIET: Duration = Duration::from_secs(10);
const MAX_COMPLAINTS: usize = 32;

pub struct Brokers {
    pub injector: Injector,
    interface: IpAddr,
    bootstrap: Vec<String>,
    turn: AtomicUsize,
    known: Mutex<BTreeMap<i32, Broker>>,
    complaints: Mutex<BTreeMap<String, Instant>>,
}

struct Broker {
    /// The latest that was heard.
    address: String,
    proxy_port: u16,
}

impl Brokers {
    pub fn new(interface: IpAddr, bootstrap: Vec<String>) -> Self {
        let (turn, known, complaints) = Default::default();
        Self { injector: Injector::new(), interface, bootstrap, turn, known, complaints }
    }

    /// Leads all who connect to `node`, or without one to any broker.
    pub fn serve(self: &Arc<Self>, listener: TcpListener, node: Option<i32>) -> io::Result<()> {
        listener.set_nonblocking(true)?;
        tokio::spawn(self.clone().accept(tokio::net::TcpListener::from_std(listener)?, node));
        Ok(())
    }

    async fn accept(self: Arc<Self>, listener: tokio::net::TcpListener, node: Option<i32>) {
        loop {
            match listener.accept().await {
                Ok((client, from)) => {
                    let brokers = self.clone();
                    tokio::spawn(async move {
                        if let Err(cause) = connection::relay(&brokers, client, node).await
                            && !cause.is_routine()
                        {
                            brokers.complain(format!("closed a connection from {}: {cause}", from.ip()));
                        }
                    });
                }
                Err(cause) => {
                    self.complain(format!("cannot accept a connection: {cause}"));
                    tokio::time::sleep(ACCEPT_RETRY).await;
                }
            }
        }
    }

    /// Notes where a broker is, and gives the proxy's port for it, which never changes.
    pub fn port_for(self: &Arc<Self>, node: i32, host: &str, port: i32) -> Result<u16, Closed> {
        let is_bare_ipv6 = host.contains(':') && !host.starts_with('[');
        let address = if is_bare_ipv6 { format!("[{host}]:{port}") } else { format!("{host}:{port}") };
        let mut known = self.known.lock();
        let proxy_port = match known.get(&node) {
            Some(broker) if broker.address == address => return Ok(broker.proxy_port),
            Some(broker) => broker.proxy_port,
            None => self.open_port(node, known.len()).map_err(|cause| Closed::NoPort { node, cause })?,
        };
        tracing::info!("port {proxy_port} leads to broker {node} at {}", address.escape_debug());
        known.insert(node, Broker { address, proxy_port });
        Ok(proxy_port)
    }

    fn open_port(self: &Arc<Self>, node: i32, open_ports: usize) -> io::Result<u16> {
        if open_ports >= MAX_BROKERS {
            return Err(io::Error::other(format!("{MAX_BROKERS} brokers are the most")));
        }
        let listener = TcpListener::bind((self.interface, 0))?;
        let port = listener.local_addr()?.port();
        self.serve(listener, Some(node)).map(|()| port)
    }

    /// The addresses to try, in order.
    pub fn addresses(&self, node: Option<i32>) -> Vec<String> {
        let known = self.known.lock();
        if let Some(node) = node {
            return vec![known[&node].address.clone()];
        }
        // In turns, or one broker that accepts and never answers would keep every client out.
        let mut addresses = self.bootstrap.clone();
        addresses.rotate_left(self.turn.fetch_add(1, Relaxed) % self.bootstrap.len());
        let discovered = known.values().map(|broker| &broker.address);
        addresses.extend(discovered.filter(|address| !self.bootstrap.contains(address)).cloned());
        addresses
    }

    pub fn is_at(&self, node: i32, address: &str) -> bool {
        self.known.lock()[&node].address == address
    }

    fn complain(&self, complaint: String) {
        let mut recent = self.complaints.lock();
        recent.retain(|_, logged| logged.elapsed() < QUIET);
        if recent.len() < MAX_COMPLAINTS && !recent.contains_key(&complaint) {
            tracing::warn!("{}", complaint.replace(char::is_control, " "));
            recent.insert(complaint, Instant::now());
        }
    }
}
