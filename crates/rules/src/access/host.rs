//! The clients that an ACL applies to.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

const ANY: &str = "*";

/// `*`, an IP address, or a network such as `10.0.0.0/8`. Kafka also stores any other text, which matches nobody.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Host {
    text: String,
    /// With the number of leading bits that count.
    network: Option<(IpAddr, u32)>,
}

impl Host {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn matches_nobody(&self) -> bool {
        self.text != ANY && self.network.is_none()
    }

    pub fn matches(&self, client: IpAddr) -> bool {
        match (self.network, client.to_canonical()) {
            (None, _) => self.text == ANY,
            (Some((IpAddr::V4(network), bits)), IpAddr::V4(client)) => {
                (network.to_bits() ^ client.to_bits()).leading_zeros() >= bits
            }
            (Some((IpAddr::V6(network), bits)), IpAddr::V6(client)) => {
                (network.to_bits() ^ client.to_bits()).leading_zeros() >= bits
            }
            _ => false,
        }
    }
}

fn network(text: &str) -> Option<(IpAddr, u32)> {
    let width = |address: IpAddr| if address.is_ipv4() { 32 } else { 128 };
    let Some((address, bits)) = text.split_once('/') else {
        let address = text.parse::<IpAddr>().ok()?.to_canonical();
        return Some((address, width(address)));
    };
    let (address, bits): (IpAddr, u32) = (address.parse().ok()?, bits.parse().ok()?);
    // No client has an IPv4 address in IPv6's form.
    (bits <= width(address) && address == address.to_canonical()).then_some((address, bits))
}

impl From<String> for Host {
    fn from(text: String) -> Self {
        Self { network: network(&text), text }
    }
}

impl From<Host> for String {
    fn from(host: Host) -> Self {
        host.text
    }
}
