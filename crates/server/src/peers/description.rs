//! The addresses that a node tells its cluster.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use tokio::net::{UdpSocket, lookup_host};

use crate::{Address, Peering, Seeds};

/// Returns where peers and where clients reach the node. `peering` and `clients` hold the ports that were bound.
pub async fn describe(node_id: i32, peering: &Peering, clients: Address, is_advertised: bool) -> (Address, Address) {
    let listed = match &peering.seeds {
        Seeds::Peers(peers) => peers.iter().find(|(node, _)| *node == node_id).map(|(_, address)| address),
        Seeds::Join(_) | Seeds::None => None,
    };
    let mut peers = listed.unwrap_or(&peering.listen).clone();
    if peers.is_wildcard() {
        peers.host = if is_advertised { clients.host.clone() } else { own_host(&peering.seeds).await };
    }
    let host = if clients.is_wildcard() { peers.host.clone() } else { clients.host };
    (peers, Address { host, port: clients.port })
}

async fn own_host(seeds: &Seeds) -> String {
    if let Seeds::Join(seed) = seeds
        && let Some(local) = source_towards(seed).await
    {
        return local.to_canonical().to_string();
    }
    let name = rustix::system::uname().nodename().to_string_lossy().into_owned();
    tracing::warn!("other nodes are told to reach this one as {name}. If they cannot, give --advertise");
    name
}

/// The local address that a connection to the seed has. Nothing is sent, so the seed may be down.
async fn source_towards(Address { host, port }: &Address) -> Option<IpAddr> {
    let seed = lookup_host((host.as_str(), *port)).await.ok()?.min_by_key(|address| address.is_ipv6())?;
    let any: IpAddr = if seed.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((any, 0)).await.ok()?;
    socket.connect(seed).await.ok()?;
    Some(socket.local_addr().ok()?.ip())
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn described(listen: &str, seeds: Seeds, clients: &str, is_advertised: bool) -> String {
        let peering = Peering { listen: listen.parse().unwrap(), seeds };
        let (peers, clients) = describe(2, &peering, clients.parse().unwrap(), is_advertised).await;
        format!("{peers} {clients}")
    }

    #[tokio::test]
    async fn a_wildcard_is_never_told_to_others() {
        let listed = || Seeds::Peers(vec![(1, "one:7".parse().unwrap()), (2, "proxy:7".parse().unwrap())]);
        assert_eq!(described("0.0.0.0:8", listed(), "0.0.0.0:9", false).await, "proxy:7 proxy:9");
        assert_eq!(described("inner:8", listed(), "outer:9", true).await, "proxy:7 outer:9");
        assert_eq!(described("[::]:8", Seeds::None, "outer:9", true).await, "outer:8 outer:9");
        let seed = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let join = Seeds::Join(seed.local_addr().unwrap().to_string().parse().unwrap());
        assert_eq!(described("0.0.0.0:8", join, "0.0.0.0:9", false).await, "127.0.0.1:8 127.0.0.1:9");
    }
}
