//! A partition with its segments in memory. Records are written `key=value`, and a tombstone `key=`.

use std::ops::ControlFlow;

use bytes::Bytes;
use semel_rules::{
    partition::{
        Append, Partition, PartitionFact, Role,
        compaction::{self, Fate, Need, Pass},
        retention::Segment,
    },
    settings::{Scope, Settings},
};
use wire::batch::{self, BatchBuilder, BatchHeader, HEADER_BYTES};

pub const DAY_MS: i64 = 86_400_000;

pub struct Log {
    pub partition: Partition,
    pub settings: Settings,
    pub now_ms: i64,
    segments: Vec<(Segment, Vec<Bytes>)>,
    is_rolled: bool,
}

pub fn settings(given: &[(&str, &str)]) -> Settings {
    let given = [("cleanup.policy", "compact")].iter().chain(given);
    Settings::default()
        .with(Scope::Topic, &given.map(|(name, value)| (name.to_string(), value.to_string())).collect())
        .unwrap()
}

pub fn header(batch: &[u8]) -> BatchHeader {
    BatchHeader::parse(batch).unwrap()
}

impl Log {
    pub fn new(given: &[(&str, &str)]) -> Self {
        Self {
            partition: Partition::default(),
            settings: settings(given),
            now_ms: DAY_MS,
            segments: Vec::new(),
            is_rolled: true,
        }
    }

    /// Compacts whenever a closed segment is dirty.
    pub fn eager() -> Self {
        Self::new(&[("min.cleanable.dirty.ratio", "0")])
    }

    pub fn write(&mut self, records: &str) -> &mut Self {
        self.write_with(BatchBuilder::new(), records, Role::Plain)
    }

    pub fn write_in_transaction(&mut self, producer_id: i64, records: &str) -> &mut Self {
        let builder = BatchBuilder::new().producer(producer_id, 0, 0).transactional(true);
        self.write_with(builder, records, Role::InTransaction(1))
    }

    pub fn write_with(&mut self, mut builder: BatchBuilder, records: &str, role: Role) -> &mut Self {
        for (key, value) in records.split(' ').map(|record| record.split_once('=').unwrap()) {
            builder.push(
                self.now_ms,
                Some(key.as_bytes()),
                Some(value.as_bytes()).filter(|value| !value.is_empty()),
                &[],
            );
        }
        self.write_batch(&builder.finish(), role)
    }

    pub fn write_batch(&mut self, batch: &[u8], role: Role) -> &mut Self {
        let header = BatchHeader { base_offset: self.partition.high_watermark(), ..header(batch) };
        let (at_ms, starts_segment) = (self.now_ms, std::mem::take(&mut self.is_rolled));
        self.partition.apply(&PartitionFact::Appended(Append { at_ms, starts_segment, role }), Some(&header));
        if starts_segment {
            let empty =
                Segment { end_offset: 0, bytes: 0, max_timestamp: -1, first_append_ms: at_ms, last_append_ms: 0 };
            self.segments.push((empty, Vec::new()));
        }
        let (segment, batches) = self.segments.last_mut().unwrap();
        (segment.end_offset, segment.last_append_ms) = (header.end_offset(), at_ms);
        segment.max_timestamp = segment.max_timestamp.max(header.max_timestamp);
        segment.bytes += batch.len() as u64;
        batches.push([&header.to_bytes(), &batch[HEADER_BYTES..]].concat().into());
        self
    }

    pub fn commit(&mut self, producer_id: i64) -> &mut Self {
        self.end(producer_id, true)
    }

    pub fn abort(&mut self, producer_id: i64) -> &mut Self {
        self.end(producer_id, false)
    }

    pub fn end(&mut self, producer_id: i64, commit: bool) -> &mut Self {
        let marker = batch::marker(producer_id, 0, commit, 0, self.now_ms);
        self.write_batch(&[&marker.header.to_bytes(), &marker.body[..]].concat(), Role::Marker { serial: 1, commit })
    }

    /// Closes the newest segment.
    pub fn roll(&mut self) -> &mut Self {
        self.is_rolled = true;
        self
    }

    pub fn wait(&mut self, milliseconds: i64) -> &mut Self {
        self.now_ms += milliseconds;
        self
    }

    pub fn need(&self) -> Option<Need> {
        let closed = &self.segments[..self.segments.len() - usize::from(!self.is_rolled)];
        compaction::need(&self.partition, closed.iter().map(|(segment, _)| *segment), &self.settings, self.now_ms)
    }

    /// Runs a pass if one is due.
    pub fn compact(&mut self) -> &mut Self {
        self.compact_segments(usize::MAX)
    }

    /// A pass that is given up after `count` segments.
    pub fn compact_segments(&mut self, count: usize) -> &mut Self {
        let Some(need) = self.need() else { return self };
        let mut pass = Pass::new(&self.partition, need, &self.settings);
        let _ = self.batches().try_for_each(|batch| pass.note(&header(batch), batch).unwrap());
        for (segment, batches) in self.segments.iter_mut().take(count) {
            batches.retain_mut(|batch| match pass.judge(&header(batch), batch, self.now_ms).unwrap() {
                Fate::Keep => true,
                Fate::Remove => false,
                Fate::Rewrite { survivors, new_horizon_ms } => {
                    let mut survivors = survivors.into_iter();
                    *batch = batch::retain_records(batch, new_horizon_ms, |_| survivors.next().unwrap()).unwrap();
                    true
                }
            });
            segment.bytes = batches.iter().map(|batch| batch.len() as u64).sum();
            self.partition.compacted(pass.milestone(segment.end_offset));
            if segment.end_offset >= pass.dirty().end {
                break;
            }
        }
        self
    }

    pub fn batches(&self) -> impl Iterator<Item = &Bytes> {
        self.segments.iter().flat_map(|(_, batches)| batches)
    }

    /// Every record after its offset. A `*` says that its batch has a horizon.
    pub fn show(&self) -> String {
        let mut shown = Vec::new();
        for batch in self.batches() {
            let header = header(batch);
            let text = |bytes: Option<&[u8]>| String::from_utf8_lossy(bytes.unwrap_or_default()).into_owned();
            batch::for_each_record(batch, |record| {
                let content = match record.key {
                    Some([.., 0]) if header.is_control() => "abort".into(),
                    _ if header.is_control() => "commit".into(),
                    _ => format!("{}={}", text(record.key), text(record.value)),
                };
                shown.push(format!("{}:{content}{}", record.offset, header.delete_horizon().map_or("", |_| "*")));
                ControlFlow::Continue(())
            })
            .unwrap();
        }
        shown.join(" ")
    }

    /// The first offsets of the aborted transactions that a reader is told of.
    pub fn aborted(&self) -> Vec<i64> {
        self.partition.aborted().overlapping(0..i64::MAX).iter().map(|aborted| aborted.first_offset).collect()
    }
}
