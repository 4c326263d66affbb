//! The peers whose links to this node are open. Each has one.

use std::{collections::BTreeMap, convert::Infallible, sync::Arc};

use parking_lot::Mutex;
use rules::{
    NodeId,
    controller::{Catalog, NodeInfo},
};
use tokio::sync::{Notify, oneshot};

use crate::engine::Engine;

/// Completes when the link must close.
pub type Dismissal = oneshot::Receiver<Infallible>;

struct Guest {
    info: NodeInfo,
    presence: oneshot::Sender<Infallible>,
}

pub struct Guests {
    engine: Arc<Engine>,
    by_node: Mutex<BTreeMap<NodeId, Guest>>,
    changed: Notify,
}

impl Guests {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self { engine, by_node: Mutex::default(), changed: Notify::new() }
    }

    pub fn nodes(&self) -> Vec<NodeId> {
        self.by_node.lock().keys().copied().collect()
    }

    pub fn address_of(&self, node: NodeId) -> Option<String> {
        self.by_node.lock().get(&node).map(|guest| guest.info.peer_address.clone())
    }

    pub async fn changed(&self) {
        self.changed.notified().await;
    }

    /// Dismisses the node's earlier link, which is no news of its death.
    pub fn admit(&self, info: &NodeInfo) -> Dismissal {
        let (presence, dismissal) = oneshot::channel();
        self.by_node.lock().insert(info.id.node(), Guest { info: info.clone(), presence });
        self.changed.notify_one();
        if let Some(link) = self.engine.links.0.read().get(&info.id.node()) {
            link.called.notify_one();
        }
        dismissal
    }

    pub fn leave(&self, dismissal: Dismissal) {
        drop(dismissal);
        self.dismiss(|guest| guest.presence.is_closed());
        self.changed.notify_one();
    }

    pub fn dismiss_retired(&self, catalog: &Catalog) {
        self.dismiss(|guest| catalog.is_retired(guest.info.id));
    }

    fn dismiss(&self, is_unwanted: impl Fn(&Guest) -> bool) {
        for (node, _) in self.by_node.lock().extract_if(.., |_, guest| is_unwanted(guest)) {
            self.engine.dispatch(self.engine.cluster.disconnected(node));
        }
    }
}
