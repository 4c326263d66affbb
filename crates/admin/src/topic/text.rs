//! Topics, for people.

use std::fmt;

use super::{Partition, Producer, Setting, Source, Summary, Topic, Topics};
use crate::{
    table::{write_fields, write_section, write_table},
    words::{count, duration, list, now_ms},
};

const MAX_PRODUCER_ROWS: usize = 20;

impl fmt::Display for Topics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_table(f, ["TOPIC", "PARTITIONS", "REPLICAS", "DEDUP", "STATE"], self.topics.iter().map(summary_row))
    }
}

fn summary_row(topic: &Summary) -> [String; 5] {
    let state = match (topic.leaderless, topic.under_replicated) {
        (0, 0) => "ok".into(),
        (0, short) => format!("{short} under-replicated"),
        (leaderless, _) => format!("{leaderless} leaderless"),
    };
    let window = list(topic.dedup_window_ms.map(duration));
    [topic.name.clone(), topic.partitions.to_string(), topic.replicas.to_string(), window, state]
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let window = self.dedup_window_ms.map(|ms| ("Deduplication", format!("for {}", duration(ms))));
        let fields = [("Topic", self.name.clone()), ("Partitions", self.partitions.len().to_string())];
        write_fields(f, fields.into_iter().chain(window))?;
        let headings = ["PARTITION", "LEADER", "REPLICAS", "IN SYNC", "START", "STABLE", "END"];
        write_section(f, headings, self.partitions.iter().map(partition_row))?;
        self.write_producers(f)?;
        let chosen = self.settings.iter().filter(|setting| setting.source != Source::Default);
        write_section(f, ["SETTING", "VALUE", "SET ON"], chosen.map(setting_row))?;
        self.notes.fmt(f)
    }
}

impl Topic {
    fn write_producers(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = self.partitions.iter().flat_map(|of| of.producers.iter().map(|producer| (of.partition, producer)));
        let mut all = Vec::from_iter(all);
        all.sort_by_key(|(_, producer)| {
            std::cmp::Reverse((producer.transaction_start_offset.is_some(), producer.last_timestamp_ms))
        });
        let headings = ["PRODUCER", "PARTITION", "EPOCH", "SEQUENCE", "LAST WRITE", "OPEN FROM"];
        write_section(f, headings, all.iter().take(MAX_PRODUCER_ROWS).map(producer_row))?;
        match all.len().saturating_sub(MAX_PRODUCER_ROWS) {
            0 => Ok(()),
            more => writeln!(f, "and {}; --json lists them all", count(more, "more row")),
        }
    }
}

fn partition_row(of: &Partition) -> [String; 7] {
    let [start, stable, end] = [of.start_offset, of.stable_offset, of.end_offset].map(list);
    [of.partition.to_string(), list(of.leader), list(&of.replicas), list(&of.in_sync), start, stable, end]
}

fn producer_row((partition, producer): &(i32, &Producer)) -> [String; 6] {
    [
        producer.producer_id.to_string(),
        partition.to_string(),
        producer.epoch.to_string(),
        list(producer.last_sequence),
        list(producer.last_timestamp_ms.map(|time| format!("{} ago", duration(now_ms() - time)))),
        list(producer.transaction_start_offset),
    ]
}

fn setting_row(Setting { name, value, source }: &Setting) -> [String; 3] {
    [name.clone(), list(value), if *source == Source::Topic { "topic" } else { "broker" }.into()]
}
