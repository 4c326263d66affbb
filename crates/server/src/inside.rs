//! Answers the console's questions with the handlers that answer clients, so that the same ACLs hold.
//!
//! Never lets through a request that changes anything.

use std::{
    net::{IpAddr, Ipv4Addr},
    sync::Arc,
    time::Duration,
};

use bytes::{Buf, Bytes};
use rules::access::Principal;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;
use wire::{ErrorCode, Output, Request, RequestHeader, messages::*};

use crate::{
    api::{
        self, Call, Peer,
        access::{Operation, Resource},
    },
    broker::Broker,
    duplicates::OfTopic,
};

pub const MAX_QUESTION_BYTES: usize = 8 << 20;
/// Holds the largest batch.
pub const MAX_ANSWER_BYTES: usize = 101 << 20;
pub const PATIENCE: Duration = Duration::from_secs(4);
const LENGTH_BYTES: usize = 4;

/// Metadata and Fetch can do more than read, so [`only_reads`] looks into those.
const READS: [i16; 16] = [
    api_versions::ApiVersionsRequest::KEY,
    consumer_group_describe::ConsumerGroupDescribeRequest::KEY,
    describe_cluster::DescribeClusterRequest::KEY,
    describe_configs::DescribeConfigsRequest::KEY,
    describe_groups::DescribeGroupsRequest::KEY,
    describe_log_dirs::DescribeLogDirsRequest::KEY,
    describe_producers::DescribeProducersRequest::KEY,
    describe_quorum::DescribeQuorumRequest::KEY,
    describe_topic_partitions::DescribeTopicPartitionsRequest::KEY,
    describe_transactions::DescribeTransactionsRequest::KEY,
    find_coordinator::FindCoordinatorRequest::KEY,
    list_groups::ListGroupsRequest::KEY,
    list_offsets::ListOffsetsRequest::KEY,
    list_partition_reassignments::ListPartitionReassignmentsRequest::KEY,
    list_transactions::ListTransactionsRequest::KEY,
    offset_fetch::OffsetFetchRequest::KEY,
];

/// Whom a node asks for. Another node takes its word.
#[derive(Clone, Serialize, Deserialize)]
pub struct Viewer {
    user: String,
    address: IpAddr,
}

impl Viewer {
    pub fn of(peer: &Peer) -> Self {
        Self { user: peer.principal.name().into(), address: peer.address }
    }

    /// Only the asking node is asked for addresses, so this one's own does not matter.
    pub fn at(self, broker: Arc<Broker>) -> Peer {
        peer(broker, Principal::user(&self.user), self.address, Ipv4Addr::LOCALHOST.into())
    }
}

/// As if the user had come through the first listener.
pub fn peer(broker: Arc<Broker>, principal: Principal, address: IpAddr, local: IpAddr) -> Peer {
    let (listener, connection) = (broker.listeners[0].clone(), broker.engine.cluster.new_connection());
    Peer { principal, is_console: true, ..Peer::new(broker, listener, connection, address, local) }
}

#[derive(Serialize, Deserialize)]
pub enum Question {
    /// A frame without its length.
    Kafka(Bytes),
    Duplicates {
        topic: String,
    },
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Kafka(Bytes),
    Duplicates(OfTopic),
    /// With Kafka's error code.
    Refused(i16, String),
}

impl Answer {
    fn refused(code: ErrorCode, reason: impl ToString) -> Self {
        Self::Refused(code.0, reason.to_string())
    }
}

pub async fn answer(peer: &Peer, question: Question) -> Answer {
    match question {
        Question::Kafka(frame) => match timeout(PATIENCE, serve(peer, frame)).await {
            Ok(served) => served.unwrap_or_else(|close| Answer::refused(ErrorCode::INVALID_REQUEST, close)),
            Err(_) => Answer::refused(ErrorCode::REQUEST_TIMED_OUT, "a node took too long to answer"),
        },
        Question::Duplicates { topic } => duplicates(peer, &topic),
    }
}

async fn serve(peer: &Peer, mut frame: Bytes) -> Result<Answer, api::Close> {
    let header = RequestHeader::decode(&mut frame)?;
    if !only_reads(&header, frame.clone())? {
        return Ok(Answer::refused(ErrorCode::INVALID_REQUEST, "the console only reads"));
    }
    let mut output = Output::default();
    api::answer(&mut Call { peer, header, fetch_memory: None }, frame, &mut output).await?;
    output.advance(LENGTH_BYTES);
    if output.remaining() > MAX_ANSWER_BYTES {
        return Ok(Answer::refused(ErrorCode::MESSAGE_TOO_LARGE, "the answer is too large for the console"));
    }
    Ok(Answer::Kafka(output.copy_to_bytes(output.remaining())))
}

fn only_reads(header: &RequestHeader, body: Bytes) -> Result<bool, wire::DecodeError> {
    use {fetch::FetchRequest, metadata::MetadataRequest};
    let version = header.api_version;
    Ok(match header.api_key {
        MetadataRequest::KEY => {
            let asked = wire::decode_request::<MetadataRequest>(version, body)?;
            asked.topics.is_none() || !asked.allow_auto_topic_creation
        }
        FetchRequest::KEY => {
            let asked = wire::decode_request::<FetchRequest>(version, body)?;
            (asked.session_id, asked.session_epoch) == (0, -1)
        }
        key => READS.contains(&key),
    })
}

/// They show keys and message ids, so they need what a Fetch needs.
fn duplicates(peer: &Peer, topic: &str) -> Answer {
    if let Err(refusal) = peer.authorize(Operation::Read, Resource::Topic(topic)) {
        return Answer::refused(refusal.code, refusal.message);
    }
    match peer.broker.engine.view().catalog.topic_named(topic) {
        Some(topic) => Answer::Duplicates(peer.broker.duplicates.of(topic.id)),
        None => Answer::refused(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, "there is no such topic"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes<R: Request>(request: R) -> bool {
        let mut output = Output::default();
        wire::encode_request(*R::VERSIONS.end(), 0, "", &request, &mut output);
        let mut frame = output.copy_to_bytes(output.remaining()).slice(LENGTH_BYTES..);
        only_reads(&RequestHeader::decode(&mut frame).unwrap(), frame).unwrap()
    }

    #[test]
    fn nothing_passes_that_writes_creates_a_topic_or_opens_a_session() {
        assert!(passes(metadata::MetadataRequest { allow_auto_topic_creation: false, ..Default::default() }));
        assert!(!passes(metadata::MetadataRequest::default()));
        assert!(passes(fetch::FetchRequest::default()));
        assert!(!passes(fetch::FetchRequest { session_epoch: 0, ..Default::default() }));
        assert!(passes(offset_fetch::OffsetFetchRequest::default()));
        assert!(!passes(offset_commit::OffsetCommitRequest::default()));
        assert!(!passes(delete_topics::DeleteTopicsRequest::default()));
    }
}
