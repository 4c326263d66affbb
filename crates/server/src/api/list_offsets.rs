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
use crate::engine::{Engine, Pending};

const LATEST: i64 = -1;
const EARLIEST: i64 = -2;
const MAX_TIMESTAMP: i64 = -3;
const EARLIEST_LOCAL: i64 = -4;
const LATEST_TIERED: i64 = -5;
const EARLIEST_PENDING_UPLOAD: i64 = -6;

type Looking = Pending<Result<Seen, Refusal>>;

/// What a partition says at the first look, which is all that most requests need.
enum Seen {
    SegmentStarts(Vec<i64>),
    Ends { earliest: Located, latest: Located },
}

impl Serve for ListOffsetsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<ListOffsetsResponse, Close> {
        let (view, isolation) = (call.engine().view(), isolation(self.isolation_level));
        let all = || self.topics.iter().flat_map(|topic| topic.partitions.iter().map(|asked| (&topic.name, asked)));
        let repeated = repeated(all().map(|(name, asked)| (name, asked.partition_index)));
        let groups = Vec::from_iter(self.topics.iter().flat_map(|ListOffsetsTopic { name, partitions }| {
            let topic = call.peer.authorize_topic(Operation::Describe, &view, name, None);
            partitions.iter().map(move |asked| find_partition(&topic, asked.partition_index))
        }));
        let groups = confirmed(call.engine(), groups).await;
        // All are asked before any is awaited, or each would wait for a round of its worker.
        let mut looks = Vec::with_capacity(groups.len());
        for ((name, asked), group) in all().zip(groups) {
            looks.push(match repeated.contains(&(name, asked.partition_index)) {
                true => Err(Refusal::new(ErrorCode::INVALID_REQUEST, "the request names this partition twice")),
                false => group.map(|group| (group, look(call, group, asked.clone(), isolation))),
            });
        }
        let (mut looks, mut topics) = (looks.into_iter(), Vec::new());
        for ListOffsetsTopic { name, partitions: asked } in &self.topics {
            let mut partitions = Vec::new();
            for (asked, looking) in asked.iter().zip(&mut looks) {
                let found = answer(call, looking, asked.timestamp, isolation).await.unwrap_or_else(|refusal| {
                    ListOffsetsPartitionResponse { error_code: refusal.code, ..Default::default() }
                });
                partitions.push(ListOffsetsPartitionResponse { partition_index: asked.partition_index, ..found });
            }
            topics.push(ListOffsetsTopicResponse { name: name.clone(), partitions });
        }
        Ok(ListOffsetsResponse { topics, ..Default::default() })
    }
}

fn look(call: &Call, group: GroupId, asked: ListOffsetsPartition, isolation: Isolation) -> Looking {
    let version = call.version();
    call.engine().inspect(group, move |partition| {
        if version == 0 {
            return Ok(Seen::SegmentStarts(segment_starts(&partition, &asked)));
        }
        partition.check_leader_epoch(asked.current_leader_epoch)?;
        let at = |offset, leader_epoch| Located { offset, timestamp: NO_TIMESTAMP, leader_epoch };
        let (start, current_epoch) = (partition.committed.start_offset(), partition.leader_epoch);
        let start_epoch = partition.committed.epochs().epoch_at(start).unwrap_or(current_epoch);
        let latest = at(partition.readable_end(isolation), current_epoch);
        Ok(Seen::Ends { earliest: at(start, start_epoch), latest })
    })
}

async fn answer(
    call: &Call<'_>,
    looking: Result<(GroupId, Looking), Refusal>,
    timestamp: i64,
    isolation: Isolation,
) -> Result<ListOffsetsPartitionResponse, Refusal> {
    let (engine, (group, pending)) = (call.engine(), looking?);
    let (earliest, latest) = match outcome(Ok(pending)).await? {
        Seen::Ends { earliest, latest } => (earliest, latest),
        Seen::SegmentStarts(old_style_offsets) => {
            return Ok(ListOffsetsPartitionResponse { old_style_offsets, ..Default::default() });
        }
    };
    let found = match (timestamp, call.version()) {
        (0.., _) => if_readable(engine, group, first_at_or_after(engine, group, timestamp).await?, isolation).await?,
        (LATEST, _) => Some(latest),
        (EARLIEST, _) | (EARLIEST_LOCAL, 8..) => Some(earliest),
        (MAX_TIMESTAMP, 7..) => if_readable(engine, group, with_max_timestamp(engine, group).await?, isolation).await?,
        (LATEST_TIERED, 9..) | (EARLIEST_PENDING_UPLOAD, 11..) => None,
        _ => return Err(Refusal::new(ErrorCode::UNSUPPORTED_VERSION, "this version has no such negative timestamp")),
    };
    Ok(found.map_or_else(Default::default, |Located { offset, timestamp, leader_epoch }| {
        ListOffsetsPartitionResponse { offset, timestamp, leader_epoch, ..Default::default() }
    }))
}

/// Looks at the end anew, since a search can find a record that was written after the first look.
async fn if_readable(
    engine: &Engine,
    group: GroupId,
    found: Option<Located>,
    isolation: Isolation,
) -> Result<Option<Located>, Refusal> {
    let Some(found) = found else { return Ok(None) };
    let end = outcome(Ok(engine.inspect(group, move |partition| Ok(partition.readable_end(isolation))))).await?;
    Ok((found.offset < end).then_some(found))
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
