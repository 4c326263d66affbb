//! Judges a hello on a running node.

use rules::{
    NodeId, Refusal,
    controller::{Catalog, Outcome, ReplicaId, Request},
};
use uuid::Uuid;
use wire::ErrorCode;

use super::{Answer, Cause, Directory, Hello, PeerList, Purpose};

pub enum Verdict {
    Answer(Answer),
    /// Have the controller decide this, and answer with [`Doorkeeper::after_enrolment`].
    Enrol(Request),
}

pub struct Doorkeeper {
    me: Hello,
    cluster_id: Uuid,
}

impl Doorkeeper {
    /// `me` is the hello that admitted this node, and `cluster_id` is its store's.
    pub fn new(me: Hello, cluster_id: Uuid) -> Self {
        let (directory, purpose) = (Directory::Intact, Purpose::Link);
        Self { me: Hello { directory, purpose, cluster_id: Some(cluster_id), ..me }, cluster_id }
    }

    /// Opens a link.
    pub fn hello(&self, to: NodeId, uptime_ms: i64) -> Hello {
        Hello { to: Some(to), uptime_ms, ..self.me.clone() }
    }

    /// `heard` is what [`crate::Cluster::heard`] says of the hello's node id.
    pub fn judge(&self, hello: &Hello, catalog: &Catalog, heard: Option<(ReplicaId, u64)>) -> Verdict {
        let refused = |cause| Verdict::Answer(Answer::Refused(cause));
        let (node, directory) = (hello.node_id(), hello.node.id);
        let objection = self.me.objection_to(hello);
        let is_foreign = matches!(objection, Some(Cause::Version { .. } | Cause::WrongCluster { .. }));
        if !is_foreign && catalog.is_retired(directory) {
            return refused(Cause::retirement(node, catalog.nodes().iter().any(|other| other.node() == node)));
        }
        if let Some(cause) = objection {
            return refused(cause);
        }
        if heard.is_some_and(|heard| heard != (directory, hello.boot) && !catalog.is_retired(heard.0)) {
            let at = catalog.node(node).map_or("another address", |known| &known.peer_address);
            return refused(Cause::Doubled { node, at: at.into() });
        }
        if hello.purpose != Purpose::Link && !self.accepts_list(hello, catalog) {
            let is_lagging = !catalog.nodes().contains(&self.me.node.id);
            return if is_lagging { Verdict::Answer(Answer::Later) } else { refused(self.other_nodes(hello, catalog)) };
        }
        match hello.purpose {
            Purpose::Enrol => Verdict::Enrol(Request::Enrol {
                node: hello.node.clone(),
                earlier_directories: catalog.directory_count(node),
            }),
            _ => Verdict::Answer(Answer::Welcome { cluster_id: self.cluster_id, by: self.me.node.id }),
        }
    }

    /// `None` if the controller dropped the request.
    pub fn after_enrolment(&self, hello: &Hello, decided: Option<Result<Outcome, Refusal>>) -> Answer {
        let Some(decided) = decided else { return Answer::Later };
        let Err(refusal) = decided else { return Answer::Enrolled { cluster_id: self.cluster_id } };
        match refusal.code {
            ErrorCode::DUPLICATE_BROKER_REGISTRATION => {
                Answer::Refused(Cause::Doubled { node: hello.node_id(), at: "another address".into() })
            }
            ErrorCode::INVALID_REQUEST | ErrorCode::POLICY_VIOLATION => {
                Answer::Refused(Cause::NotRegistered(refusal.message.into()))
            }
            _ => Answer::Later,
        }
    }

    fn accepts_list(&self, hello: &Hello, catalog: &Catalog) -> bool {
        let (list, itself) = (&hello.peers, hello.node_id());
        if list.is_empty() || *list == self.me.peers {
            return true;
        }
        if hello.directory == Directory::Intact && !catalog.nodes().contains(&hello.node.id) {
            // It is of this cluster, so this catalog lags.
            return true;
        }
        if hello.directory != Directory::Empty {
            return list.keys().all(|node| *node == itself || catalog.has_known(*node));
        }
        let known = listed_in(catalog);
        let is_alike = |(node, address): (&NodeId, &String)| *node == itself || known[node] == *address;
        let is_known = known.contains_key(&itself);
        is_known && (list.len() == 1 || (list.keys().eq(known.keys()) && list.iter().all(is_alike)))
    }

    fn other_nodes(&self, hello: &Hello, catalog: &Catalog) -> Cause {
        let own = hello.peers.clone();
        if catalog.is_founded() || self.me.peers.is_empty() {
            Cause::OtherNodes { own, theirs: listed_in(catalog) }
        } else {
            Cause::OtherFounders { own, theirs: self.me.peers.clone() }
        }
    }
}

fn listed_in(catalog: &Catalog) -> PeerList {
    let infos = catalog.nodes().iter().filter_map(|directory| catalog.node(directory.node()));
    infos.map(|info| (info.id.node(), info.peer_address.clone())).collect()
}
