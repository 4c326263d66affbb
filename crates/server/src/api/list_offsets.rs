//! ListOffsets.

use node::{Isolation, PartitionState};
use rules::Refusal;
use store::GroupId;
use wire::{ErrorCode, batch::NO_TIMESTAMP, messages::list_offsets::*};

use super::{
    Call, Close, Serve,
    access::Operation,
    partitions::{confirmed, find_partition, isolation, outcome},
    repeated,
    time_search::{Located, first_at_or_after, with_max_timestamp},
};

const LATEST: i64 = -1;
const EARLIEST: i64 = -2;
const MAX_TIMESTAMP: i64 = -3;
const EARLIEST_LOCAL: i64 = -4;
const LATEST_TIERED: i64 = -5;
const EARLIEST_PENDING_UPLOAD: i64 = -6;

impl Serve for ListOffsetsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<ListOffsetsResponse, Close> {
        let (view, isolation) = (call.engine().view(), isolation(self.isolation_level));
        let named = self
            .topics
            .iter()
            .flat_map(|topic| topic.partitions.iter().map(|asked| (&topic.name, asked.partition_index)));
        let repeated = repeated(named);
        let groups = Vec::from_iter(self.topics.iter().flat_map(|ListOffsetsTopic { name, partitions }| {
            let topic = call.peer.authorize_topic(Operation::Describe, &view, name, None);
            partitions.iter().map(move |asked| find_partition(&topic, asked.partition_index))
        }));
        let mut groups = confirmed(call.engine(), groups).await.into_iter();
        let mut topics = Vec::new();
        for ListOffsetsTopic { name, partitions: asked } in &self.topics {
            let mut partitions = Vec::new();
            for (asked, group) in asked.iter().zip(&mut groups) {
                let partition_index = asked.partition_index;
                let found = match group {
                    _ if repeated.contains(&(name, partition_index)) => Err(ErrorCode::INVALID_REQUEST),
                    Ok(group) => answer(call, group, asked.clone(), isolation).await.map_err(|refusal| refusal.code),
                    Err(refusal) => Err(refusal.code),
                };
                let found = found
                    .unwrap_or_else(|error_code| ListOffsetsPartitionResponse { error_code, ..Default::default() });
                partitions.push(ListOffsetsPartitionResponse { partition_index, ..found });
            }
            topics.push(ListOffsetsTopicResponse { name: name.clone(), partitions });
        }
        Ok(ListOffsetsResponse { topics, ..Default::default() })
    }
}

async fn answer(
    call: &Call<'_>,
    group: GroupId,
    asked: ListOffsetsPartition,
    isolation: Isolation,
) -> Result<ListOffsetsPartitionResponse, Refusal> {
    let engine = call.engine();
    if call.version() == 0 {
        let old_style_offsets =
            outcome(Ok(engine.inspect(group, move |partition| Ok(segment_starts(&partition, &asked))))).await?;
        return Ok(ListOffsetsPartitionResponse { old_style_offsets, ..Default::default() });
    }
    let ends = engine.inspect(group, move |partition| {
        partition.check_leader_epoch(asked.current_leader_epoch)?;
        let at = |offset, leader_epoch| Located { offset, timestamp: NO_TIMESTAMP, leader_epoch };
        let (start, current_epoch) = (partition.committed.start_offset(), partition.leader_epoch);
        let start_epoch = partition.committed.epochs().epoch_at(start).unwrap_or(current_epoch);
        Ok((at(start, start_epoch), at(partition.readable_end(isolation), current_epoch)))
    });
    let (earliest, latest) = outcome(Ok(ends)).await?;
    let is_readable = |found: &Located| found.offset < latest.offset;
    let found = match (asked.timestamp, call.version()) {
        (0.., _) => first_at_or_after(engine, group, asked.timestamp).await?.filter(is_readable),
        (LATEST, _) => Some(latest),
        (EARLIEST, _) | (EARLIEST_LOCAL, 8..) => Some(earliest),
        (MAX_TIMESTAMP, 7..) => with_max_timestamp(engine, group).await?.filter(is_readable),
        (LATEST_TIERED, 9..) | (EARLIEST_PENDING_UPLOAD, 11..) => None,
        _ => return Err(Refusal::new(ErrorCode::UNSUPPORTED_VERSION, "this version has no such negative timestamp")),
    };
    Ok(found.map_or_else(Default::default, |Located { offset, timestamp, leader_epoch }| {
        ListOffsetsPartitionResponse { offset, timestamp, leader_epoch, ..Default::default() }
    }))
}

/// Version 0 knows only where segments start and when they were last written. The latest comes first.
fn segment_starts(partition: &PartitionState, asked: &ListOffsetsPartition) -> Vec<i64> {
    let (start, end) = (partition.committed.start_offset(), partition.committed.high_watermark());
    let written_by = |time_ms| {
        let segments = partition.log.segments().rev().filter(move |segment| segment.last_append_ms <= time_ms);
        segments.map(|segment| segment.base_offset.max(start))
    };
    let offsets: Vec<_> = match asked.timestamp {
        EARLIEST => vec![start],
        LATEST => [end].into_iter().chain(written_by(i64::MAX)).collect(),
        time_ms => written_by(time_ms).collect(),
    };
    offsets.into_iter().take(asked.max_num_offsets.max(0) as usize).collect()
}
