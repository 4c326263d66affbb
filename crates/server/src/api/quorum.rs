//! The cluster's members: DescribeQuorum, and UnregisterBroker, which drains a node before it is removed.

use rules::{
    Refusal,
    controller::{NodeInfo, Outcome, Quorum, ReplicaId, Request},
};
use uuid::Uuid;
use wire::{
    ErrorCode,
    messages::{describe_quorum::*, unregister_broker::*},
};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    controller::{Asked, code_and_message},
};
use crate::{Address, clock::now_ms};

impl Serve for DescribeQuorumRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DescribeQuorumResponse, Close> {
        if let Err(Refusal { code, message }) = call.peer.authorize(Operation::Describe, Resource::Cluster) {
            let error_message = Some(message.into());
            return Ok(DescribeQuorumResponse { error_code: code, error_message, ..Default::default() });
        }
        let the_log =
            AskedTopic { topic_name: METADATA_TOPIC.into(), partitions: vec![AskedPartition { partition_index: 0 }] };
        let request = match self.topics == [the_log] {
            true => Ok(Request::DescribeQuorum),
            false => Err(Refusal::new(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, "only __cluster_metadata-0 is described")),
        };
        let described = match Asked::new(call.engine(), request).outcome().await {
            Ok(Outcome::Quorum(quorum)) => describe(call, quorum),
            Ok(_) => unreachable!("the node answers this request with the quorum"),
            Err(Refusal { code, message }) => PartitionData {
                error_code: code,
                error_message: Some(message.into()),
                leader_id: -1,
                ..Default::default()
            },
        };
        let topics = self.topics.into_iter().map(|AskedTopic { topic_name, partitions }| {
            let answer = |AskedPartition { partition_index }| PartitionData { partition_index, ..described.clone() };
            TopicData { topic_name, partitions: partitions.into_iter().map(answer).collect() }
        });
        let catalog = &call.engine().view().catalog;
        let nodes = catalog.controller().nodes().filter_map(|node| peer_listener(catalog.node(node)?)).collect();
        Ok(DescribeQuorumResponse { topics: topics.collect(), nodes, ..Default::default() })
    }
}

fn describe(call: &Call, quorum: Quorum) -> PartitionData {
    let now_ms = now_ms();
    // Members are not polled, so one that is up counts as heard from just now.
    let state = |(member, matched): (ReplicaId, u64)| {
        let is_up = call.peer.is_up(member.node());
        ReplicaState {
            replica_id: member.node(),
            replica_directory_id: Uuid::from_u128(member.0.into()),
            log_end_offset: matched as i64,
            last_fetch_timestamp: if is_up { now_ms } else { -1 },
            last_caught_up_timestamp: if is_up && matched >= quorum.committed { now_ms } else { -1 },
        }
    };
    PartitionData {
        leader_id: quorum.leader,
        leader_epoch: quorum.term as i32,
        high_watermark: quorum.committed as i64,
        current_voters: quorum.voters.into_iter().map(state).collect(),
        observers: quorum.learners.into_iter().map(state).collect(),
        ..Default::default()
    }
}

fn peer_listener(node: &NodeInfo) -> Option<Node> {
    let Address { host, port } = node.peer_address.parse().ok()?;
    Some(Node { node_id: node.id.node(), listeners: vec![Listener { name: "PEER".into(), host, port }] })
}

impl Serve for UnregisterBrokerRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<UnregisterBrokerResponse, Close> {
        let allowed = call.peer.authorize(Operation::Alter, Resource::Cluster);
        let outcome = Asked::new(call.engine(), allowed.map(|()| Request::RemoveNode(self.broker_id))).outcome().await;
        if outcome.is_ok() {
            tracing::info!(node = self.broker_id, "draining a node, to remove it");
        }
        let (error_code, error_message) = code_and_message(outcome);
        Ok(UnregisterBrokerResponse { error_code, error_message, throttle_time_ms: 0 })
    }
}
