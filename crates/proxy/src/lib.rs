//! Stands between Kafka clients and any cluster, and loses acknowledgements, delays requests and cuts connections.
//!
//! Never changes a record or invents an answer, and never lets a broker's own address reach a client.
//! TLS is left out on purpose, since the proxy must read what it passes.

mod answer;
mod brokers;
mod connection;
mod error;
mod faults;
mod frame;
mod request;
mod upstream;
mod versions;

use std::{
    net::TcpListener,
    sync::Arc,
    thread::{self, JoinHandle},
};

use tokio::{runtime, sync::oneshot};

use brokers::Brokers;
pub use error::Error;
pub use faults::{Counts, Faults};

#[derive(Debug, Clone)]
pub struct Config {
    /// `HOST:PORT`, where port 0 takes a free one. Each broker gets a free port on the same host.
    pub listen: String,
    pub bootstrap: Vec<String>,
    pub faults: Faults,
}

impl Config {
    /// On a free port of this machine, and without faults.
    pub fn local(bootstrap: Vec<String>) -> Self {
        Self { listen: "127.0.0.1:0".into(), bootstrap, faults: Faults::default() }
    }
}

/// Runs on a thread of its own, until it is dropped.
pub struct Proxy {
    address: String,
    brokers: Arc<Brokers>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Proxy {
    /// Returns once a broker has answered and clients can connect.
    pub fn start(Config { listen, bootstrap, faults }: Config) -> Result<Self, Error> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build().map_err(Error::Resources)?;
        let handle = runtime.handle().clone();
        let (stop, stopped) = oneshot::channel();
        let drive = move || {
            let _ = runtime.block_on(stopped);
            // Looking up a name cannot be cancelled, and is not worth waiting for.
            runtime.shutdown_background();
        };
        let thread = thread::Builder::new().name("proxy".into()).spawn(drive).map_err(Error::Resources)?;
        handle.block_on(upstream::probe(&bootstrap))?;

        let _context = handle.enter();
        let cannot_listen = |cause| Error::Listen { address: listen.clone(), cause };
        let listener = TcpListener::bind(&listen).map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let brokers = Arc::new(Brokers::new(address.ip(), bootstrap));
        brokers.injector.set(faults);
        brokers.serve(listener, None).map_err(cannot_listen)?;
        Ok(Self { address: address.to_string(), brokers, running: Some((stop, thread)) })
    }

    /// What clients take as `bootstrap.servers`.
    pub fn address(&self) -> String {
        self.address.clone()
    }

    /// Applies to open connections too.
    pub fn set_faults(&self, faults: Faults) {
        self.brokers.injector.set(faults);
    }

    /// Closes every client's connection, and says how many there were.
    pub fn cut_connections(&self) -> u64 {
        self.brokers.injector.cut_all()
    }

    pub fn counts(&self) -> Counts {
        self.brokers.injector.counts()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
