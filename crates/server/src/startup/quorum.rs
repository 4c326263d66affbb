//! What a file that was written for Kafka says about the cluster. Nodes that it meant to be one never start apart.

use std::net::{IpAddr, ToSocketAddrs, UdpSocket};

use rules::{
    NodeId,
    settings::{Given, SecurityProtocol, SettingError, Settings},
};

use crate::{Address, Seeds};

const VOTERS: &str = "controller.quorum.voters";
const BOOTSTRAP: &str = "controller.quorum.bootstrap.servers";
const ZOOKEEPER: &str = "zookeeper.connect";
const FACTORS: [&str; 3] =
    ["default.replication.factor", "offsets.topic.replication.factor", "transaction.state.log.replication.factor"];
const GIVE_PEERS: &str = "Give --peer-listen and --peers to the nodes that found the cluster, and --join to later ones";

fn list<'a>(given: &'a Given, name: &str) -> Vec<&'a str> {
    let entries = given.get(name).into_iter().flat_map(|value| value.split(','));
    entries.map(str::trim).filter(|entry| !entry.is_empty()).collect()
}

fn has_role(given: &Given, role: &str) -> bool {
    let roles = list(given, "process.roles");
    roles.is_empty() || roles.iter().any(|given| given.eq_ignore_ascii_case(role))
}

pub fn check_roles(given: &Given) -> Result<(), SettingError> {
    let cause = format!(
        "lacks broker, and Semel has no separate controllers: its brokers elect one. Leave this node out. {GIVE_PEERS}"
    );
    if has_role(given, "broker") { Ok(()) } else { Err(SettingError::unfit("process.roles", cause)) }
}

/// Kafka protects controllers and replication apart. Here both go through the peer port, which has TLS or nothing.
pub fn check_protection(given: &Given, settings: &Settings) -> Result<(), SettingError> {
    let protocol_of = |listener: &str| settings.protocol_of(&listener.to_ascii_uppercase()).ok();
    let of_controller = settings.controller_listeners.first().and_then(|listener| protocol_of(listener));
    if settings.peer_protocol.is_some() || of_controller.is_some_and(SecurityProtocol::has_tls) {
        return Ok(());
    }
    for name in ["controller.listener.names", "inter.broker.listener.name", "security.inter.broker.protocol"] {
        let asked = list(given, name).first().and_then(|listener| protocol_of(listener));
        if let Some(protocol) = asked.filter(|protocol| *protocol != SecurityProtocol::Plaintext) {
            let cause = format!(
                "asks for {} between nodes, and the peer port would be open. Set semel.peer.security.protocol to SSL, \
                 or to PLAINTEXT if only nodes can reach it",
                protocol.name()
            );
            return Err(SettingError::unfit(name, cause));
        }
    }
    Ok(())
}

pub fn controller_address(settings: &Settings) -> Option<Address> {
    let name = settings.controller_listeners.first()?;
    let endpoint = settings.listeners.iter().find(|one| one.listener == *name)?;
    Some(Address { host: endpoint.host.clone(), port: endpoint.port })
}

/// None for a node that is alone. Voters that become founders are taken out of `given`.
pub fn founders(
    given: &mut Given,
    settings: &Settings,
    me: NodeId,
) -> Result<Option<Vec<(NodeId, Address)>>, SettingError> {
    let voters = voters(given)?;
    if voters.is_empty() {
        return check_alone(given, settings).map(|()| None);
    }
    if voters.iter().all(|(node, _)| *node != me) || !has_role(given, "controller") {
        let cause = format!("does not make node {me} a controller, so it cannot know the other brokers. {GIVE_PEERS}");
        return Err(SettingError::unfit(VOTERS, cause));
    }
    if voters.len() == 1 {
        return Ok(None);
    }
    Seeds::Peers(voters.clone()).check(me).map_err(|cause| SettingError::unfit(VOTERS, cause))?;
    given.remove(VOTERS);
    Ok(Some(voters))
}

fn voters(given: &Given) -> Result<Vec<(NodeId, Address)>, SettingError> {
    let entries = list(given, VOTERS);
    let voter = |entry: &&str| {
        let (node, address) = entry.split_once('@')?;
        let address = address.parse().ok().filter(|address: &Address| entries.len() == 1 || address.is_reachable())?;
        Some((node.trim().parse().ok().filter(|node| *node >= 0)?, address))
    };
    let cause = "must be a list of ID@HOST:PORT, each with an address that the other nodes reach";
    entries.iter().map(voter).collect::<Option<_>>().ok_or_else(|| SettingError::unfit(VOTERS, cause))
}

/// These two settings name no ids, so they cannot found a cluster.
fn check_alone(given: &Given, settings: &Settings) -> Result<(), SettingError> {
    let (name, is_in_doubt) = match (&list(given, BOOTSTRAP)[..], &list(given, ZOOKEEPER)[..]) {
        ([], []) => return Ok(()),
        ([], [_]) => (ZOOKEEPER, true),
        ([], _) => return Err(SettingError::unfit(ZOOKEEPER, format!("is that of a cluster. {GIVE_PEERS}"))),
        ([only], _)
            if let Ok(only) = only.parse::<Address>()
                && has_role(given, "controller")
                && is_here(&only.host, settings) =>
        {
            (BOOTSTRAP, controller_address(settings).is_some_and(|own| own.port != only.port))
        }
        _ => {
            let cause = format!("names other nodes, but not their ids. List them all in {VOTERS}. Or: {GIVE_PEERS}");
            return Err(SettingError::unfit(BOOTSTRAP, cause));
        }
    };
    let is_above_one = |name: &&str| given.get(*name).is_some_and(|it| it.trim().parse().is_ok_and(|n: i16| n > 1));
    if let Some(factor) = FACTORS.into_iter().find(is_above_one) {
        let cause = format!("does not name the other nodes that {factor} needs. {GIVE_PEERS}");
        return Err(SettingError::unfit(name, cause));
    }
    if is_in_doubt {
        tracing::warn!("this node runs alone. If it is one of several: {GIVE_PEERS}");
    }
    Ok(())
}

/// Whether one of this node's listeners has this host, or the machine has its address.
fn is_here(host: &str, settings: &Settings) -> bool {
    let mut own = settings.listeners.iter().chain(&settings.advertised_listeners);
    let is_local = |address: IpAddr| UdpSocket::bind((address, 0)).is_ok();
    own.any(|one| one.host.eq_ignore_ascii_case(host))
        || (host, 0).to_socket_addrs().is_ok_and(|mut found| found.any(|one| is_local(one.ip())))
}
