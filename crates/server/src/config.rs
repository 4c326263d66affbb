//! What a node is started with.

use std::{
    fmt,
    net::{IpAddr, Ipv6Addr},
    path::PathBuf,
    str::FromStr,
};

use rules::{NodeId, settings::Given};

const MAX_HOST_BYTES: usize = 253;

#[derive(Debug, Clone)]
pub struct Config {
    pub data_dir: PathBuf,
    pub listen: Address,
    /// Where clients are told to connect, if not where the node listens.
    pub advertise: Option<Address>,
    pub node_id: NodeId,
    pub settings: Given,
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
        self.host.parse().is_ok_and(|ip: IpAddr| ip.is_unspecified())
    }
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (host, port) = text.trim().rsplit_once(':').ok_or("expected HOST:PORT")?;
        let port = port.parse().map_err(|_| "the port must be a number from 0 to 65535")?;
        let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
        let is_name = |host: &str| host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
        match bracketed {
            Some(host) if host.parse::<Ipv6Addr>().is_ok() => Ok(Self { host: host.into(), port }),
            None if (1..=MAX_HOST_BYTES).contains(&host.len()) && is_name(host) => Ok(Self { host: host.into(), port }),
            _ => Err("the host must be a name, an IPv4 address, or an IPv6 address in brackets"),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}
