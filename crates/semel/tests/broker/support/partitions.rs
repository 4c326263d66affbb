//! Adding, moving and electing partitions.

use wire::messages::alter_partition_reassignments::{
    AlterPartitionReassignmentsRequest, ReassignablePartition, ReassignableTopic,
};
use wire::messages::create_partitions::{CreatePartitionsAssignment, CreatePartitionsRequest, CreatePartitionsTopic};
use wire::messages::describe_log_dirs::{DescribableLogDirTopic, DescribeLogDirsRequest};
use wire::messages::describe_quorum::{
    AskedPartition, AskedTopic, DescribeQuorumRequest, METADATA_TOPIC, PartitionData,
};
use wire::messages::elect_leaders::{ElectLeadersRequest, TopicPartitions};
use wire::messages::list_partition_reassignments::{ListPartitionReassignmentsRequest, OngoingPartitionReassignment};
use wire::messages::unregister_broker::UnregisterBrokerRequest;

use super::{Answer, Client, Partition, answer};

pub const PREFERRED: i8 = 0;
pub const UNCLEAN: i8 = 1;

pub fn growth_request(topic: &str, count: i32, assignments: Option<&[&[i32]]>) -> CreatePartitionsRequest {
    let assigned = |nodes: &&[i32]| CreatePartitionsAssignment { broker_ids: nodes.to_vec() };
    let assignments = assignments.map(|all| all.iter().map(assigned).collect());
    let topics = vec![CreatePartitionsTopic { name: topic.into(), count, assignments }];
    CreatePartitionsRequest { topics, timeout_ms: 60_000, validate_only: false }
}

pub fn reassignment_request(partition: &Partition, nodes: Option<&[i32]>) -> AlterPartitionReassignmentsRequest {
    let partitions = vec![ReassignablePartition { partition_index: partition.index, replicas: nodes.map(Vec::from) }];
    let topics = vec![ReassignableTopic { name: partition.topic.clone(), partitions }];
    AlterPartitionReassignmentsRequest { topics, ..Default::default() }
}

impl Client {
    pub fn grow(&self, topic: &str, count: i32, assignments: Option<&[&[i32]]>) -> Answer {
        answer(self.call(&growth_request(topic, count, assignments)).results[0].error_code, ())
    }

    /// With no nodes, it cancels.
    pub fn reassign(&self, partition: &Partition, nodes: Option<&[i32]>) -> Answer {
        answer(self.call(&reassignment_request(partition, nodes)).responses[0].partitions[0].error_code, ())
    }

    pub fn reassignment(&self, partition: &Partition) -> Option<OngoingPartitionReassignment> {
        let topics = self.call(&ListPartitionReassignmentsRequest::default()).topics;
        let of_topic = topics.into_iter().find(|topic| topic.name == partition.topic)?.partitions;
        of_topic.into_iter().find(|ongoing| ongoing.partition_index == partition.index)
    }

    pub fn elect(&self, partition: &Partition, election_type: i8) -> Answer {
        let asked = vec![TopicPartitions { topic: partition.topic.clone(), partitions: vec![partition.index] }];
        let request = ElectLeadersRequest { election_type, topic_partitions: Some(asked), ..Default::default() };
        answer(self.call(&request).replica_election_results[0].partition_result[0].error_code, ())
    }

    /// None unless this node lists it.
    pub fn size_of(&self, partition: &Partition) -> Option<i64> {
        let asked = DescribableLogDirTopic { topic: partition.topic.clone(), partitions: vec![partition.index] };
        let directory = self.call(&DescribeLogDirsRequest { topics: Some(vec![asked]) }).results.remove(0);
        Some(directory.topics.first()?.partitions.first()?.partition_size)
    }

    pub fn quorum(&self) -> Answer<PartitionData> {
        let log = AskedTopic { topic_name: METADATA_TOPIC.into(), partitions: vec![AskedPartition::default()] };
        let quorum = self.call(&DescribeQuorumRequest { topics: vec![log] }).topics.remove(0).partitions.remove(0);
        answer(quorum.error_code, quorum)
    }

    pub fn unregister(&self, broker_id: i32) -> Answer {
        answer(self.call(&UnregisterBrokerRequest { broker_id }).error_code, ())
    }
}
