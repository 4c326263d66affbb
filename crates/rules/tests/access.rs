//! The indexed ACLs against a plain list, the precedence of quotas, and the meters.

use std::{collections::BTreeSet, net::IpAddr};

use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use semel_rules::{
    access::{Operation::*, *},
    settings::{Given, Scope, Settings},
};

const CLIENT: IpAddr = IpAddr::V4(std::net::Ipv4Addr::new(10, 0, 0, 1));

fn settings(is_open: bool) -> Settings {
    let given = Given::from([
        ("authorizer.class.name".into(), "org.apache.kafka.metadata.authorizer.StandardAuthorizer".into()),
        ("allow.everyone.if.no.acl.found".into(), is_open.to_string()),
    ]);
    Settings::default().with(Scope::Broker, &given).unwrap()
}

/// The last two letters share their first byte.
const NAMES: &str = r"[a*éè]{1,4}";

fn any_acl() -> impl Strategy<Value = Acl> {
    let patterns = (
        select(&[ResourceType::Topic, ResourceType::Group][..]),
        NAMES,
        select(&[PatternType::Literal, PatternType::Prefixed][..]),
    );
    let callers = (select(&["User:alice", "User:bob", "User:*"][..]), select(&["*", "10.0.0.1", "10.0.0.2"][..]));
    let effects = (
        select(&[All, Read, Write, Describe, AlterConfigs][..]),
        select(&[Permission::Allow, Permission::Allow, Permission::Deny][..]),
    );
    (patterns, callers, effects).prop_map(
        |((resource_type, name, pattern_type), (principal, host), (operation, permission))| Acl {
            resource_type,
            name,
            pattern_type,
            principal: principal.into(),
            host: String::from(host).into(),
            operation,
            permission,
        },
    )
}

fn covers(acl: &Acl, topic: &str) -> bool {
    acl.resource_type == ResourceType::Topic
        && match acl.pattern_type {
            PatternType::Literal => acl.name == topic || acl.name == "*",
            PatternType::Prefixed => topic.starts_with(&acl.name),
        }
}

fn alice_may(list: &BTreeSet<Acl>, is_open: bool, operation: Operation, topic: &str) -> bool {
    let covering = Vec::from_iter(list.iter().filter(|acl| covers(acl, topic)));
    let hers = || covering.iter().filter(|acl| acl.principal != "User:bob" && acl.host.as_str() != "10.0.0.2");
    let names = |acl: &Acl| acl.operation == operation || acl.operation == All;
    let implies =
        |acl: &Acl| matches!((acl.operation, operation), (Read | Write, Describe) | (AlterConfigs, DescribeConfigs));
    let is_allowed = hers().any(|acl| acl.permission == Permission::Allow && (names(acl) || implies(acl)));
    (covering.is_empty() && is_open)
        || (is_allowed && !hers().any(|acl| acl.permission == Permission::Deny && names(acl)))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 100, ..Default::default() })]

    #[test]
    fn the_indexes_agree_with_a_list(
        added in prop::collection::vec(any_acl(), 0..60),
        topics in prop::collection::vec(NAMES, 20),
        is_open: bool,
    ) {
        let (mut acls, mut list) = (Acls::default(), BTreeSet::new());
        for acl in &added {
            prop_assert_eq!(acls.insert(acl), list.insert(acl.clone()));
        }
        for acl in added.iter().step_by(3) {
            prop_assert_eq!(acls.remove(acl), list.remove(acl));
        }
        prop_assert_eq!(&postcard::from_bytes::<Acls>(&postcard::to_stdvec(&acls).unwrap()).unwrap(), &acls);
        let (settings, principal) = (&settings(is_open), &Principal::user("alice"));
        let authorizer = Authorizer { settings, acls: &acls, principal, address: CLIENT };
        for topic in &topics {
            let allowed = authorizer.allowed(Resource::Topic(topic));
            for operation in [Read, Write, Describe, DescribeConfigs] {
                prop_assert_eq!(allowed.contains(operation), alice_may(&list, is_open, operation, topic), "{:?} {}", operation, topic);
            }
            prop_assert!(!allowed.contains(Write) || authorizer.may_write_somewhere());
            let (resource_type, name) = (Some(ResourceType::Topic), Some(topic.clone()));
            let mut found = acls.matching(&AclFilter { resource_type, name, is_covering: true, ..Default::default() });
            found.sort();
            prop_assert_eq!(found, Vec::from_iter(list.iter().filter(|acl| covers(acl, topic)).cloned()));
        }
    }
}

#[test]
fn a_host_is_matched_as_an_address_however_it_is_written() {
    for (host, client, matches) in [
        ("0:0:0:0:0:0:0:1", "::1", true),
        ("10.0.0.1", "::ffff:10.0.0.1", true),
        ("0.0.0.0/0", "192.0.2.1", true),
        ("0.0.0.0/0", "::1", false),
        ("2001:db8::/33", "2001:db8:7fff::1", true),
        ("2001:db8::/33", "2001:db8:8000::1", false),
        ("localhost", "127.0.0.1", false),
    ] {
        assert_eq!(Host::from(String::from(host)).matches(client.parse().unwrap()), matches, "{host} and {client}");
    }
}

#[test]
fn a_cluster_refuses_more_acls_than_its_limit() {
    let acl = |number: usize| Acl {
        resource_type: ResourceType::Topic,
        name: "t".into(),
        pattern_type: PatternType::Literal,
        principal: "User:*".into(),
        host: number.to_string().into(),
        operation: Read,
        permission: Permission::Allow,
    };
    let mut access = Access::default();
    access.apply(&AccessChange::CreateAcls((0..MAX_ACLS).map(acl).collect()));
    assert_eq!(access.check(&AccessChange::CreateAcls(vec![acl(0)])), Ok(()));
    assert!(access.check(&AccessChange::CreateAcls(vec![acl(MAX_ACLS)])).is_err());
}

#[test]
fn quotas_apply_in_kafkas_order() {
    use Party::{Default, Unspecified};
    let (alice, app) = (|| Party::Named("alice".into()), || Party::Named("app".into()));
    let in_order = [
        (alice(), app()),
        (alice(), Default),
        (alice(), Unspecified),
        (Default, app()),
        (Default, Default),
        (Default, Unspecified),
        (Unspecified, app()),
        (Unspecified, Default),
    ];
    let mut quotas = Quotas::default();
    for (rate, (user, client_id)) in (1..).zip(in_order.into_iter().rev()) {
        let expected = Quota { rate, is_per_user: user != Unspecified, is_per_client_id: client_id != Unspecified };
        let asked = [("producer_byte_rate", Some(rate as f64))].into_iter();
        quotas.apply(&QuotaChange::new(QuotaEntity { user, client_id }, asked).unwrap());
        let find = |key| quotas.find(key, &Principal::user("alice"), "app");
        assert_eq!(
            [QuotaKey::ProducedBytesPerSecond, QuotaKey::FetchedBytesPerSecond].map(find),
            [Some(expected), None]
        );
    }
}

const RATE: Rate = Rate { amount: 1000, period_ms: 1000, burst_ms: 2000 };

#[test]
fn a_meter_allows_its_burst_and_then_its_rate() {
    let (mut meters, account) = (Meters::default(), Account { user: 1, client_id: 1 });
    assert_eq!(meters.charge(account, RATE, 2000, 0), 0);
    assert_eq!(meters.take_one(account, RATE, 0), Err(1));
    assert_eq!(meters.charge(account, RATE, 500, 100), 400);
    assert_eq!(meters.charge(account, RATE, 2100, 60_000), 100, "no more than the burst is saved up");
}

#[test]
fn invented_client_ids_share_a_meter_once_there_are_too_many() {
    let (mut meters, account) = (Meters::default(), |client_id| Account { user: 1, client_id });
    for client_id in 0..MAX_METERS as u64 {
        assert_eq!(meters.charge(account(client_id), RATE, 2000, 0), 0);
    }
    let waits = [1, 2, 3].map(|more| meters.charge(account(MAX_METERS as u64 + more), RATE, 2000, 0));
    assert_eq!((waits, meters.count()), ([0, 2000, 4000], MAX_METERS + 1));
    assert_eq!(meters.charge(account(0), RATE, 1, 0), 1, "no debt is forgotten");
    assert_eq!((meters.charge(account(u64::MAX), RATE, 1, 10_000), meters.count()), (0, 1));
}
