//! Turns each of Kafka's requests into commands for the node, and their outcomes into its response.

pub mod access;
mod acls;
mod alter_configs;
mod api_versions;
mod cluster;
mod configs;
mod controller;
mod create_partitions;
mod create_topics;
mod deletion;
mod described_settings;
mod elect_leaders;
mod features;
pub mod fetch;
mod groups;
mod list_offsets;
mod log_dirs;
mod metadata;
mod nodes;
mod observations;
mod offset_for_leader_epoch;
mod offsets;
mod partitions;
pub mod produce;
mod producers;
mod quorum;
mod quotas;
mod reassignments;
mod sasl;
mod throttling;
mod time_search;
mod topic_pages;
mod transaction_states;
mod transactions;
mod users;
mod write_txn_markers;

use std::{
    collections::BTreeSet,
    net::IpAddr,
    ops::RangeInclusive,
    sync::{Arc, Once},
};

use bytes::Bytes;
use node::Connection;
use rules::access::Principal;
use tokio::sync::OwnedSemaphorePermit;
use wire::{DecodeError, Output, Request, RequestHeader, messages};

use crate::{
    Address, broker::Broker, engine::Engine, frames::FrameError, listeners::Listener, login::LoginError,
    observe::Notebook, throttles::Mute,
};

/// Why a connection ends.
#[derive(Debug, thiserror::Error)]
pub enum Close {
    #[error("the client left, it was idle, or the node is stopping")]
    Ended,
    #[error(transparent)]
    Frame(#[from] FrameError),
    #[error(transparent)]
    Login(#[from] LoginError),
    #[error("its request cannot be read: {0}")]
    Malformed(#[from] DecodeError),
    #[error("it asked for API {0}, which is not served")]
    UnknownApi(i16),
    #[error(transparent)]
    Unacknowledged(#[from] produce::NoReply),
    #[error("its EndTxn may be meant for an earlier transaction than the one that a newer connection added to")]
    LateEndTxn,
    #[error("its TxnOffsetCommit may be older than one that a newer connection has sent")]
    LateOffsets,
}

/// What holds for all requests of one connection.
pub struct Peer {
    pub broker: Arc<Broker>,
    /// The one that the client came through.
    pub listener: Arc<Listener>,
    pub connection: Arc<Connection>,
    /// Anonymous until the client has logged in.
    pub principal: Principal,
    /// The client's.
    pub address: IpAddr,
    /// That address, as Kafka shows it.
    pub host: Arc<str>,
    /// This node's, as that client can reach it.
    pub advertised: Address,
    /// Keeps a client that goes on sending unfit records from filling the log.
    pub logs_refusal: Once,
    pub fetch_session: fetch::SessionSlot,
    pub mute: Mute,
    pub notebook: Notebook,
    /// It stands for a user of the web console, whose reads are not a client's traffic.
    pub is_console: bool,
}

impl Peer {
    /// An anonymous client at `address`, which has reached this node at `local`.
    pub fn new(
        broker: Arc<Broker>,
        listener: Arc<Listener>,
        connection: Arc<Connection>,
        address: IpAddr,
        local: IpAddr,
    ) -> Self {
        let (address, mut advertised) = (address.to_canonical(), listener.advertised());
        if advertised.is_wildcard() {
            advertised.host = local.to_canonical().to_string();
        }
        Self {
            broker,
            listener,
            connection,
            principal: Principal::anonymous(),
            address,
            host: format!("/{address}").into(),
            advertised,
            logs_refusal: Once::new(),
            fetch_session: Default::default(),
            mute: Mute::default(),
            notebook: Default::default(),
            is_console: false,
        }
    }
}

pub struct Call<'a> {
    pub peer: &'a Peer,
    pub header: RequestHeader,
    /// Covers the response's records until they are sent.
    pub fetch_memory: Option<OwnedSemaphorePermit>,
}

impl<'a> Call<'a> {
    fn version(&self) -> i16 {
        self.header.api_version
    }

    fn broker(&self) -> &'a Broker {
        &self.peer.broker
    }

    fn engine(&self) -> &'a Arc<Engine> {
        &self.peer.broker.engine
    }
}

trait Serve: Request {
    async fn serve(self, call: &mut Call<'_>) -> Result<Self::Response, Close>;
}

async fn answer_as<R: Serve>(call: &mut Call<'_>, body: Bytes, output: &mut Output) -> Result<(), Close> {
    let response = wire::decode_request::<R>(call.version(), body)?.serve(call).await?;
    wire::encode_response::<R>(call.version(), call.header.correlation_id, &response, output);
    Ok(())
}

/// One list gives both what is served and what is advertised.
macro_rules! served {
    ($($api:ident::$request:ident,)*) => {
        const SERVED: &[(i16, RangeInclusive<i16>)] = &[$((messages::$api::$request::KEY, messages::$api::$request::VERSIONS),)*];

        /// Answers any request but Produce.
        pub async fn answer(call: &mut Call<'_>, body: Bytes, output: &mut Output) -> Result<(), Close> {
            if api_versions::answer_too_new(&call.header, output) {
                return Ok(());
            }
            match call.header.api_key {
                // Boxed, or every idle connection would hold room for the largest of them.
                $(messages::$api::$request::KEY => Box::pin(answer_as::<messages::$api::$request>(call, body, output)).await,)*
                unknown => Err(Close::UnknownApi(unknown)),
            }
        }
    };
}

served! {
    fetch::FetchRequest,
    list_offsets::ListOffsetsRequest,
    metadata::MetadataRequest,
    offset_commit::OffsetCommitRequest,
    offset_fetch::OffsetFetchRequest,
    find_coordinator::FindCoordinatorRequest,
    join_group::JoinGroupRequest,
    heartbeat::HeartbeatRequest,
    leave_group::LeaveGroupRequest,
    sync_group::SyncGroupRequest,
    describe_groups::DescribeGroupsRequest,
    list_groups::ListGroupsRequest,
    sasl_handshake::SaslHandshakeRequest,
    api_versions::ApiVersionsRequest,
    create_topics::CreateTopicsRequest,
    delete_topics::DeleteTopicsRequest,
    delete_records::DeleteRecordsRequest,
    init_producer_id::InitProducerIdRequest,
    offset_for_leader_epoch::OffsetForLeaderEpochRequest,
    add_partitions_to_txn::AddPartitionsToTxnRequest,
    add_offsets_to_txn::AddOffsetsToTxnRequest,
    end_txn::EndTxnRequest,
    write_txn_markers::WriteTxnMarkersRequest,
    txn_offset_commit::TxnOffsetCommitRequest,
    describe_acls::DescribeAclsRequest,
    create_acls::CreateAclsRequest,
    delete_acls::DeleteAclsRequest,
    describe_configs::DescribeConfigsRequest,
    alter_configs::AlterConfigsRequest,
    alter_replica_log_dirs::AlterReplicaLogDirsRequest,
    describe_log_dirs::DescribeLogDirsRequest,
    sasl_authenticate::SaslAuthenticateRequest,
    create_partitions::CreatePartitionsRequest,
    delete_groups::DeleteGroupsRequest,
    elect_leaders::ElectLeadersRequest,
    incremental_alter_configs::IncrementalAlterConfigsRequest,
    alter_partition_reassignments::AlterPartitionReassignmentsRequest,
    list_partition_reassignments::ListPartitionReassignmentsRequest,
    offset_delete::OffsetDeleteRequest,
    describe_client_quotas::DescribeClientQuotasRequest,
    alter_client_quotas::AlterClientQuotasRequest,
    describe_user_scram_credentials::DescribeUserScramCredentialsRequest,
    alter_user_scram_credentials::AlterUserScramCredentialsRequest,
    describe_quorum::DescribeQuorumRequest,
    update_features::UpdateFeaturesRequest,
    describe_cluster::DescribeClusterRequest,
    describe_producers::DescribeProducersRequest,
    unregister_broker::UnregisterBrokerRequest,
    describe_transactions::DescribeTransactionsRequest,
    list_transactions::ListTransactionsRequest,
    consumer_group_heartbeat::ConsumerGroupHeartbeatRequest,
    consumer_group_describe::ConsumerGroupDescribeRequest,
    list_config_resources::ListConfigResourcesRequest,
    describe_topic_partitions::DescribeTopicPartitionsRequest,
}

/// Drops repeats, so that a small request cannot ask for a huge response.
fn distinct<T, Key: Ord>(items: Vec<T>, key: impl Fn(&T) -> Key) -> impl Iterator<Item = T> {
    let mut seen = BTreeSet::new();
    items.into_iter().filter(move |item| seen.insert(key(item)))
}

fn repeated<Key: Ord + Clone>(keys: impl Iterator<Item = Key>) -> BTreeSet<Key> {
    let mut seen = BTreeSet::new();
    keys.filter(|key| !seen.insert(key.clone())).collect()
}
