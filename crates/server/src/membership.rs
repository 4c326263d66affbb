//! A node's life among peers: be admitted, run, and rebuild from them if the directory turns out to be damaged.

use std::sync::Arc;

use node::handshake::{Decision, Directory, Hello, PeerList};
use rules::{
    controller::{NodeInfo, ReplicaId},
    settings::{DEFAULT_LISTENER, Endpoint},
};
use store::{Identity, Store};
use tokio::net::TcpListener;

use crate::{
    Error, Peering, Seeds,
    host::{Host, Stop},
    listeners::listen_with,
    peers::{Door, PeerTrust, admit, describe},
};

/// Each keeps a copy of the data, so a disk that goes on failing must not be filled with them.
const MAX_REBUILDS: u32 = 3;

struct Member<'a> {
    host: &'a Host,
    door: Arc<Door>,
    /// Its id is set by each directory.
    info: NodeInfo,
    peers: PeerList,
    join: Option<String>,
}

pub async fn run(host: &Host, sockets: Vec<TcpListener>, peering: Peering, stop: &mut Stop<'_>) -> Result<(), Error> {
    let member = Member::new(host, peering).await?;
    let (mut sockets, mut damage, mut rebuilds) = (sockets, None, 0);
    loop {
        match member.live(sockets, damage, stop).await {
            Ended::Damaged(error) if rebuilds < MAX_REBUILDS && !stop.is_requested() => damage = Some(error),
            Ended::Damaged(error) => return Err(error),
            Ended::With(outcome) => return outcome,
        }
        (sockets, rebuilds) = (host.listen_again().await?, rebuilds + 1);
    }
}

enum Ended {
    /// By damage that was not known at the start.
    Damaged(Error),
    With(Result<(), Error>),
}

impl<'a> Member<'a> {
    async fn new(host: &'a Host, mut peering: Peering) -> Result<Self, Error> {
        let cannot_listen = |cause| Error::PeerListen { address: peering.listen.clone(), cause };
        let listener = listen_with(&peering.listen, None, None).await.map_err(cannot_listen)?;
        let bound = listener.local_addr().map_err(cannot_listen)?;
        peering.listen.port = bound.port();
        let trust = PeerTrust::new(&host.settings, bound)?;
        tracing::info!("accepting peers on {bound}");

        let (node_id, first) = (host.config.node_id, &host.listeners[0]);
        let (for_peers, for_clients) = describe(node_id, &peering, first.advertised(), first.is_advertised()).await;
        let mut listeners = Vec::from_iter(host.listeners.iter().map(|listener| {
            let advertised = listener.advertised();
            let host = if advertised.is_wildcard() { for_peers.host.clone() } else { advertised.host };
            Endpoint { listener: listener.name.clone(), host, port: advertised.port }
        }));
        if matches!(&listeners[..], [only] if only.listener == DEFAULT_LISTENER) {
            listeners.clear();
        }
        let (peers, join) = match peering.seeds {
            Seeds::None => ([(node_id, for_peers.to_string())].into(), None),
            Seeds::Peers(peers) => (peers.iter().map(|(node, address)| (*node, address.to_string())).collect(), None),
            Seeds::Join(seed) => (PeerList::new(), Some(seed.to_string())),
        };
        let info = NodeInfo {
            id: ReplicaId(0),
            peer_address: for_peers.to_string(),
            client_host: for_clients.host,
            client_port: for_clients.port,
            rack: host.settings.rack.clone(),
            listeners,
        };
        Ok(Self { host, door: Arc::new(Door::new(listener, trust)), info, peers, join })
    }

    async fn live(&self, sockets: Vec<TcpListener>, damage: Option<Error>, stop: &mut Stop<'_>) -> Ended {
        let was_damaged = damage.is_some();
        let opened = tokio::select! {
            biased;
            () = stop.requested() => return Ended::With(Ok(())),
            opened = self.open(damage) => opened,
        };
        let outcome = match opened {
            Ok((store, me)) => self.host.run(store, sockets, Some((me, self.door.clone())), stop).await,
            Err(error) if was_damaged => return Ended::With(Err(error)),
            Err(error) => Err(error),
        };
        match outcome {
            Err(error) if error.is_damage() => Ended::Damaged(error),
            outcome => Ended::With(outcome),
        }
    }

    /// Changes nothing on the disk until the node is admitted, and never waits after that.
    async fn open(&self, damage: Option<Error>) -> Result<(Store, Hello), Error> {
        let Host { disk, config, .. } = self.host;
        let stored = match Store::peek(disk.clone()) {
            Err(store::Error::Damaged(_)) if damage.is_some() => None,
            peeked => peeked?,
        };
        if let Some(Identity { node_id: stored, .. }) = stored.filter(|stored| stored.node_id != config.node_id) {
            return Err(store::Error::WrongNode { dir: config.data_dir.clone(), stored, asked: config.node_id }.into());
        }
        let (directory, mut identity) = match (&damage, stored) {
            (Some(error), _) => {
                tracing::warn!("looking for peers to rebuild this node from, since {}", finding(error));
                (Directory::Damaged, self.host.fresh_identity()?)
            }
            (None, Some(stored)) => (Directory::Intact, stored),
            (None, None) => (Directory::Empty, self.host.fresh_identity()?),
        };
        let info = NodeInfo { id: ReplicaId::new(identity.node_id, identity.directory_id), ..self.info.clone() };
        let cluster_id = stored.map(|stored| stored.cluster_id);
        let me = Hello::new(info, directory, cluster_id, getrandom::u64()?, self.peers.clone());
        match admit(&me, self.join.clone(), &self.door).await {
            Decision::Resume => {}
            Decision::Found => tracing::info!("founding a new cluster"),
            Decision::Join(cluster_id) => {
                tracing::info!("enrolled in the cluster");
                identity = Identity { cluster_id, has_joined: true, ..identity };
                if damage.is_some() {
                    let folder = Store::set_aside(disk.clone())?;
                    tracing::warn!(
                        "rebuilding from peers. The old files are in {}, and may be deleted",
                        folder.display()
                    );
                }
            }
            Decision::Stop { refused_at, cause } => return Err(Error::Refused { by: refused_at, cause: cause.into() }),
            Decision::Stranded => return Err(damage.expect("only a damaged node is stranded")),
        }
        Ok((Store::open_replicated(disk.clone(), identity, self.host.journal_bytes())?, me))
    }
}

/// The error without its cure, which is for a node that has no peers.
fn finding(error: &Error) -> String {
    match error {
        Error::Store(store::Error::Damaged(damage)) => damage.to_string(),
        error => error.to_string().split(". ").next().unwrap_or_default().into(),
    }
}
