//! Lists topics, and describes one.

use super::{Partition, Summary, Topic, Topics, dedup_window_ms, producers, settings, settings::dedup_windows_ms};
use crate::{Client, Error, Layout, Notes, Placement, TopicPartition, offsets};

pub fn list(client: &mut Client) -> Result<Topics, Error> {
    let layouts = client.layouts()?;
    let windows_ms = dedup_windows_ms(client, layouts.iter().map(|layout| layout.name.as_str()))?;
    let summary = |Layout { name, internal, partitions, .. }| Summary {
        dedup_window_ms: windows_ms.get(&name).copied(),
        name,
        internal,
        partitions: partitions.len(),
        replicas: partitions.iter().map(|placement| placement.replicas.len()).min().unwrap_or(0),
        under_replicated: partitions.iter().filter(|placement| placement.is_under_replicated()).count(),
        leaderless: partitions.iter().filter(|placement| placement.leader.is_none()).count(),
    };
    Ok(Topics { topics: layouts.into_iter().map(summary).collect() })
}

pub fn describe(client: &mut Client, name: &str) -> Result<Topic, Error> {
    let mut topic = outline(client, name)?;
    let addresses = Vec::from_iter(topic.partitions.iter().map(|of| TopicPartition::new(name, of.partition)));
    for (partition, found) in topic.partitions.iter_mut().zip(producers(client, &addresses)?.into_values()) {
        // Without offsets it has no leader that answers, which is noted already.
        if partition.end_offset.is_some() {
            partition.producers = topic.notes.keep("the producers", found).unwrap_or_default();
        }
    }
    Ok(topic)
}

/// Without its producers, of which there may be millions.
pub fn outline(client: &mut Client, name: &str) -> Result<Topic, Error> {
    let layout = client.layout(name)?;
    let mut notes = Notes::default();
    let settings = notes.keep("the settings", settings(client, name)).unwrap_or_default();
    let all_bounds = offsets::bounds(client, &layout.addresses())?.into_values();
    let partitions = layout.partitions.into_iter().zip(all_bounds);
    let partitions = partitions.map(|(Placement { at, leader, replicas, in_sync }, bounds)| {
        let bounds = notes.keep("the offsets", bounds);
        Partition {
            partition: at.partition,
            leader,
            replicas,
            in_sync,
            start_offset: bounds.map(|bounds| bounds.start),
            stable_offset: bounds.map(|bounds| bounds.stable),
            end_offset: bounds.map(|bounds| bounds.end),
            producers: Vec::new(),
        }
    });
    let (partitions, dedup_window_ms) = (partitions.collect(), dedup_window_ms(&settings));
    Ok(Topic { name: layout.name, internal: layout.internal, dedup_window_ms, partitions, settings, notes })
}
