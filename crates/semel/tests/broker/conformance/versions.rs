//! Every version that the broker advertises does its API's work.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use security::sasl::{Hash, Mechanism};
use wire::Request;
use wire::messages::alter_client_quotas::AlterClientQuotasRequest;
use wire::messages::api_versions::ApiVersionsRequest;
use wire::messages::consumer_group_describe::ConsumerGroupDescribeRequest;
use wire::messages::create_acls::CreateAclsRequest;
use wire::messages::delete_acls::DeleteAclsRequest;
use wire::messages::describe_acls::{ANY, DescribeAclsRequest};
use wire::messages::describe_client_quotas::DescribeClientQuotasRequest;
use wire::messages::describe_cluster::DescribeClusterRequest;
use wire::messages::describe_topic_partitions::{DescribeTopicPartitionsRequest, TopicRequest};
use wire::messages::incremental_alter_configs::SET;
use wire::messages::list_config_resources::ListConfigResourcesRequest;
use wire::messages::list_groups::ListGroupsRequest;
use wire::messages::{Visitor, visit_all};

use crate::support::*;

/// By key, the versions that both the broker and this client know.
struct Shared {
    advertised: BTreeMap<i16, RangeInclusive<i16>>,
    versions: BTreeMap<i16, RangeInclusive<i16>>,
}

impl Visitor for Shared {
    fn visit<R: Request>(&mut self) {
        let advertised = self.advertised.get(&R::KEY).unwrap_or_else(|| panic!("{} is not advertised", R::NAME));
        assert!(advertised.contains(R::VERSIONS.end()), "{} is advertised as {advertised:?}", R::NAME);
        self.versions.insert(R::KEY, *advertised.start().max(R::VERSIONS.start())..=*R::VERSIONS.end());
    }
}

#[test]
fn every_advertised_version_works() {
    let broker = Broker::start();
    let advertised = broker.at::<ApiVersionsRequest>(0).call(&ApiVersionsRequest::default()).api_keys;
    let advertised = advertised.iter().map(|api| (api.api_key, api.min_version..=api.max_version)).collect();
    let mut shared = Shared { advertised, versions: BTreeMap::new() };
    visit_all(&mut shared);
    if matches!(broker, Broker::Semel(_)) {
        let newest = |versions: &BTreeMap<_, RangeInclusive<_>>| {
            Vec::from_iter(versions.iter().map(|(key, all)| (*key, *all.end())))
        };
        assert_eq!(newest(&shared.advertised), newest(&shared.versions));
    }

    for version in 0..=shared.versions.values().map(|versions| *versions.end()).max().unwrap() {
        println!("every API as near as it goes to v{version}");
        let nearest =
            shared.versions.iter().map(|(key, versions)| (*key, version.clamp(*versions.start(), *versions.end())));
        let client = broker.speaking(nearest);
        let partition = client.partition();
        describe(&client, &partition);
        write_and_read(&client, &partition);
        transact(&client, &partition);
        inspect(&client, &partition);
        consume_in_groups(&client, &partition);
        administer(&client, &partition);
        manage_users(&client);
        control_access(&client);
        assert_eq!(client.delete_topic(&partition.topic), Ok(()));
    }
    let answered = broker.answered();
    for (key, versions) in shared.versions {
        versions.for_each(|version| assert!(answered.contains(&(key, version)), "API {key} v{version} was never sent"));
    }
}

fn describe(client: &Client, partition: &Partition) {
    let software = ApiVersionsRequest {
        client_software_name: "tester".into(),
        client_software_version: "1".into(),
        ..Default::default()
    };
    assert_eq!(client.call(&software).error_code, ErrorCode::NONE);
    assert_eq!(client.call(&DescribeClusterRequest::default()).brokers.len(), 1);
    assert_eq!(client.describe_topic(&partition.topic).unwrap().partitions.len(), 1);
    let topics = vec![TopicRequest { name: partition.topic.clone() }];
    let described = client.call(&DescribeTopicPartitionsRequest { topics, ..Default::default() });
    assert_eq!(described.topics[0].topic_id, partition.topic_id);
    let settings = client.topic_settings(&partition.topic, &["cleanup.policy"]).unwrap().configs;
    assert_eq!(settings[0].value.as_deref(), Some("delete"));
}

fn write_and_read(client: &Client, partition: &Partition) {
    assert_eq!(client.produce(partition, client.idempotent_producer().batch(0, &["deleted", "plain"])), Ok(0));
    assert_eq!(client.delete_records(partition, 1), Ok(1));
    assert_eq!((client.start_offset(partition), client.end_offset(partition)), (1, 2));
    let epoch = client.fetch(partition, 1, Uncommitted).unwrap().headers()[0].leader_epoch;
    assert_eq!(client.end_of_epoch(partition, epoch, -1).unwrap().1, 2);
}

fn transact(client: &Client, partition: &Partition) {
    for protocol in Protocol::BOTH {
        let (group, mut transactor) = (client.new_group(), client.transactor(protocol));
        for (value, offset, outcome) in [("kept", 1, Commit), ("aborted", 2, Abort)] {
            client.write(&mut transactor, partition, &[value]);
            client.stage(&transactor, &group, partition, offset).unwrap();
            client.end(&mut transactor, outcome);
        }
        assert_eq!(client.committed_offset(&group, partition), Ok(1));
    }
    assert_eq!(client.read(partition, Committed), ["plain", "kept", "kept"]);
}

fn inspect(client: &Client, partition: &Partition) {
    let mut transactor = client.transactor(Protocol::First);
    let first = client.write(&mut transactor, partition, &["aborted"]);
    assert!(client.producers(partition).unwrap().iter().any(|each| each.current_txn_start_offset == first));
    assert_eq!(client.describe_transaction(&transactor.name).unwrap().producer_id, transactor.producer.id);
    assert_eq!(client.listed_transaction(&transactor.name, &Default::default()), Ok(Some("Ongoing".into())));
    assert_eq!(client.write_marker(transactor.producer, partition, Abort), Ok(()));
    assert!(client.stable_offset(partition) > first);
    assert_eq!(client.update_feature("group.version", 1), Ok(()));
    assert_eq!(client.move_to_directory(partition, "/elsewhere"), Err(ErrorCode::LOG_DIR_NOT_FOUND));
}

fn consume_in_groups(client: &Client, partition: &Partition) {
    let member = client.classic_member();
    assert_eq!(client.heartbeat(&member), Ok(()));
    assert_eq!(client.describe_group(&member.group).unwrap().members[0].member_id, member.id);
    assert!(client.listed_group(&member.group, &ListGroupsRequest::default()).is_some());
    assert_eq!(client.leave(&member), Ok(()));
    assert_eq!(client.commit_offset(&member.outsider(), partition, 7), Ok(()));
    assert_eq!(client.committed_offset(&member, partition), Ok(7));
    assert_eq!(client.delete_offset(&member, partition), Ok(()));
    assert_eq!(client.delete_group(&member.group), Ok(()));

    let member = client.consumer_member(partition);
    let request = ConsumerGroupDescribeRequest { group_ids: vec![member.group], ..Default::default() };
    assert_eq!(client.call(&request).groups[0].members[0].member_id, member.id);
}

/// The broker has no authorizer. `access` has the tests with one.
fn control_access(client: &Client) {
    let any =
        DescribeAclsRequest { resource_type_filter: ANY, operation: ANY, permission_type: ANY, ..Default::default() };
    assert_eq!(client.call(&any).error_code, ErrorCode::SECURITY_DISABLED);
    let deleted = client.call(&DeleteAclsRequest { filters: vec![any] });
    assert_eq!(deleted.filter_results[0].error_code, ErrorCode::SECURITY_DISABLED);
    assert_eq!(client.call(&CreateAclsRequest::default()).results, []);
    assert_eq!(client.call(&DescribeClientQuotasRequest::default()).entries, Some(Vec::new()));
    assert_eq!(client.call(&AlterClientQuotasRequest::default()).entries, []);
}

fn administer(client: &Client, partition: &Partition) {
    assert_eq!(client.call(&ListConfigResourcesRequest::default()).error_code, ErrorCode::NONE);
    assert_eq!(client.replace_settings(&partition.topic, &["segment.ms=60000"]), Ok(()));
    assert_eq!(client.alter(&partition.topic, &[(SET, "retention.ms=60000")]), Ok(()));
    assert_eq!(client.grow(&partition.topic, 2, None), Ok(()));
    assert_eq!((client.reassign(partition, Some(&[1])), client.reassignment(partition)), (Ok(()), None));
    assert_eq!(client.elect(partition, PREFERRED), Err(ErrorCode::ELECTION_NOT_NEEDED));
    assert!(client.size_of(partition) > Some(0));
    assert_eq!(client.quorum().unwrap().leader_id, 1);
    assert_eq!(client.unregister(9), Err(ErrorCode::BROKER_ID_NOT_REGISTERED));
}

fn manage_users(client: &Client) {
    let (name, hash) = (unique_name(), Hash::Sha256);
    let is_listed = || client.users(&[&name]).unwrap()[0].1 == Ok(vec![hash.code()]);
    assert_eq!(client.alter_user(&[], &[upsertion(&name, hash, "sesame")]), Ok(()));
    client.let_kafka_catch_up("the user is listed", is_listed);
    assert!(is_listed());
    assert_eq!(client.alter_user(&[(&name, hash)], &[]), Ok(()));
    assert_eq!(client.choose_mechanism(Mechanism::Plain), Err(ErrorCode::ILLEGAL_SASL_STATE));
    assert_eq!(client.send_token("").error_code, ErrorCode::ILLEGAL_SASL_STATE);
}
