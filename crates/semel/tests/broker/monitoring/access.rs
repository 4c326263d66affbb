//! Logins and quotas are counted, and observations are told only to those who may know.

use security::sasl::Mechanism;
use wire::Float64;
use wire::messages::create_acls::{AclCreation, CreateAclsRequest};
use wire::messages::init_producer_id::InitProducerIdRequest;
use wire::messages::{
    alter_client_quotas::{AlterClientQuotasRequest, Alteration, OpData},
    describe_client_quotas::EntityData,
};

use super::*;

const TOPIC: i8 = 2;
const GROUP: i8 = 3;
const CLUSTER: i8 = 4;
const TRANSACTIONAL_ID: i8 = 5;

/// Its first listener is plain, and may do anything.
fn start() -> Semel {
    let semel = Launcher::new()
        .set("listeners=PLAINTEXT://127.0.0.1:0,SECURE://127.0.0.1:0")
        .set("listener.security.protocol.map=SECURE:SASL_PLAINTEXT")
        .set("sasl.enabled.mechanisms=SCRAM-SHA-256")
        .set("authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer")
        .set("super.users=User:ANONYMOUS;User:root")
        .start();
    ["root", "watcher"].into_iter().for_each(|user| semel.add_user(user, "secret"));
    semel
}

fn log_in(semel: &Semel, user: &str, password: &str) -> Option<Client> {
    let client = Client::of_semel(&semel.process.word_after("the listener SECURE is at ").unwrap());
    client.log_in(Mechanism::Scram(security::sasl::Hash::Sha256), user, password).ok().map(|_| client)
}

fn let_watcher_describe(semel: &Semel, resource_type: i8, name: &str) {
    let creation = AclCreation {
        resource_type,
        resource_name: name.into(),
        principal: "User:watcher".into(),
        host: "*".into(),
        operation: 8,
        permission_type: 3,
        ..Default::default()
    };
    assert_eq!(semel.call(&CreateAclsRequest { creations: vec![creation] }).results[0].error_code, ErrorCode::NONE);
}

#[test]
fn observations_need_describe_on_the_cluster_and_on_whatever_they_name() {
    let semel = start();
    let [root, watcher] = ["root", "watcher"].map(|user| log_in(&semel, user, "secret").unwrap());
    let (partition, producer) = (root.partition(), root.idempotent_producer());
    root.produce(&partition, batch(&["plain"])).unwrap();
    root.produce(&partition, producer.batch(0, &["a"])).unwrap();
    root.produce(&partition, producer.batch(5, &["b"])).unwrap_err();
    let mut transactor = root.successor(&root.transactor(Protocol::First));
    root.write(&mut transactor, &partition, &["open"]);
    let member = root.consumer_member(&partition);
    root.fetch(&partition, 0, Uncommitted).unwrap();

    let refused = watcher.call(&Observations::request(1)).results.remove(0);
    assert_eq!((refused.error_code, refused.configs), (ErrorCode::CLUSTER_AUTHORIZATION_FAILED, vec![]));
    assert_eq!(scrape(&semel).count("authorization_failures_total"), 1);
    for (resource_type, name, expected) in [
        (CLUSTER, "kafka-cluster", [0, 0, 0, 0, 0, 0]),
        (TOPIC, &partition.topic, [1, 1, 1, 0, 0, 0]),
        (GROUP, &member.group, [1, 1, 1, 1, 0, 0]),
        (TRANSACTIONAL_ID, &transactor.name, [1, 1, 1, 1, 1, 1]),
    ] {
        let_watcher_describe(&semel, resource_type, name);
        let Observations { plain_producers, sequence_errors, uncommitted_readers, fencings, open_transactions, .. } =
            observed(&watcher);
        let groups = uncommitted_readers.iter().map(|reader| reader.groups.len()).sum();
        let of_topic = [plain_producers.len(), sequence_errors.len(), uncommitted_readers.len()];
        assert_eq!([of_topic, [groups, fencings.len(), open_transactions.len()]].concat(), expected, "after {name}");
    }
    assert_eq!(observed(&watcher).plain_producers[0].client.principal, "User:root");
}

#[test]
fn failed_logins_are_counted() {
    let semel = start();
    for (user, password, succeeds) in [("root", "secret", true), ("root", "wrong", false), ("nobody", "secret", false)]
    {
        assert_eq!(log_in(&semel, user, password).is_some(), succeeds);
    }
    eventually("their connections are closed", || scrape(&semel).count("open_connections") == 1);
    assert_eq!(scrape(&semel).count("authentication_failures_total"), 2);
}

#[test]
fn a_scrape_has_only_the_topics_and_groups_that_its_user_may_describe() {
    let semel = start();
    let ([seen, hidden], group) = ([(); 2].map(|()| semel.partition()), semel.new_group());
    [&seen, &hidden].into_iter().for_each(|partition| semel.commit_offset(&group, partition, 0).unwrap());
    let shown = || {
        let (status, text) = semel.process.get_as("watcher:secret", "/metrics");
        assert!(status == 200 && !text.contains(&hidden.topic), "{status} {text}");
        [&seen.topic, &group.group].map(|name| text.contains(name))
    };
    let_watcher_describe(&semel, CLUSTER, "kafka-cluster");
    assert_eq!(shown(), [false, false]);
    let_watcher_describe(&semel, TOPIC, &seen.topic);
    assert_eq!(shown(), [true, false]);
    let_watcher_describe(&semel, GROUP, &group.group);
    assert_eq!(shown(), [true, true]);
}

#[test]
fn requests_that_meet_a_quota_are_counted_by_its_kind() {
    let semel = Launcher::new().set("semel.producer.ids.per.hour=1").start();
    let entity = vec![EntityData { entity_type: "client-id".into(), entity_name: Some("tester".into()) }];
    let ops = vec![OpData { key: "producer_byte_rate".into(), value: Float64::new(1000.0), remove: false }];
    semel.call(&AlterClientQuotasRequest { entries: vec![Alteration { entity, ops }], validate_only: false });
    for _ in 0..3 {
        semel.new_connection().call(&InitProducerIdRequest { transactional_id: None, ..Default::default() });
    }
    let partition = semel.partition();
    for bytes in [1, 20_000] {
        semel.produce(&partition, batch(&["x".repeat(bytes)])).unwrap();
    }
    let found = scrape(&semel);
    let counts =
        ["bytes", "producer_ids"].map(|quota| found.count(&format!("throttled_requests_total{{quota=\"{quota}\"}}")));
    assert_eq!(counts, [1, 2]);
}
