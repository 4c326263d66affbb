//! ACLs, quotas and the bound on producer ids.
//!
//! The super user is ANONYMOUS, on a plain listener. Others log in at a second one. The tests in `like_kafka` pass
//! against Apache Kafka too, with `KAFKA_BOOTSTRAP` and `KAFKA_SASL_BOOTSTRAP` naming two such listeners.

mod durability;
mod enforcement;
mod like_kafka;
mod producer_ids;
mod rates;
pub mod stored;

use std::env;

use security::sasl::{Hash, Mechanism};
use wire::Float64;
use wire::messages::alter_client_quotas::{AlterClientQuotasRequest, Alteration, OpData};
use wire::messages::create_acls::{AclCreation, CreateAclsRequest};
use wire::messages::delete_acls::DeleteAclsRequest;
use wire::messages::describe_acls::{ANY, DescribeAclsRequest};
use wire::messages::describe_client_quotas::EntityData;

use crate::support::*;

const AUTHORIZER: &str = "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer";
const TOPIC_DENIED: ErrorCode = ErrorCode::TOPIC_AUTHORIZATION_FAILED;
const PREFIXED: i8 = 4;
const DENY: i8 = 2;

/// With the protocol's numbers, like the next.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Operation {
    All = 2,
    Read,
    Write,
    Create,
    Delete,
    Alter,
    Describe,
    ClusterAction,
    DescribeConfigs,
    AlterConfigs,
    IdempotentWrite,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Topic = 2,
    Group,
    Cluster,
    TransactionalId,
}

use {Kind::*, Operation::*};

pub fn guarded(launcher: Launcher) -> Launcher {
    launcher
        .set(AUTHORIZER)
        .set("super.users=User:root; User:ANONYMOUS")
        .set("listeners=PLAINTEXT://127.0.0.1:0,SECURE://127.0.0.1:0")
        .set("listener.security.protocol.map=SECURE:SASL_PLAINTEXT")
        .set("sasl.enabled.mechanisms=SCRAM-SHA-256")
}

fn log_in(address: &str, user: &str) -> Client {
    let client =
        if env::var("KAFKA_BOOTSTRAP").is_ok() { Client::of_kafka(address) } else { Client::of_semel(address) };
    client.log_in(Mechanism::Scram(Hash::Sha256), user, "secret").unwrap();
    client
}

/// A broker with an authorizer, and a user that has no ACLs yet.
struct Scene {
    root: Broker,
    user: Client,
    name: String,
}

impl Scene {
    fn start() -> Self {
        match env::var("KAFKA_SASL_BOOTSTRAP") {
            Ok(address) => Self::of(Broker::start(), &address),
            Err(_) => Self::launched_by(Launcher::new()),
        }
    }

    fn launched_by(launcher: Launcher) -> Self {
        let semel = guarded(launcher).start();
        let address = secure_address(&semel.process);
        Self::of(Broker::Semel(semel), &address)
    }

    fn of(root: Broker, address: &str) -> Self {
        let name = unique_name();
        root.alter_user(&[], &[upsertion(&name, Hash::Sha256, "secret")]).unwrap();
        root.let_kafka_catch_up("the user is known", || root.users(&[&name]).unwrap()[0].1.is_ok());
        Self { user: log_in(address, &name), root, name }
    }

    fn semel(&mut self) -> &mut Semel {
        let Broker::Semel(semel) = &mut self.root else { panic!("this test is only for Semel") };
        semel
    }

    fn restart(&mut self) {
        self.semel().kill_and_resume();
        self.user = log_in(&secure_address(&self.semel().process), &self.name);
    }

    fn allow(&self, operation: Operation, kind: Kind, name: &str) -> AclCreation {
        allow(&self.name, operation, kind, name)
    }

    /// Replaces the user's ACLs.
    #[track_caller]
    fn grant(&self, acls: &[AclCreation]) {
        let own = DescribeAclsRequest { principal_filter: Some(format!("User:{}", self.name)), ..any_acl() };
        self.root.delete_acls(&own).unwrap();
        self.root.let_kafka_catch_up("the ACLs are gone", || self.root.acls(&own).unwrap().is_empty());
        self.root.create_acls(acls).unwrap();
        self.root.let_kafka_catch_up("the ACLs are known", || self.root.acls(&own).unwrap().len() == acls.len());
    }
}

fn secure_address(process: &Process) -> String {
    process.word_after("the listener SECURE is at ").unwrap()
}

fn allow(user: &str, operation: Operation, kind: Kind, name: &str) -> AclCreation {
    AclCreation {
        resource_type: kind as i8,
        resource_name: if kind == Cluster { "kafka-cluster" } else { name }.into(),
        principal: format!("User:{user}"),
        host: "*".into(),
        operation: operation as i8,
        permission_type: 3,
        ..Default::default()
    }
}

fn any_acl() -> DescribeAclsRequest {
    let (resource_type_filter, pattern_type_filter, operation, permission_type) = (ANY, ANY, ANY, ANY);
    DescribeAclsRequest { resource_type_filter, pattern_type_filter, operation, permission_type, ..Default::default() }
}

/// Types with their names. `None` is the default for its type.
type Entity<'a> = &'a [(&'a str, Option<&'a str>)];

/// With no rate, it removes the quota.
fn quota_request(entity: Entity, key: &str, rate: Option<f64>) -> AlterClientQuotasRequest {
    let part = |&(kind, name): &(&str, Option<&str>)| EntityData {
        entity_type: kind.into(),
        entity_name: name.map(Into::into),
    };
    let ops = vec![OpData { key: key.into(), value: Float64::new(rate.unwrap_or_default()), remove: rate.is_none() }];
    let entries = vec![Alteration { entity: entity.iter().map(part).collect(), ops }];
    AlterClientQuotasRequest { entries, validate_only: false }
}

impl Client {
    /// The first error, if any.
    fn create_acls(&self, acls: &[AclCreation]) -> Answer {
        let results = self.call(&CreateAclsRequest { creations: acls.into() }).results;
        assert_eq!(results.len(), acls.len());
        results.iter().try_for_each(|result| answer(result.error_code, ()))
    }

    /// The resource of each ACL, in order.
    fn acls(&self, filter: &DescribeAclsRequest) -> Answer<Vec<String>> {
        let response = self.call(filter);
        let found = response.resources.iter().flat_map(|of| of.acls.iter().map(|_| of.resource_name.clone()));
        let mut found = Vec::from_iter(found);
        found.sort();
        answer(response.error_code, found)
    }

    fn delete_acls(&self, filter: &DescribeAclsRequest) -> Answer<Vec<String>> {
        let result = self.call(&DeleteAclsRequest { filters: vec![filter.clone()] }).filter_results.remove(0);
        let mut deleted = Vec::from_iter(result.matching_acls.into_iter().map(|acl| acl.resource_name));
        deleted.sort();
        answer(result.error_code, deleted)
    }

    fn set_quota(&self, entity: Entity, key: &str, rate: Option<f64>) -> Answer {
        answer(self.call(&quota_request(entity, key, rate)).entries[0].error_code, ())
    }
}
