//! Adding, reassigning and electing partitions, as far as one node can show.

use wire::messages::alter_partition_reassignments::AlterPartitionReassignmentsRequest;
use wire::messages::create_partitions::CreatePartitionsRequest;
use wire::messages::describe_configs::{DescribeConfigsRequest, DescribeConfigsResource};
use wire::messages::elect_leaders::ElectLeadersRequest;

use crate::support::*;

#[test]
fn added_partitions_take_writes_and_leave_the_old_ones_alone() {
    let broker = Broker::start();
    let first = broker.partition();
    broker.append(&first, &["old"]);
    let checked =
        broker.call(&CreatePartitionsRequest { validate_only: true, ..growth_request(&first.topic, 9, None) });
    assert_eq!(checked.results[0].error_code, ErrorCode::NONE);
    assert_eq!(broker.grow(&first.topic, 2, None), Ok(()));
    assert_eq!(broker.grow(&first.topic, 3, Some(&[&[1]])), Ok(()));
    let added = [1, 2].map(|index| first.sibling(index));
    broker.let_kafka_catch_up("they serve", || added.iter().all(|new| broker.fetch(new, 0, Committed).is_ok()));
    for new in &added {
        assert_eq!(broker.produce(new, batch(&["new"])), Ok(0));
    }
    assert_eq!(broker.describe_topic(&first.topic).unwrap().partitions.len(), 3);
    assert_eq!(broker.read(&first, Committed), ["old"]);
}

#[test]
fn partitions_that_cannot_be_added_are_refused() {
    let broker = Broker::start();
    let [first, _] = broker.partitions();
    for count in [-1, 1, 2] {
        assert_eq!(broker.grow(&first.topic, count, None), Err(ErrorCode::INVALID_PARTITIONS));
    }
    for assignments in [&[][..], &[&[][..]], &[&[9]], &[&[1, 1]], &[&[1], &[1]]] {
        assert_eq!(broker.grow(&first.topic, 3, Some(assignments)), Err(ErrorCode::INVALID_REPLICA_ASSIGNMENT));
    }
    assert_eq!(broker.grow(&unique_name(), 2, None), Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
    let mut twice = growth_request(&first.topic, 3, None);
    twice.topics.push(twice.topics[0].clone());
    let codes = Vec::from_iter(broker.call(&twice).results.iter().map(|result| result.error_code));
    assert_eq!(codes, [ErrorCode::INVALID_REQUEST]);
}

#[test]
fn a_reassignment_needs_a_partition_and_distinct_nodes() {
    let broker = Broker::start();
    let partition = broker.partition();
    assert_eq!((broker.reassign(&partition, Some(&[1])), broker.reassignment(&partition)), (Ok(()), None));
    assert_eq!(broker.reassign(&partition, None), Err(ErrorCode::NO_REASSIGNMENT_IN_PROGRESS));
    for nodes in [&[][..], &[1, 1], &[9], &[-1]] {
        assert_eq!(broker.reassign(&partition, Some(nodes)), Err(ErrorCode::INVALID_REPLICA_ASSIGNMENT));
    }
    for missing in [partition.sibling(1), partition.sibling(-1), Partition::of_missing_topic()] {
        assert_eq!(broker.reassign(&missing, Some(&[1])), Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
    }
    let wider = reassignment_request(&partition, Some(&[1, 2]));
    let refused = broker.call(&AlterPartitionReassignmentsRequest { allow_replication_factor_change: false, ..wider });
    assert_ne!(refused.responses[0].partitions[0].error_code, ErrorCode::NONE);
    assert!(!refused.allow_replication_factor_change);
}

#[test]
fn a_partition_under_its_preferred_leader_needs_no_election() {
    let broker = Broker::start();
    let partition = broker.partition();
    for kind in [PREFERRED, UNCLEAN] {
        assert_eq!(broker.elect(&partition, kind), Err(ErrorCode::ELECTION_NOT_NEEDED));
        assert_eq!(broker.elect(&partition.sibling(1), kind), Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
    }
    let of_all = broker.call(&ElectLeadersRequest { topic_partitions: None, ..Default::default() });
    assert!(of_all.replica_election_results.iter().all(|topic| topic.partition_result.is_empty()));
}

#[test]
fn a_partitions_size_is_that_of_its_batches() {
    let broker = Broker::start();
    let ([empty, written], records) = (broker.partitions(), batch(&["a", "b"]));
    broker.produce(&written, records.clone()).unwrap();
    let sizes = [&empty, &written, &empty.sibling(2)].map(|partition| broker.size_of(partition));
    assert_eq!(sizes, [Some(0), Some(records.len() as i64), None]);
}

#[test]
fn a_lone_node_is_the_whole_quorum_and_knows_no_other() {
    let broker = Broker::start();
    let quorum = broker.quorum().unwrap();
    let voters = Vec::from_iter(quorum.current_voters.iter().map(|voter| voter.replica_id));
    assert_eq!((quorum.leader_id, voters, quorum.observers), (1, vec![1], vec![]));
    assert!(quorum.leader_epoch > 0 && quorum.high_watermark > 0);
    assert_eq!(broker.unregister(9), Err(ErrorCode::BROKER_ID_NOT_REGISTERED));
    let resources = vec![DescribeConfigsResource { resource_type: 4, resource_name: "9".into(), ..Default::default() }];
    let described = broker.call(&DescribeConfigsRequest { resources, ..Default::default() });
    assert_eq!(described.results[0].error_code, ErrorCode::INVALID_REQUEST);
}
