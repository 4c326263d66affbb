//! The HTTP port: health, metrics, and the latest duplicates.
//!
//! Never changes anything. It has a thread of its own, so that it answers while the store is being
//! recovered, and so that a large answer holds up no write.

mod connections;
mod health;
mod metrics;
mod topics;

use std::{net::SocketAddr, sync::Arc, thread};

use axum::{
    Router,
    http::{HeaderValue, StatusCode, header},
    middleware::map_response,
    response::Response,
    routing::get,
};
use connections::Connections;
pub use connections::MAX_CONNECTIONS;
pub use health::{Phase, Status};
use tokio::{net::TcpListener, runtime, sync::oneshot};

use crate::{Error, Http, listeners::listen_with};

/// Closes when it is dropped.
pub struct HttpPort(Option<(oneshot::Sender<()>, thread::JoinHandle<()>, SocketAddr)>);

impl HttpPort {
    pub async fn open(http: Option<Http>, status: Arc<Status>) -> Result<Self, Error> {
        let Some(Http { listen, is_required }) = http else { return Ok(Self(None)) };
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
                    _ = axum::serve(Connections::new(listener), routes(status)).into_future() => {}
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

fn routes(status: Arc<Status>) -> Router {
    let paths = "Semel serves /health/live, /health/ready, /metrics and /api/topics/NAME/duplicates\n";
    Router::new()
        .route("/health/live", get(health::live))
        .route("/health/ready", get(health::ready))
        .route("/metrics", get(metrics::scrape))
        .route("/api/topics/{name}/duplicates", get(topics::duplicates))
        .fallback(move || async move { (StatusCode::NOT_FOUND, paths) })
        .layer(map_response(add_headers))
        .with_state(status)
}

async fn add_headers(mut response: Response) -> Response {
    // A connection's time is limited, so one that was kept could end in the middle of a later request.
    response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
