//! One module for each API, with Kafka's names for its structs and fields.
//!
//! A field that a version lacks is skipped when writing, and has its default after reading.
//! Defaults are Kafka's, so some nullable fields default to empty rather than `None`.

use crate::Request;

pub mod add_offsets_to_txn;
pub mod add_partitions_to_txn;
pub mod api_versions;
pub mod consumer_group_describe;
pub mod consumer_group_heartbeat;
pub mod consumer_protocol;
pub mod create_topics;
pub mod delete_groups;
pub mod delete_records;
pub mod delete_topics;
pub mod describe_cluster;
pub mod describe_configs;
pub mod describe_groups;
pub mod describe_topic_partitions;
pub mod end_txn;
pub mod fetch;
pub mod find_coordinator;
pub mod heartbeat;
pub mod init_producer_id;
pub mod join_group;
pub mod leave_group;
pub mod list_groups;
pub mod list_offsets;
pub mod metadata;
pub mod offset_commit;
pub mod offset_delete;
pub mod offset_fetch;
pub mod offset_for_leader_epoch;
pub mod produce;
pub mod sync_group;
pub mod txn_offset_commit;

/// Work to do once for each API.
pub trait Visitor {
    fn visit<R: Request>(&mut self);
}

/// Visits every API in this crate, in order of key.
pub fn visit_all(visitor: &mut impl Visitor) {
    visitor.visit::<produce::ProduceRequest>();
    visitor.visit::<fetch::FetchRequest>();
    visitor.visit::<list_offsets::ListOffsetsRequest>();
    visitor.visit::<metadata::MetadataRequest>();
    visitor.visit::<offset_commit::OffsetCommitRequest>();
    visitor.visit::<offset_fetch::OffsetFetchRequest>();
    visitor.visit::<find_coordinator::FindCoordinatorRequest>();
    visitor.visit::<join_group::JoinGroupRequest>();
    visitor.visit::<heartbeat::HeartbeatRequest>();
    visitor.visit::<leave_group::LeaveGroupRequest>();
    visitor.visit::<sync_group::SyncGroupRequest>();
    visitor.visit::<describe_groups::DescribeGroupsRequest>();
    visitor.visit::<list_groups::ListGroupsRequest>();
    visitor.visit::<api_versions::ApiVersionsRequest>();
    visitor.visit::<create_topics::CreateTopicsRequest>();
    visitor.visit::<delete_topics::DeleteTopicsRequest>();
    visitor.visit::<delete_records::DeleteRecordsRequest>();
    visitor.visit::<init_producer_id::InitProducerIdRequest>();
    visitor.visit::<offset_for_leader_epoch::OffsetForLeaderEpochRequest>();
    visitor.visit::<add_partitions_to_txn::AddPartitionsToTxnRequest>();
    visitor.visit::<add_offsets_to_txn::AddOffsetsToTxnRequest>();
    visitor.visit::<end_txn::EndTxnRequest>();
    visitor.visit::<txn_offset_commit::TxnOffsetCommitRequest>();
    visitor.visit::<describe_configs::DescribeConfigsRequest>();
    visitor.visit::<delete_groups::DeleteGroupsRequest>();
    visitor.visit::<offset_delete::OffsetDeleteRequest>();
    visitor.visit::<describe_cluster::DescribeClusterRequest>();
    visitor.visit::<consumer_group_heartbeat::ConsumerGroupHeartbeatRequest>();
    visitor.visit::<consumer_group_describe::ConsumerGroupDescribeRequest>();
    visitor.visit::<describe_topic_partitions::DescribeTopicPartitionsRequest>();
}
