//! `semel acl`: who may do what.

use std::fmt;

use serde::Serialize;
use wire::messages::{create_acls::*, delete_acls::*, describe_acls::*};

use crate::{Client, Error, table::write_table, words::count};

/// Each list is in the order of Kafka's numbers, which start at 2.
const FIRST_CODE: i8 = 2;
const RESOURCE_TYPES: [&str; 6] = ["topic", "group", "cluster", "transactional-id", "delegation-token", "user"];
const PATTERNS: [&str; 3] = ["match", "literal", "prefixed"];
const PERMISSIONS: [&str; 2] = ["deny", "allow"];
pub const OPERATIONS: [&str; 14] = [
    "all",
    "read",
    "write",
    "create",
    "delete",
    "alter",
    "describe",
    "cluster-action",
    "describe-configs",
    "alter-configs",
    "idempotent-write",
    "create-tokens",
    "describe-tokens",
    "two-phase-commit",
];
const CLUSTER_NAME: &str = "kafka-cluster";

#[derive(Serialize)]
pub struct Acls {
    pub acls: Vec<Acl>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Acl {
    pub principal: String,
    pub resource_type: &'static str,
    pub name: String,
    pub pattern: &'static str,
    pub operation: &'static str,
    pub permission: &'static str,
    pub host: String,
}

/// One ACL for each of its operations on each of its resources.
pub struct Rule {
    /// A bare name is a user's.
    pub principal: String,
    pub host: String,
    /// From [`OPERATIONS`].
    pub operations: Vec<&'static str>,
    pub topics: Vec<String>,
    pub groups: Vec<String>,
    pub transactional_ids: Vec<String>,
    pub cluster: bool,
    pub is_prefixed: bool,
}

impl Rule {
    fn acls(&self, permission: &'static str) -> Vec<Acl> {
        let pattern = if self.is_prefixed { "prefixed" } else { "literal" };
        let named = [("topic", &self.topics), ("group", &self.groups), ("transactional-id", &self.transactional_ids)];
        let named =
            named.into_iter().flat_map(|(kind, names)| names.iter().map(move |name| (kind, name.as_str(), pattern)));
        let resources = named.chain(self.cluster.then_some(("cluster", CLUSTER_NAME, "literal")));
        let acls = resources.flat_map(|(resource_type, name, pattern)| {
            self.operations.iter().map(move |operation| Acl {
                principal: principal(&self.principal),
                resource_type,
                name: name.into(),
                pattern,
                operation,
                permission,
                host: self.host.clone(),
            })
        });
        acls.collect()
    }
}

fn principal(name: &str) -> String {
    if name.contains(':') { name.into() } else { format!("User:{name}") }
}

fn code(names: &[&str], name: &str) -> i8 {
    names.iter().position(|known| *known == name).map_or(0, |position| FIRST_CODE + position as i8)
}

fn word(names: &[&'static str], code: i8) -> &'static str {
    names.get(code.wrapping_sub(FIRST_CODE) as usize).unwrap_or(&"unknown")
}

pub fn list(client: &mut Client, of: Option<&str>) -> Result<Acls, Error> {
    let filter = DescribeAclsRequest {
        resource_type_filter: ANY,
        pattern_type_filter: ANY,
        principal_filter: of.map(principal),
        operation: ANY,
        permission_type: ANY,
        ..Default::default()
    };
    let described = client.persist(|client| client.call(&filter))?;
    Error::unless_none(described.error_code, &described.error_message)?;
    let mut acls = Vec::from_iter(described.resources.iter().flat_map(|resource| {
        resource.acls.iter().map(|found| Acl {
            principal: found.principal.clone(),
            resource_type: word(&RESOURCE_TYPES, resource.resource_type),
            name: resource.resource_name.clone(),
            pattern: word(&PATTERNS, resource.pattern_type),
            operation: word(&OPERATIONS, found.operation),
            permission: word(&PERMISSIONS, found.permission_type),
            host: found.host.clone(),
        })
    }));
    acls.sort();
    Ok(Acls { acls })
}

pub fn allow(client: &mut Client, rule: &Rule) -> Result<String, Error> {
    create(client, rule.acls("allow"))
}

pub fn deny(client: &mut Client, rule: &Rule) -> Result<String, Error> {
    create(client, rule.acls("deny"))
}

fn create(client: &mut Client, acls: Vec<Acl>) -> Result<String, Error> {
    let creations = acls.into_iter().map(|acl| AclCreation {
        resource_type: code(&RESOURCE_TYPES, acl.resource_type),
        resource_name: acl.name,
        resource_pattern_type: code(&PATTERNS, acl.pattern),
        principal: acl.principal,
        host: acl.host,
        operation: code(&OPERATIONS, acl.operation),
        permission_type: code(&PERMISSIONS, acl.permission),
    });
    let results = client.call(&CreateAclsRequest { creations: creations.collect() })?.results;
    results.iter().try_for_each(|created| Error::unless_none(created.error_code, &created.error_message))?;
    Ok(format!("Added {}.", count(results.len(), "ACL")))
}

/// Removes exactly what [`allow`] or [`deny`] would add.
pub fn delete(client: &mut Client, rule: &Rule) -> Result<String, Error> {
    let filters = PERMISSIONS.into_iter().flat_map(|permission| rule.acls(permission)).map(|acl| DeleteAclsFilter {
        resource_type_filter: code(&RESOURCE_TYPES, acl.resource_type),
        resource_name_filter: Some(acl.name),
        pattern_type_filter: code(&PATTERNS, acl.pattern),
        principal_filter: Some(acl.principal),
        host_filter: Some(acl.host),
        operation: code(&OPERATIONS, acl.operation),
        permission_type: code(&PERMISSIONS, acl.permission),
    });
    let results = client.call(&DeleteAclsRequest { filters: filters.collect() })?.filter_results;
    results.iter().try_for_each(|filtered| Error::unless_none(filtered.error_code, &filtered.error_message))?;
    let matched = Vec::from_iter(results.iter().flat_map(|filtered| &filtered.matching_acls));
    matched.iter().try_for_each(|deleted| Error::unless_none(deleted.error_code, &deleted.error_message))?;
    match matched.len() {
        0 => Err(Error::Impossible("there is no ACL exactly like that. See `semel acl list`".into())),
        deleted => Ok(format!("Deleted {}.", count(deleted, "ACL"))),
    }
}

impl fmt::Display for Acls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |Acl { principal, resource_type, name, pattern, operation, permission, host }: &Acl| {
            [principal.as_str(), permission, operation, resource_type, name, pattern, host].map(String::from)
        };
        let headings = ["PRINCIPAL", "PERMISSION", "OPERATION", "RESOURCE", "NAME", "PATTERN", "HOST"];
        write_table(f, headings, self.acls.iter().map(row))
    }
}
