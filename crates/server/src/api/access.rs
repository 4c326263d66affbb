//! What a handler asks before it acts: may this caller do that?

pub use rules::access::{Operation, Resource};
use std::{net::IpAddr, sync::Arc};

use node::View;
use rules::{
    Refusal,
    access::{Authorizer, Operations, Principal, VisibleTopics},
    groups::TopicLookup,
    settings::Settings,
};
use uuid::Uuid;
use wire::ErrorCode;

use super::{
    Peer,
    partitions::{Found, find_topic},
};

impl Peer {
    /// For what a request names. A denial is logged, and has Kafka's code for that kind of resource.
    pub fn authorize(&self, operation: Operation, resource: Resource) -> Result<(), Refusal> {
        if self.may(operation, resource) {
            return Ok(());
        }
        self.broker.denials.log(&self.principal, self.address, format!("denied {operation:?} on {resource}"));
        self.broker.engine.observer.counts.denials.add(1);
        Err(resource.refusal(operation))
    }

    /// Like [`find_topic`]. The denial of a name does not say whether there is such a topic.
    pub fn authorize_topic<'a>(&self, operation: Operation, view: &'a View, name: &str, id: Option<Uuid>) -> Found<'a> {
        let found = find_topic(view, name, id);
        let name = if id.is_some() { &found.clone()?.topic.name } else { name };
        self.authorize(operation, Resource::Topic(name)).and(found)
    }

    /// Takes the topics that are denied out of a request that goes to a shard. Their versions have names or ids.
    pub(super) fn take_denied<T>(
        &self,
        operation: Operation,
        topics: &mut Vec<T>,
        name_and_id: fn(&T) -> (&str, Uuid),
    ) -> Vec<(T, ErrorCode)> {
        if !self.has_authorizer() {
            return Vec::new();
        }
        let (view, mut denied) = (self.broker.engine.view(), Vec::new());
        for topic in std::mem::take(topics) {
            let allowed = match name_and_id(&topic) {
                (name, id) if id.is_nil() => self.authorize(operation, Resource::Topic(name)),
                // An unknown id is refused here, since the shard may have heard of it meanwhile.
                (_, id) => self.authorize_topic(operation, &view, "", Some(id)).map(drop),
            };
            match allowed {
                Ok(()) => topics.push(topic),
                Err(refusal) => denied.push((topic, refusal.code)),
            }
        }
        denied
    }

    /// For leaving things out of a list, which is no denial.
    pub fn may(&self, operation: Operation, resource: Resource) -> bool {
        self.allowed(resource).contains(operation)
    }

    /// For a response's `authorized_operations`.
    pub fn operations_if_asked(&self, is_asked: bool, resource: Resource) -> i32 {
        if is_asked { (self.allowed(resource) & resource.operations()).bit_field() } else { i32::MIN }
    }

    /// Zero for a caller that may not describe the cluster.
    pub fn cluster_operations_if_asked(&self, is_asked: bool) -> i32 {
        let is_denied = is_asked && self.authorize(Operation::Describe, Resource::Cluster).is_err();
        if is_denied { 0 } else { self.operations_if_asked(is_asked, Resource::Cluster) }
    }

    pub fn has_authorizer(&self) -> bool {
        self.broker.settings.authorizer.is_some()
    }

    /// None if there is no authorizer.
    pub(super) fn rights(&self) -> Option<Rights> {
        self.has_authorizer().then(|| Rights {
            settings: self.broker.settings.clone(),
            view: self.broker.engine.view(),
            principal: self.principal.clone(),
            address: self.address,
        })
    }

    fn allowed(&self, resource: Resource) -> Operations {
        self.rights().map_or(Operations::EVERY, |rights| rights.authorizer().allowed(resource))
    }
}

/// What a caller may do at one moment. It can go to a worker.
pub(super) struct Rights {
    settings: Arc<Settings>,
    view: Arc<View>,
    principal: Principal,
    address: IpAddr,
}

impl Rights {
    pub fn authorizer(&self) -> Authorizer<'_> {
        let Self { settings, view, principal, address } = self;
        Authorizer { settings, acls: &view.catalog.access().acls, principal, address: *address }
    }

    pub fn visible<'a>(&'a self, all: &'a dyn TopicLookup) -> VisibleTopics<'a> {
        VisibleTopics { all, authorizer: self.authorizer(), generation: self.view.catalog.generation() }
    }
}
