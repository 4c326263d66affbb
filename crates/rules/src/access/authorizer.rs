//! Answers whether one caller may do something.

use std::net::IpAddr;

use super::{Acls, Operation, Operations, PatternType, Principal, Resource};
use crate::settings::Settings;

/// No topic has it in its name, so it makes a name that only wildcards and prefixes cover.
const UNNAMED: &str = "\0";

#[derive(Clone, Copy)]
pub struct Authorizer<'a> {
    pub settings: &'a Settings,
    pub acls: &'a Acls,
    pub principal: &'a Principal,
    pub address: IpAddr,
}

impl Authorizer<'_> {
    pub fn allowed(self, resource: Resource) -> Operations {
        let Self { settings, acls, principal, address } = self;
        let is_free = settings.authorizer.is_none()
            || settings.super_users.iter().any(|user| user == principal.as_str())
            || (settings.allow_if_no_acl && !acls.covers(resource));
        if is_free { Operations::EVERY } else { acls.allowed(principal, address, resource) }
    }

    /// Whether there is a topic, existing or not, that the caller may write to. That earns it a producer id.
    pub fn may_write_somewhere(self) -> bool {
        let may_write = |name: &str| self.allowed(Resource::Topic(name)).contains(Operation::Write);
        may_write(UNNAMED)
            || self.acls.topic_patterns(self.principal).any(|(pattern_type, name)| match pattern_type {
                PatternType::Literal => may_write(name),
                PatternType::Prefixed => may_write(&format!("{name}{UNNAMED}")),
            })
    }
}
