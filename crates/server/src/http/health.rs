//! Whether the node is alive, and whether clients should be sent to it.

use std::sync::{Arc, Weak};

use axum::{extract::State, http::StatusCode};
use node::CONTROLLER;
use parking_lot::RwLock;
use tokio::sync::watch;

use crate::{broker::Broker, peers::Mesh};

/// With the reason.
pub type Unavailable = (StatusCode, &'static str);

#[derive(Clone, Default)]
pub enum Phase {
    #[default]
    Starting,
    Serving(Arc<Broker>),
    Stopping,
}

/// What the node tells its HTTP port.
#[derive(Default)]
pub struct Status {
    phase: watch::Sender<Phase>,
    mesh: RwLock<Weak<Mesh>>,
}

impl Status {
    pub fn enter(&self, phase: Phase) {
        self.phase.send_replace(phase);
    }

    pub async fn until_serving(&self) -> Arc<Broker> {
        let mut phases = self.phase.subscribe();
        loop {
            if let Ok(broker) = self.broker() {
                return broker;
            }
            phases.changed().await.expect("the sender is here");
        }
    }

    pub fn use_mesh(&self, mesh: &Arc<Mesh>) {
        *self.mesh.write() = Arc::downgrade(mesh);
    }

    /// None on a node without peers.
    pub(super) fn mesh(&self) -> Option<Arc<Mesh>> {
        self.mesh.read().upgrade()
    }

    pub fn broker(&self) -> Result<Arc<Broker>, Unavailable> {
        match self.phase.borrow().clone() {
            Phase::Starting => Err(unavailable("starting: recovering its data, or waiting for its cluster\n")),
            Phase::Serving(broker) => Ok(broker),
            Phase::Stopping => Err(unavailable("stopping\n")),
        }
    }
}

fn unavailable(reason: &'static str) -> Unavailable {
    (StatusCode::SERVICE_UNAVAILABLE, reason)
}

/// A fault ends the process, so to answer is to be alive.
pub async fn live() -> &'static str {
    "live\n"
}

/// A node with a full disk stays ready, since the cure comes through its client port.
pub async fn ready(State(status): State<Arc<Status>>) -> Result<&'static str, Unavailable> {
    let controller = status.broker()?.engine.cluster.leadership(CONTROLLER).and_then(|known| known.leader);
    controller.map(|_| "ready\n").ok_or(unavailable("out of touch with a majority of its cluster\n"))
}
