//! What all connections of a node share.

use std::sync::Arc;

use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use rules::{
    NodeId,
    settings::{Given, Scope, Settings, Treatment, treatment},
};
use store::Identity;
use tokio::sync::Semaphore;

use crate::{
    Config, api::fetch::SessionRoom, denials::Denials, duplicates::Duplicates, embedded::LostAcks, engine::Engine,
    frames::RequestMemory, listeners::Listener, read_ahead::ReadAhead, throttles::Throttles,
};

/// For the records of replies that are not sent yet, beyond what each connection may always have.
const FETCH_MEMORY_BYTES: usize = 128 << 20;

pub struct Broker {
    pub engine: Arc<Engine>,
    pub node_id: NodeId,
    /// As Kafka writes it.
    pub cluster_id: String,
    /// For the salts of users who do not exist. Random, and the same on every node.
    pub decoy_seed: [u8; 16],
    pub listeners: Vec<Arc<Listener>>,
    /// Absolute, as clients are told it.
    pub data_dir: String,
    /// As at the start. The view has those that can change since.
    pub settings: Arc<Settings>,
    pub given_settings: Given,
    pub request_memory: RequestMemory,
    pub fetch_memory: Arc<Semaphore>,
    pub fetch_sessions: SessionRoom,
    pub read_ahead: Arc<ReadAhead>,
    pub duplicates: Duplicates,
    pub lost_acks: Arc<LostAcks>,
    pub denials: Denials,
    pub throttles: Throttles,
}

impl Broker {
    pub fn new(
        engine: Arc<Engine>,
        identity: &Identity,
        listeners: Vec<Arc<Listener>>,
        settings: Arc<Settings>,
        config: &Config,
    ) -> Self {
        let data_dir = std::path::absolute(&config.data_dir).unwrap_or_else(|_| config.data_dir.clone());
        Self {
            engine,
            node_id: identity.node_id,
            cluster_id: settings
                .cluster_id
                .clone()
                .unwrap_or_else(|| BASE64_URL_SAFE_NO_PAD.encode(identity.cluster_id)),
            decoy_seed: identity.cluster_id.into_bytes(),
            listeners,
            data_dir: data_dir.to_string_lossy().into(),
            request_memory: RequestMemory::new(&settings),
            fetch_memory: Arc::new(Semaphore::new(FETCH_MEMORY_BYTES)),
            fetch_sessions: SessionRoom::new(&settings),
            read_ahead: Arc::default(),
            lost_acks: Arc::default(),
            duplicates: Duplicates::default(),
            denials: Denials::default(),
            throttles: Throttles::default(),
            settings,
            given_settings: config.settings.clone(),
        }
    }
}

pub fn log_ignored(scope: Scope, given: &Given) {
    for (name, value) in given {
        if let Treatment::NoEffect(reason) = treatment(scope, name, value) {
            tracing::warn!("{} has no effect, because {reason}", name.escape_debug());
        }
    }
}
