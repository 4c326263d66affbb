//! The set of all ACLs. Clones share their insides.

use std::{collections::BTreeSet, net::IpAddr, sync::Arc};

use rpds::RedBlackTreeMapSync;
use serde::{Deserialize, Serialize};

use super::{
    Acl, AclFilter, Host, Operation, Operations, PatternType, Permission, Principal, Resource, ResourceType,
    patterns::{Found, Patterns, change_in},
};

const EVERYBODY: &str = "User:*";

type Entries = Arc<BTreeSet<(Host, Operation, Permission)>>;

/// Stored as a list, so that the indexes can change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Acl>", into = "Vec<Acl>")]
pub struct Acls {
    by_principal: RedBlackTreeMapSync<String, Patterns<Entries>>,
    /// How many ACLs have each pattern, whoever they are for.
    uses: Patterns<usize>,
    count: usize,
    text_bytes: usize,
}

impl Acls {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn text_bytes(&self) -> usize {
        self.text_bytes
    }

    /// Whether it is new.
    pub fn insert(&mut self, acl: &Acl) -> bool {
        let is_new = self.change(acl, |entries| Arc::make_mut(entries).insert(entry_of(acl)));
        if is_new {
            self.uses.change((acl.resource_type, acl.pattern_type), &acl.name, |uses| *uses += 1);
            (self.count, self.text_bytes) = (self.count + 1, self.text_bytes + acl.text_bytes());
        }
        is_new
    }

    /// Whether it was there.
    pub fn remove(&mut self, acl: &Acl) -> bool {
        let was_there = self.change(acl, |entries| Arc::make_mut(entries).remove(&entry_of(acl)));
        if was_there {
            self.uses.change((acl.resource_type, acl.pattern_type), &acl.name, |uses| *uses -= 1);
            (self.count, self.text_bytes) = (self.count - 1, self.text_bytes - acl.text_bytes());
        }
        was_there
    }

    fn change(&mut self, acl: &Acl, change: impl FnOnce(&mut Entries) -> bool) -> bool {
        let kind = (acl.resource_type, acl.pattern_type);
        change_in(&mut self.by_principal, acl.principal.as_str(), |patterns| patterns.change(kind, &acl.name, change))
    }

    pub fn matching(&self, filter: &AclFilter) -> Vec<Acl> {
        let principals = match &filter.principal {
            Some(principal) => Vec::from_iter(self.by_principal.get_key_value(principal)),
            None => self.by_principal.iter().collect(),
        };
        let mut acls = Vec::new();
        for (principal, patterns) in principals {
            for ((resource_type, pattern_type), name, entries) in filter.patterns_in(patterns) {
                let wanted =
                    entries.iter().filter(|(host, operation, permission)| filter.takes(host, *operation, *permission));
                acls.extend(wanted.cloned().map(|(host, operation, permission)| Acl {
                    resource_type,
                    name: name.into(),
                    pattern_type,
                    principal: principal.clone(),
                    host,
                    operation,
                    permission,
                }));
            }
        }
        acls
    }

    /// What some ACL allows the caller, and none denies it.
    pub(super) fn allowed(&self, principal: &Principal, address: IpAddr, resource: Resource) -> Operations {
        let (resource_type, name) = resource.type_and_name();
        let (mut allowed, mut denied) = (Operations::NONE, Operations::NONE);
        for (.., entries) in self.of(principal).flat_map(|patterns| patterns.covering(resource_type, name)) {
            for (_, operation, permission) in entries.iter().filter(|(host, ..)| host.matches(address)) {
                match permission {
                    Permission::Allow => allowed = allowed | operation.allowing(),
                    Permission::Deny => denied = denied | operation.denying(),
                }
            }
        }
        allowed - denied
    }

    /// Whether anybody has an ACL on it.
    pub(super) fn covers(&self, resource: Resource) -> bool {
        let (resource_type, name) = resource.type_and_name();
        self.uses.covering(resource_type, name).next().is_some()
    }

    /// The topics, or their prefixes, that this principal has ACLs on.
    pub(super) fn topic_patterns(&self, principal: &Principal) -> impl Iterator<Item = (PatternType, &str)> {
        let kinds =
            [PatternType::Literal, PatternType::Prefixed].map(|pattern_type| (ResourceType::Topic, pattern_type));
        let found =
            self.of(principal).flat_map(move |patterns| kinds.into_iter().flat_map(|kind| patterns.of_kind(kind)));
        found.map(|((_, pattern_type), name, _): Found<_>| (pattern_type, name))
    }

    fn of(&self, principal: &Principal) -> impl Iterator<Item = &Patterns<Entries>> {
        [principal.as_str(), EVERYBODY].into_iter().filter_map(|principal| self.by_principal.get(principal))
    }
}

fn entry_of(acl: &Acl) -> (Host, Operation, Permission) {
    (acl.host.clone(), acl.operation, acl.permission)
}

impl From<Vec<Acl>> for Acls {
    fn from(list: Vec<Acl>) -> Self {
        let mut acls = Self::default();
        for acl in &list {
            acls.insert(acl);
        }
        acls
    }
}

impl From<Acls> for Vec<Acl> {
    fn from(acls: Acls) -> Self {
        acls.matching(&AclFilter::default())
    }
}
