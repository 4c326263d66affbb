//! Accepts connections on all listeners at once.

use std::{future::poll_fn, sync::Arc, task::Poll, time::Duration};

use tokio::{net::TcpListener, sync::watch};

use super::{
    Listener,
    limits::{Gate, Places},
};
use crate::{broker::Broker, connection};

const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// The ports close when this is dropped.
pub async fn accept(
    sockets: Vec<TcpListener>,
    broker: &Arc<Broker>,
    reserved_files: u64,
    stopping: &watch::Sender<()>,
) -> ! {
    let listeners = &broker.listeners;
    let places = Places::new(reserved_files, listeners.len());
    let mut loops = Vec::from_iter(listeners.iter().zip(sockets).enumerate().map(|(number, (listener, socket))| {
        Box::pin(accept_on(listener, socket, Gate::new(places.clone(), number, &listener.name), broker, stopping))
    }));
    loop {
        poll_fn(|cx| {
            loops.iter_mut().for_each(|accepting| _ = accepting.as_mut().poll(cx));
            Poll::<()>::Pending
        })
        .await;
    }
}

async fn accept_on(
    listener: &Arc<Listener>,
    socket: TcpListener,
    mut gate: Gate,
    broker: &Arc<Broker>,
    stopping: &watch::Sender<()>,
) {
    let limits = || match broker.settings.obeys_stored_limits {
        true => broker.engine.view().settings.clone(),
        false => broker.settings.clone(),
    };
    loop {
        match socket.accept().await {
            Ok((socket, client)) => {
                let Some(place) = gate.admit(client.ip().to_canonical(), limits).await else {
                    continue;
                };
                let numbered = broker.engine.cluster.new_connection();
                let served =
                    connection::serve(broker.clone(), listener.clone(), socket, client, numbered, stopping.subscribe());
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
