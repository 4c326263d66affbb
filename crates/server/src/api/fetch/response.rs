//! What a Fetch says of each partition.

use node::Isolation;
use rules::Refusal;
use store::Batches;
use wire::{Records, batch::BatchHeader, messages::fetch::*};

use super::{Interest, Look, Wanted};
use crate::api::{
    Call,
    nodes::{Endpoint, LeaderHints},
    partitions::retriable_if_unknown,
};

const FIRST_WITH_STORAGE_ERROR: i16 = 6;
const FIRST_WITH_LEADER_HINTS: i16 = 16;

/// Within a session, it leaves out the partitions with nothing new.
pub fn build(
    call: &Call,
    interest: &mut Interest,
    wanted: &[Wanted],
    looks: Vec<Look>,
    reads: Vec<Batches>,
    isolation: Isolation,
) -> FetchResponse {
    let has_records = Vec::from_iter(looks.iter().map(|look| look.as_ref().is_ok_and(|found| found.plan.is_some())));
    let results = wanted.iter().zip(looks).zip(reads);
    let all = Vec::from_iter(results.map(|((wanted, look), read)| PartitionData {
        partition_index: wanted.key().partition,
        ..partition_data(wanted, look, read, isolation, call.version())
    }));
    // Those that got their turn go last next time, or a limit on bytes would starve the others.
    let (mut order, mut is_news) = (Vec::from_iter(0..all.len()), vec![false; all.len()]);
    order.sort_by_key(|position| !all[*position].records.0.is_empty());
    for position in order {
        is_news[position] = interest.settle(&wanted[position], &all[position], has_records[position]);
    }
    let (mut response, mut hints) = (FetchResponse::default(), None);
    for ((wanted, mut data), _) in wanted.iter().zip(all).zip(is_news).filter(|(_, is_news)| *is_news) {
        if call.version() >= FIRST_WITH_LEADER_HINTS && LeaderHints::go_with(data.error_code) {
            let hints = hints.get_or_insert_with(|| LeaderHints::new(call.peer));
            if let Some((leader_id, leader_epoch)) = wanted.group.as_ref().ok().and_then(|group| hints.leader(*group)) {
                data.current_leader = LeaderIdAndEpoch { leader_id, leader_epoch };
            }
        }
        let (topic, topic_id) = (&*wanted.key().topic, wanted.key().topic_id);
        match response.responses.last_mut().filter(|last| last.topic_id == topic_id && last.topic == topic) {
            Some(last) => last.partitions.push(data),
            None => response.responses.push(FetchableTopicResponse {
                topic: topic.into(),
                topic_id,
                partitions: vec![data],
            }),
        }
    }
    let endpoint = |Endpoint { node_id, host, port, rack }| NodeEndpoint { node_id, host, port, rack };
    response.node_endpoints = hints.iter().flat_map(LeaderHints::endpoints).map(endpoint).collect();
    response
}

fn partition_data(wanted: &Wanted, look: Look, read: Batches, isolation: Isolation, version: i16) -> PartitionData {
    let found = match look {
        Ok(found) => found,
        Err(Refusal { code, .. }) => {
            let error_code = retriable_if_unknown(code, version >= FIRST_WITH_STORAGE_ERROR);
            return PartitionData { error_code, high_watermark: -1, aborted_transactions: None, ..Default::default() };
        }
    };
    let aborted_transactions = (isolation == Isolation::ReadCommitted).then(|| {
        let headers = read.batches.iter().filter_map(|batch| BatchHeader::parse(batch).ok());
        let listed = || found.aborted.in_reading_order(wanted.position.offset..read.end_offset, headers);
        let aborted = if read.bytes == 0 { Vec::new() } else { listed() };
        aborted
            .iter()
            .map(|one| AbortedTransaction { producer_id: one.producer_id, first_offset: one.first_offset })
            .collect()
    });
    PartitionData {
        high_watermark: found.high_watermark,
        last_stable_offset: found.last_stable_offset,
        log_start_offset: found.start_offset,
        aborted_transactions,
        records: Records(read.batches),
        ..Default::default()
    }
}
