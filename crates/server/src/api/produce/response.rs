//! What a Produce says of each partition.

use rules::partition::Appended;
use wire::messages::produce::*;

use super::{FIRST_WITH_TOPIC_IDS, VERSIONS, check::Refused};
use crate::api::{
    Peer,
    nodes::{Endpoint, LeaderHints},
    partitions::{find_partition, find_topic, retriable_if_unknown},
};

const FIRST_WITH_STORAGE_ERROR: i16 = 4;

pub fn partition_response(index: i32, outcome: Result<Appended, Refused>, version: i16) -> PartitionProduceResponse {
    match outcome {
        Ok(Appended { base_offset, log_append_time, start_offset }) => PartitionProduceResponse {
            index,
            base_offset,
            log_append_time_ms: log_append_time.unwrap_or(-1),
            log_start_offset: start_offset,
            ..Default::default()
        },
        Err(Refused { refusal, records }) => {
            let error_message = Some(refusal.message.into_owned());
            let at_fault = |(batch_index, cause)| BatchIndexAndErrorMessage {
                batch_index,
                batch_index_error_message: Some(cause),
            };
            let code = retriable_if_unknown(refusal.code, version >= FIRST_WITH_STORAGE_ERROR);
            let error_code = VERSIONS.code_for(code, version);
            let record_errors = records.into_iter().map(at_fault).collect();
            PartitionProduceResponse {
                index,
                error_code,
                base_offset: -1,
                record_errors,
                error_message,
                ..Default::default()
            }
        }
    }
}

pub fn add_leader_hints(peer: &Peer, version: i16, response: &mut ProduceResponse) {
    let mut hints = None;
    for TopicProduceResponse { name, topic_id, partition_responses } in &mut response.responses {
        for partition in partition_responses.iter_mut().filter(|partition| LeaderHints::go_with(partition.error_code)) {
            let hints = hints.get_or_insert_with(|| LeaderHints::new(peer));
            let topic = find_topic(&hints.view, name, (version >= FIRST_WITH_TOPIC_IDS).then_some(*topic_id));
            let group = find_partition(&topic, partition.index).ok();
            if let Some((leader_id, leader_epoch)) = group.and_then(|group| hints.leader(group)) {
                partition.current_leader = LeaderIdAndEpoch { leader_id, leader_epoch };
            }
        }
    }
    let endpoint = |Endpoint { node_id, host, port, rack }| NodeEndpoint { node_id, host, port, rack };
    response.node_endpoints = hints.iter().flat_map(LeaderHints::endpoints).map(endpoint).collect();
}
