//! What a node is started with.

use std::{fmt, net::IpAddr, path::PathBuf, str::FromStr};

use rules::{
    NodeId,
    settings::{Given, parse_host},
};

#[derive(Clone)]
pub struct Config {
    pub data_dir: PathBuf,
    /// The setting `listeners` replaces it.
    pub listen: Address,
    /// Where clients are told to connect, if not where the node listens. `advertised.listeners` replaces it.
    pub advertise: Option<Address>,
    pub node_id: NodeId,
    pub settings: Given,
}

/// Leaves out the values of settings, since some are secret.
impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config")
            .field("data_dir", &self.data_dir)
            .field("listen", &self.listen)
            .field("advertise", &self.advertise)
            .field("node_id", &self.node_id)
            .field("settings", &self.settings.keys())
            .finish()
    }
}

/// What a node listens on, besides the port for clients.
#[derive(Debug, Clone, Default)]
pub struct Ports {
    pub peering: Option<Peering>,
    pub http: Option<Http>,
}

/// Where a node serves its health and its metrics, to whoever reaches it.
#[derive(Debug, Clone)]
pub struct Http {
    pub listen: Address,
    /// If not, a node that cannot listen there logs a warning and runs without.
    pub is_required: bool,
}

/// The usual address, which another broker on this machine may have taken.
impl Default for Http {
    fn default() -> Self {
        Self { listen: Address { host: "127.0.0.1".into(), port: 9644 }, is_required: false }
    }
}

/// How a node takes part in a cluster.
#[derive(Debug, Clone)]
pub struct Peering {
    /// Where to accept other nodes. Whoever reaches it is trusted.
    pub listen: Address,
    pub seeds: Seeds,
}

/// Where a node looks for its cluster.
#[derive(Debug, Clone)]
pub enum Seeds {
    /// It is a cluster of one that others may join, unless a cluster that knows it dials it.
    None,
    /// The nodes that found the cluster, this one among them.
    Peers(Vec<(NodeId, Address)>),
    /// Any node of a running cluster.
    Join(Address),
}

impl Seeds {
    /// The error says what is wrong with the list of peers.
    pub(crate) fn check(&self, me: NodeId) -> Result<(), String> {
        let Self::Peers(peers) = self else { return Ok(()) };
        for (position, (node, address)) in peers.iter().enumerate() {
            if peers[..position].iter().any(|(earlier, _)| earlier == node) {
                return Err(format!("lists node id {node} twice. Give each node an id of its own"));
            }
            if peers[..position].iter().any(|(_, earlier)| earlier == address) {
                return Err(format!("lists the address {address} twice. Give each node an address of its own"));
            }
        }
        if peers.iter().all(|(node, _)| *node != me) {
            return Err(format!("does not list this node's id, {me}. Add it or correct --node-id, or use --join"));
        }
        Ok(())
    }
}

/// `HOST:PORT`, with an IPv6 host in brackets.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

impl Address {
    /// Whether the host stands for every interface, and so is nowhere to connect to.
    pub fn is_wildcard(&self) -> bool {
        self.host.is_empty() || self.host.parse().is_ok_and(|ip: IpAddr| ip.is_unspecified())
    }

    pub fn is_reachable(&self) -> bool {
        !self.is_wildcard() && self.port != 0
    }
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (host, port) = text.trim().rsplit_once(':').ok_or("expected HOST:PORT")?;
        let port = port.parse().map_err(|_| "the port must be a number from 0 to 65535")?;
        let host =
            parse_host(host).ok_or("the host must be a name, an IPv4 address, or an IPv6 address in brackets")?;
        Ok(Self { host: host.into(), port })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}
