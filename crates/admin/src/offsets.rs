//! Where partitions start and end.

use std::collections::BTreeMap;

use wire::messages::list_offsets::*;

use crate::{Answers, Client, Error, TopicPartition, layout::by_topic};

const CONSUMER: i32 = -1;
const TIMEOUT_MS: i32 = 5000;

#[derive(Debug, Clone, Copy)]
pub enum Point {
    Start,
    /// Where read_committed consumers stop.
    Stable,
    End,
    /// The first readable record from this time on. The answer is negative if there is none.
    Time {
        unix_ms: i64,
    },
}

/// Where a user wants reading to go on.
#[derive(Debug, Clone, Copy)]
pub enum Target {
    Start,
    /// The stable end: past it, an open transaction's records would be skipped in part.
    End,
    Offset(i64),
    Time {
        unix_ms: i64,
    },
}

#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    pub start: i64,
    pub stable: i64,
    pub end: i64,
}

pub fn find(client: &mut Client, partitions: &[TopicPartition], point: Point) -> Result<Answers<i64>, Error> {
    let (timestamp, isolation_level) = match point {
        Point::Start => (-2, 0),
        Point::Stable => (-1, 1),
        Point::End => (-1, 0),
        Point::Time { unix_ms } => (unix_ms, 1),
    };
    client.ask_leaders(partitions, |client, leader, share| {
        let topics = by_topic(
            share,
            |at| ListOffsetsPartition { partition_index: at.partition, timestamp, ..Default::default() },
            |name, partitions| ListOffsetsTopic { name, partitions },
        );
        let request = ListOffsetsRequest { replica_id: CONSUMER, isolation_level, topics, timeout_ms: TIMEOUT_MS };
        let replies = client.call_node(leader, &request)?.topics.into_iter().flat_map(|topic| {
            let reply = move |found: ListOffsetsPartitionResponse| {
                (TopicPartition::new(&topic.name, found.partition_index), found.error_code, found.offset)
            };
            topic.partitions.into_iter().map(reply)
        });
        Ok(replies.collect())
    })
}

pub fn bounds(client: &mut Client, partitions: &[TopicPartition]) -> Result<Answers<Bounds>, Error> {
    // In this order, so that none is past the next although all move.
    let starts = find(client, partitions, Point::Start)?;
    let stables = find(client, partitions, Point::Stable)?.into_values();
    let ends = find(client, partitions, Point::End)?.into_values();
    let join = |start: Result<i64, Error>, stable: Result<i64, Error>, end: Result<i64, Error>| {
        Ok(Bounds { start: start?, stable: stable?, end: end? })
    };
    Ok(starts
        .into_iter()
        .zip(stables.zip(ends))
        .map(|((at, start), (stable, end))| (at, join(start, stable, end)))
        .collect())
}

pub fn resolve(
    client: &mut Client,
    partitions: &[TopicPartition],
    target: Target,
) -> Result<BTreeMap<TopicPartition, i64>, Error> {
    // First, or a record that came between the two questions would be skipped.
    let all_bounds = bounds(client, partitions)?;
    let mut by_time = match target {
        Target::Time { unix_ms } => find(client, partitions, Point::Time { unix_ms })?,
        _ => Answers::new(),
    };
    let resolved = all_bounds.into_iter().map(|(at, bounds)| {
        let Bounds { start, stable, end } = bounds?;
        let offset = match target {
            Target::Start => start,
            Target::End => stable,
            Target::Offset(offset) if (start..=end).contains(&offset) => offset,
            Target::Offset(offset) => {
                let cure = "Choose one of those, or other partitions with --partition";
                return Err(Error::Impossible(format!("{at} has offsets {start} to {end}, and not {offset}. {cure}")));
            }
            Target::Time { .. } => by_time.remove(&at).transpose()?.filter(|offset| *offset >= 0).unwrap_or(stable),
        };
        Ok((at, offset))
    });
    resolved.collect()
}
