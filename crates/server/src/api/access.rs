//! What a handler asks before it acts: may this caller do that?

pub use rules::access::{Operation, Resource};
use rules::{
    Refusal,
    access::{Authorizer, Operations},
};

use super::Peer;

impl Peer {
    /// For what a request names. A denial is logged, and has Kafka's code for that kind of resource.
    pub fn authorize(&self, operation: Operation, resource: Resource) -> Result<(), Refusal> {
        if self.may(operation, resource) {
            return Ok(());
        }
        self.broker.denials.log(&self.principal, self.address, operation, resource);
        Err(resource.refusal(operation))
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

    fn allowed(&self, resource: Resource) -> Operations {
        if self.has_authorizer() { self.ask(|authorizer| authorizer.allowed(resource)) } else { Operations::EVERY }
    }

    fn ask<T>(&self, question: impl FnOnce(Authorizer) -> T) -> T {
        let (settings, view) = (&self.broker.settings, self.broker.engine.view());
        let acls = &view.catalog.access().acls;
        question(Authorizer { settings, acls, principal: &self.principal, address: self.address })
    }
}
