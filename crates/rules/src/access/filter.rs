//! Picks ACLs to describe or to delete.

use super::{
    Host, Operation, PatternType, Permission, ResourceType,
    patterns::{Found, Patterns},
};

/// `None` stands for any. A wildcard in a filter matches only ACLs that have that wildcard.
#[derive(Debug, Clone, Default)]
pub struct AclFilter {
    pub resource_type: Option<ResourceType>,
    pub name: Option<String>,
    pub pattern_type: Option<PatternType>,
    /// Kafka's MATCH: takes the patterns that cover the name, wildcard and prefixes too.
    pub is_covering: bool,
    pub principal: Option<String>,
    pub host: Option<String>,
    pub operation: Option<Operation>,
    pub permission: Option<Permission>,
}

impl AclFilter {
    pub(super) fn patterns_in<'a, T: Clone + Default + PartialEq>(
        &self,
        patterns: &'a Patterns<T>,
    ) -> Vec<Found<'a, T>> {
        let mut found = Vec::new();
        for kind in patterns.kinds() {
            let (resource_type, pattern_type) = kind;
            match &self.name {
                _ if !(allows(self.resource_type, resource_type) && allows(self.pattern_type, pattern_type)) => {}
                None => found.extend(patterns.of_kind(kind)),
                Some(name) if self.is_covering => {
                    found.extend(patterns.covering(resource_type, name).filter(|(of, ..)| *of == kind));
                }
                Some(name) => found.extend(patterns.get(kind, name)),
            }
        }
        found
    }

    pub(super) fn takes(&self, host: &Host, operation: Operation, permission: Permission) -> bool {
        allows(self.host.as_deref(), host.as_str())
            && allows(self.operation, operation)
            && allows(self.permission, permission)
    }
}

fn allows<T: PartialEq>(wanted: Option<T>, found: T) -> bool {
    wanted.is_none_or(|wanted| wanted == found)
}
