//! What each API checks, in every version. One that is advertised and not listed here fails the test.

use wire::Request;
use wire::messages::{self as m, incremental_alter_configs::SET};

use super::walk::{Subjects, Walk};
use crate::access::*;

const WRITE_ID: (Operation, Kind) = (Write, TransactionalId);

#[test]
fn every_served_api_checks_what_kafka_checks() {
    let mut walk = Walk::start();
    records(&mut walk);
    groups(&mut walk);
    transactions(&mut walk);
    topics(&mut walk);
    settings(&mut walk);
    nodes(&mut walk);
    security(&mut walk);
    walk.assert_complete(&[
        m::api_versions::ApiVersionsRequest::KEY,
        m::sasl_handshake::SaslHandshakeRequest::KEY,
        m::sasl_authenticate::SaslAuthenticateRequest::KEY,
    ]);
}

fn records(walk: &mut Walk) {
    use m::{delete_records::*, describe_producers::*, list_offsets::*, offset_for_leader_epoch::*};
    walk.refuses(&[(Write, Topic)], |of| produce_request(&[(&of.partition, batch(&["a"]))]));
    walk.refuses(&[(Read, Topic)], |of| fetch_request(&[(&of.partition, 0)], Committed));
    walk.refuses(&[(Describe, Topic)], |of| {
        let topics = vec![ListOffsetsTopic { name: of.topic.clone(), partitions: vec![Default::default()] }];
        ListOffsetsRequest { replica_id: -1, topics, timeout_ms: 30_000, ..Default::default() }
    });
    for need in [(Describe, Topic), (ClusterAction, Cluster)] {
        let request = |of: &Subjects| {
            let topics = vec![OffsetForLeaderTopic { topic: of.topic.clone(), partitions: vec![Default::default()] }];
            OffsetForLeaderEpochRequest { topics, ..Default::default() }
        };
        walk.hides(&[need], request, |_, told| told.topics[0].partitions[0].error_code != TOPIC_DENIED);
    }
    walk.refuses(&[(Delete, Topic)], |of| {
        let topics = vec![DeleteRecordsTopic { name: of.topic.clone(), partitions: vec![Default::default()] }];
        DeleteRecordsRequest { topics, timeout_ms: 30_000 }
    });
    walk.refuses(&[(Read, Topic)], |of| DescribeProducersRequest {
        topics: vec![TopicRequest { name: of.topic.clone(), partition_indexes: vec![0] }],
    });
}

fn find(key_type: i8, key: &str) -> m::find_coordinator::FindCoordinatorRequest {
    m::find_coordinator::FindCoordinatorRequest { key: key.into(), key_type, coordinator_keys: vec![key.into()] }
}

fn groups(walk: &mut Walk) {
    use m::{consumer_group_describe::*, consumer_group_heartbeat::*, delete_groups::*, heartbeat::*, leave_group::*};
    use m::{describe_groups::DescribeGroupsRequest, list_groups::*, offset_commit::*, offset_delete::*};
    let stranger = |of: &Subjects| crate::support::Member { id: "stranger".into(), generation: 1, ..of.member.clone() };
    walk.refuses(&[(Describe, Group)], |of| find(0, &of.group));
    walk.refuses(&[(Read, Group)], |of| stranger(of).join_request());
    walk.refuses(&[(Read, Group)], |of| stranger(of).sync_request(&[]));
    walk.refuses(&[(Read, Group)], |of| HeartbeatRequest { group_id: of.group.clone(), ..Default::default() });
    walk.refuses(&[(Read, Group)], |of| LeaveGroupRequest { group_id: of.group.clone(), ..Default::default() });
    walk.refuses(&[(Read, Group), (Describe, Topic)], |of| ConsumerGroupHeartbeatRequest {
        subscribed_topic_names: Some(vec![of.topic.clone()]),
        ..stranger(of).consumer_heartbeat()
    });
    walk.refuses(&[(Describe, Group)], |of| DescribeGroupsRequest {
        groups: vec![of.group.clone()],
        ..Default::default()
    });
    walk.refuses(&[(Describe, Group)], |of| ConsumerGroupDescribeRequest {
        group_ids: vec![of.group.clone()],
        ..Default::default()
    });
    for need in [(Describe, Group), (Describe, Cluster)] {
        let request = |_: &Subjects| ListGroupsRequest::default();
        walk.hides(&[need], request, |of, told| told.groups.iter().any(|listed| listed.group_id == of.group));
    }
    walk.refuses(&[(Delete, Group)], |of| DeleteGroupsRequest { groups_names: vec![of.group.clone()] });
    walk.refuses(&[(Read, Group), (Read, Topic)], |of| {
        let (name, topic_id) = (of.topic.clone(), of.partition.topic_id);
        let topics = vec![OffsetCommitRequestTopic { name, topic_id, partitions: vec![Default::default()] }];
        OffsetCommitRequest { group_id: of.group.clone(), topics, ..Default::default() }
    });
    walk.refuses(&[(Describe, Group), (Describe, Topic)], |of| offset_fetch_request(&of.group, &of.partition, true));
    walk.refuses(&[(Delete, Group), (Read, Topic)], |of| OffsetDeleteRequest {
        group_id: of.group.clone(),
        topics: vec![OffsetDeleteRequestTopic { name: of.topic.clone(), partitions: vec![Default::default()] }],
    });
}

fn transactions(walk: &mut Walk) {
    use m::write_txn_markers::*;
    use m::{add_offsets_to_txn::*, describe_transactions::*, init_producer_id::*, list_transactions::*};
    let idempotent = |_: &Subjects| InitProducerIdRequest { transactional_id: None, ..Default::default() };
    walk.refuses(&[(IdempotentWrite, Cluster)], idempotent);
    walk.hides(&[(Write, Topic)], idempotent, |_, told| told.error_code != ErrorCode::CLUSTER_AUTHORIZATION_FAILED);
    walk.refuses(&[WRITE_ID], |of| of.transactor.init_request());
    walk.refuses(&[WRITE_ID, (Write, Topic)], |of| of.transactor.add_request(&[&of.partition]));
    walk.refuses(&[WRITE_ID, (Write, Topic)], |of| of.transactor.produce_request(&[&of.partition], 0, &["a"]));
    walk.refuses(&[WRITE_ID, (Read, Group)], |of| AddOffsetsToTxnRequest {
        transactional_id: of.transactor.name.clone(),
        group_id: of.group.clone(),
        ..Default::default()
    });
    walk.refuses(&[WRITE_ID, (Read, Group), (Read, Topic)], |of| {
        staging_request(&of.transactor, &of.member, &of.partition, 1)
    });
    walk.refuses(&[WRITE_ID], |of| of.transactor.end_request(Abort));
    walk.refuses(&[(Describe, TransactionalId)], |of| DescribeTransactionsRequest {
        transactional_ids: vec![of.transactor.name.clone()],
    });
    walk.hides(
        &[(Describe, TransactionalId)],
        |_| ListTransactionsRequest::default(),
        |of, told| told.transaction_states.iter().any(|listed| listed.transactional_id == of.transactor.name),
    );
    for operation in [Alter, ClusterAction] {
        walk.refuses(&[(operation, Cluster)], |of| {
            let topics = vec![WritableTxnMarkerTopic { name: of.topic.clone(), partition_indexes: vec![0] }];
            WriteTxnMarkersRequest { markers: vec![WritableTxnMarker { topics, ..Default::default() }] }
        });
    }
}

fn topics(walk: &mut Walk) {
    use m::{create_topics::*, delete_topics::*, describe_topic_partitions::*, metadata::*};
    walk.refuses(&[(Describe, Topic)], |of| MetadataRequest {
        topics: Some(vec![MetadataRequestTopic { name: Some(of.topic.clone()), ..Default::default() }]),
        ..Default::default()
    });
    walk.hides(
        &[(Describe, Topic)],
        |_| MetadataRequest { topics: None, ..Default::default() },
        |_, told| !told.topics.is_empty(),
    );
    walk.refuses(&[(Describe, Topic)], |of| DescribeTopicPartitionsRequest {
        topics: vec![TopicRequest { name: of.topic.clone() }],
        ..Default::default()
    });
    walk.hides(&[(Describe, Topic)], |_| DescribeTopicPartitionsRequest::default(), |_, told| !told.topics.is_empty());
    for kind in [Topic, Cluster] {
        let again =
            |of: &Subjects| CreateTopicsRequest { topics: vec![new_topic(&of.topic, 1, &[])], ..Default::default() };
        walk.hides(&[(Create, kind)], again, |_, told| told.topics[0].error_code != TOPIC_DENIED);
        let deletion = |of: &Subjects| DeleteTopicsRequest {
            topics: vec![DeleteTopicState { name: None, topic_id: of.partition.topic_id }],
            topic_names: vec![of.topic.clone()],
            timeout_ms: 30_000,
        };
        walk.hides(&[(Delete, kind)], deletion, |_, told| told.responses[0].error_code != TOPIC_DENIED);
    }
    walk.refuses(&[(Alter, Topic)], |of| growth_request(&of.topic, 2, None));
}

fn settings(walk: &mut Walk) {
    use m::describe_configs::*;
    for (kind, resource_type) in [(Topic, 2), (Cluster, 4), (Group, 32)] {
        let name = |of: &Subjects| match kind {
            Topic => of.topic.clone(),
            Group => of.group.clone(),
            _ => String::new(),
        };
        walk.refuses(&[(DescribeConfigs, kind)], |of| DescribeConfigsRequest {
            resources: vec![DescribeConfigsResource {
                resource_type,
                resource_name: name(of),
                configuration_keys: None,
            }],
            ..Default::default()
        });
        walk.refuses(&[(AlterConfigs, kind)], |of| {
            let mut request = alteration_request(&name(of), &[(SET, "retention.ms=60000")]);
            request.resources[0].resource_type = resource_type;
            request
        });
        walk.refuses(&[(AlterConfigs, kind)], |of| {
            let mut request = replacement_request(&name(of), &[]);
            (request.resources[0].resource_type, request.validate_only) = (resource_type, true);
            request
        });
    }
    walk.refuses(&[(DescribeConfigs, Cluster)], |_| m::list_config_resources::ListConfigResourcesRequest::default());
}

fn nodes(walk: &mut Walk) {
    use m::{
        alter_replica_log_dirs::*, describe_cluster::*, describe_log_dirs::*, describe_quorum::*, elect_leaders::*,
    };
    use m::{list_partition_reassignments::*, unregister_broker::*, update_features::*};
    let (describe, alter) = (&[(Describe, Cluster)], &[(Alter, Cluster)]);
    walk.hides(
        describe,
        |_| DescribeClusterRequest { include_cluster_authorized_operations: true, ..Default::default() },
        |_, told| told.cluster_authorized_operations != 0,
    );
    walk.hides(describe, |_| DescribeLogDirsRequest::default(), |_, told| !told.results.is_empty());
    walk.refuses(describe, |_| DescribeQuorumRequest::default());
    walk.refuses(describe, |_| ListPartitionReassignmentsRequest::default());
    walk.refuses(alter, |of| reassignment_request(&of.partition, None));
    walk.refuses(alter, |_| UnregisterBrokerRequest { broker_id: 9 });
    walk.refuses(alter, |_| UpdateFeaturesRequest::default());
    walk.refuses(alter, |of| ElectLeadersRequest {
        topic_partitions: Some(vec![TopicPartitions { topic: of.topic.clone(), partitions: vec![0] }]),
        ..Default::default()
    });
    walk.refuses(alter, |of| {
        let topics = vec![AlterReplicaLogDirTopic { name: of.topic.clone(), partitions: vec![0] }];
        AlterReplicaLogDirsRequest { dirs: vec![AlterReplicaLogDir { path: "/nowhere".into(), topics }] }
    });
}

fn security(walk: &mut Walk) {
    use m::{alter_user_scram_credentials::*, describe_client_quotas::*, describe_user_scram_credentials::*};
    let (describe, alter) = (&[(Describe, Cluster)], &[(Alter, Cluster)]);
    let of_nobody = || DescribeAclsRequest { principal_filter: Some("User:nobody".into()), ..any_acl() };
    walk.refuses(describe, |_| of_nobody());
    walk.refuses(alter, |of| CreateAclsRequest { creations: vec![allow("nobody", Read, Topic, &of.topic)] });
    walk.refuses(alter, |_| DeleteAclsRequest { filters: vec![of_nobody()] });
    walk.refuses(&[(DescribeConfigs, Cluster)], |_| DescribeClientQuotasRequest::default());
    walk.refuses(&[(AlterConfigs, Cluster)], |_| {
        quota_request(&[("user", Some("nobody"))], "producer_byte_rate", None)
    });
    walk.refuses(describe, |_| DescribeUserScramCredentialsRequest::default());
    walk.refuses(alter, |_| AlterUserScramCredentialsRequest {
        deletions: vec![ScramCredentialDeletion { name: "nobody".into(), mechanism: 1 }],
        upsertions: Vec::new(),
    });
}
