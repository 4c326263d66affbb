//! What a node tells its cluster about itself.

use serde::{Deserialize, Serialize};

use super::ReplicaId;
use crate::settings::{DEFAULT_LISTENER, Endpoint};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct NodeInfo {
    pub id: ReplicaId,
    pub peer_address: String,
    /// Of its first listener.
    pub client_host: String,
    pub client_port: u16,
    pub rack: Option<String>,
    /// Empty if its only listener has the default name.
    pub listeners: Vec<Endpoint>,
}

impl NodeInfo {
    /// Where clients of this listener reach the node.
    pub fn address_on(&self, listener: &str) -> Option<(&str, u16)> {
        if self.listeners.is_empty() {
            return (listener == DEFAULT_LISTENER).then_some((&self.client_host, self.client_port));
        }
        self.listeners.iter().find(|one| one.listener == listener).map(|one| (one.host.as_str(), one.port))
    }
}

/// It lies in the middle of checkpoints, where no field can be added. So it grows by the variants of its last.
#[derive(Serialize, Deserialize)]
struct Stored(ReplicaId, String, String, u16, Rest);

/// The first two are encoded as an `Option` is.
#[derive(Serialize, Deserialize)]
enum Rest {
    Nothing,
    Rack(String),
    Listeners(Option<String>, Vec<Endpoint>),
}

impl From<NodeInfo> for Stored {
    fn from(NodeInfo { id, peer_address, client_host, client_port, rack, listeners }: NodeInfo) -> Self {
        let rest = match listeners.is_empty() {
            true => rack.map_or(Rest::Nothing, Rest::Rack),
            false => Rest::Listeners(rack, listeners),
        };
        Self(id, peer_address, client_host, client_port, rest)
    }
}

impl From<Stored> for NodeInfo {
    fn from(Stored(id, peer_address, client_host, client_port, rest): Stored) -> Self {
        let (rack, listeners) = match rest {
            Rest::Nothing => (None, Vec::new()),
            Rest::Rack(rack) => (Some(rack), Vec::new()),
            Rest::Listeners(rack, listeners) => (rack, listeners),
        };
        Self { id, peer_address, client_host, client_port, rack, listeners }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_stored_before_there_were_listeners_is_still_read() {
        for rack in [None, Some("east".to_owned())] {
            let old = postcard::to_stdvec(&(ReplicaId(7), "peer:1", "host", 9092_u16, &rack)).unwrap();
            let mut info: NodeInfo = postcard::from_bytes(&old).unwrap();
            assert_eq!((&info.rack, info.address_on("PLAINTEXT")), (&rack, Some(("host", 9092))));
            assert_eq!(postcard::to_stdvec(&info).unwrap(), old);

            info.listeners.push(Endpoint { listener: "INNER".into(), host: "inner".into(), port: 1 });
            assert_eq!((info.address_on("INNER"), info.address_on("PLAINTEXT")), (Some(("inner", 1)), None));
            assert_eq!(postcard::from_bytes(&postcard::to_stdvec(&info).unwrap()), Ok(info));
        }
    }
}
