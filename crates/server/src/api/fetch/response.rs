//! What a Fetch says of each partition.

use node::Isolation;
use rules::Refusal;
use store::Batches;
use wire::{Records, batch::BatchHeader, messages::fetch::*};

use super::{Look, Wanted};
use crate::api::{
    Call,
    nodes::{Endpoint, LeaderHints},
    partitions::retriable_if_unknown,
};

const FIRST_WITH_STORAGE_ERROR: i16 = 6;

pub fn partition_data(wanted: &Wanted, look: Look, read: Batches, isolation: Isolation, version: i16) -> PartitionData {
    let found = match look {
        Ok(found) => found,
        Err(Refusal { code, .. }) => {
            let error_code = retriable_if_unknown(code, version >= FIRST_WITH_STORAGE_ERROR);
            return PartitionData { error_code, high_watermark: -1, aborted_transactions: None, ..Default::default() };
        }
    };
    let aborted_transactions = (isolation == Isolation::ReadCommitted).then(|| {
        let headers = read.batches.iter().filter_map(|batch| BatchHeader::parse(batch).ok());
        let listed = || found.aborted.in_reading_order(wanted.offset..read.end_offset, headers);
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

pub fn add_leader_hints(call: &Call, wanted: &[Wanted], response: &mut FetchResponse) {
    let partitions = response.responses.iter_mut().flat_map(|topic| &mut topic.partitions).zip(wanted);
    let mut hints = None;
    for (data, wanted) in partitions.filter(|(data, _)| LeaderHints::go_with(data.error_code)) {
        let hints = hints.get_or_insert_with(|| LeaderHints::new(call.peer));
        if let Some((leader_id, leader_epoch)) = wanted.group.as_ref().ok().and_then(|group| hints.leader(*group)) {
            data.current_leader = LeaderIdAndEpoch { leader_id, leader_epoch };
        }
    }
    let endpoint = |Endpoint { node_id, host, port, rack }| NodeEndpoint { node_id, host, port, rack };
    response.node_endpoints = hints.iter().flat_map(LeaderHints::endpoints).map(endpoint).collect();
}
