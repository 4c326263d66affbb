//! The HTTP port: health, metrics and the console.
//!
//! Never changes anything. It has a thread of its own, so that it answers while the store is being
//! recovered, and so that a large answer holds up no write.

mod connections;
mod files;
mod guard;
mod health;
mod host;
mod metrics;
mod problem;
mod producers;
mod records;
mod reports;
mod routes;
mod topics;
mod visit;

use std::{net::SocketAddr, sync::Arc, thread};

pub use connections::MAX_CONNECTIONS;
use connections::{Connections, Ends};
pub use health::{Phase, Status};
use rules::settings::SettingError;
use tokio::{
    net::TcpListener,
    runtime,
    sync::{Semaphore, oneshot},
};

use crate::{Error, Http, host::Host, listeners::listen_with, tls::Tls};

/// What the routes share.
struct Port {
    status: Arc<Status>,
    /// As `--http` names it.
    host: String,
    /// Going by where it listens, since a proxy on this machine makes any caller look local.
    is_loopback: bool,
    visits: Arc<Semaphore>,
}

/// Closes when it is dropped.
pub struct HttpPort(Option<(oneshot::Sender<()>, thread::JoinHandle<()>, SocketAddr)>);

impl HttpPort {
    pub async fn open(http: Option<Http>, host: &Host) -> Result<Self, Error> {
        let Some(Http { listen, is_required }) = http else { return Ok(Self(None)) };
        let tls = host.settings.http_tls.then(|| first_tls(host)).transpose()?;
        let cannot_listen = |cause| Error::HttpListen { address: listen.clone(), cause };
        let listener = match listen_with(&listen, None, None).await.and_then(TcpListener::into_std) {
            Ok(listener) => listener,
            Err(cause) if is_required => return Err(cannot_listen(cause)),
            Err(cause) => {
                tracing::warn!("running without health checks and metrics: {}", cannot_listen(cause));
                return Ok(Self(None));
            }
        };
        let address = listener.local_addr().map_err(cannot_listen)?;
        let is_loopback = address.ip().to_canonical().is_loopback();
        if !is_loopback && tls.is_none() {
            tracing::warn!(
                "HTTP off loopback asks for a user's password, health aside, and that crosses the network in the clear. \
                 Set semel.http.tls.enable=true"
            );
        }
        let visits = Arc::new(Semaphore::new(visit::MAX_VISITS));
        let port = Port { status: host.status.clone(), host: listen.host.clone(), is_loopback, visits };
        let service = routes::all(port).into_make_service_with_connect_info::<Ends>();
        let ((stop, stopped), (opened, is_open)) = (oneshot::channel(), oneshot::channel());
        // A runtime may be dropped only outside any other, so the thread makes its own.
        let run = move || {
            let prepared = runtime::Builder::new_current_thread().enable_all().build().and_then(|runtime| {
                let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
                Ok((runtime, listener))
            });
            let (runtime, listener) = match prepared {
                Ok(prepared) => prepared,
                Err(error) => return drop(opened.send(Err(error))),
            };
            let _ = opened.send(Ok(()));
            runtime.block_on(async {
                tokio::select! {
                    _ = axum::serve(Connections::new(listener, tls), service).into_future() => {}
                    _ = stopped => {}
                }
            });
        };
        let thread = thread::Builder::new().name("http".into()).spawn(run).map_err(Error::Thread)?;
        is_open.await.expect("the thread says how it started").map_err(Error::Thread)?;
        tracing::info!("serving HTTP on {address}");
        Ok(Self(Some((stop, thread, address))))
    }

    pub fn address(&self) -> Option<SocketAddr> {
        self.0.as_ref().map(|(.., address)| *address)
    }
}

impl Drop for HttpPort {
    fn drop(&mut self) {
        if let Some((stop, thread, _)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn first_tls(host: &Host) -> Result<Arc<Tls>, SettingError> {
    let lacking = "needs the certificate of a listener with TLS, and there is none. Add an SSL or SASL_SSL listener";
    let found = host.listeners.iter().find_map(|listener| listener.guard.tls.clone());
    found.ok_or_else(|| SettingError::unfit("semel.http.tls.enable", lacking))
}
