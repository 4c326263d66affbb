//! Records, and the batches that own their bytes.

use std::{collections::BTreeMap, ops::Range, time::Instant};

use rdkafka::{Message, message::BorrowedMessage};
use semel_client::headers;

/// An offset for each partition.
pub type Offsets = BTreeMap<i32, i64>;

const MAX_BATCH_RECORDS: usize = 50_000;
const MAX_BATCH_BYTES: usize = 8 << 20;

/// A committed record of the topic.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub partition: i32,
    pub offset: i64,
    /// Since 1970.
    pub timestamp_ms: Option<i64>,
    pub key: Option<&'a [u8]>,
    /// `None` is a tombstone.
    pub value: Option<&'a [u8]>,
    bytes: &'a [u8],
    headers: &'a [HeaderSpan],
}

impl<'a> Record<'a> {
    /// Names and values, in the producer's order.
    pub fn headers(&self) -> impl Iterator<Item = (&'a str, Option<&'a [u8]>)> + use<'a> {
        let bytes = self.bytes;
        self.headers.iter().map(move |(name, value)| {
            let name = str::from_utf8(&bytes[name.clone()]).expect("it was copied from a string");
            (name, value.clone().map(|value| &bytes[value]))
        })
    }

    /// The value of the last header with this name, as Kafka's clients choose.
    pub fn header(&self, name: &str) -> Option<&'a [u8]> {
        self.headers().filter(|(found, _)| *found == name).last()?.1
    }
}

type Span = Range<usize>;
type HeaderSpan = (Span, Option<Span>);

struct Entry {
    partition: i32,
    offset: i64,
    timestamp_ms: Option<i64>,
    key: Option<Span>,
    value: Option<Span>,
    headers: Span,
}

/// Every committed record from the offsets `from` up to the offsets `to`, each partition's in order.
#[derive(Default)]
pub struct Batch {
    pub from: Offsets,
    pub to: Offsets,
    /// With this batch, all that the topic held at that moment has been read.
    pub complete_as_of: Option<Instant>,
    bytes: Vec<u8>,
    entries: Vec<Entry>,
    headers: Vec<HeaderSpan>,
}

impl Batch {
    pub fn push(&mut self, message: &BorrowedMessage) {
        let first_header = self.headers.len();
        for (name, value) in headers(message) {
            let spans = (self.keep(name.as_bytes()), value.map(|value| self.keep(value)));
            self.headers.push(spans);
        }
        let entry = Entry {
            partition: message.partition(),
            offset: message.offset(),
            timestamp_ms: message.timestamp().to_millis(),
            key: message.key().map(|key| self.keep(key)),
            value: message.payload().map(|value| self.keep(value)),
            headers: first_header..self.headers.len(),
        };
        self.entries.push(entry);
    }

    fn keep(&mut self, bytes: &[u8]) -> Span {
        self.bytes.extend_from_slice(bytes);
        self.bytes.len() - bytes.len()..self.bytes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn is_full(&self) -> bool {
        let bytes = self.bytes.len() + size_of_val(self.headers.as_slice());
        self.entries.len() >= MAX_BATCH_RECORDS || bytes >= MAX_BATCH_BYTES
    }

    pub fn records(&self) -> Vec<Record<'_>> {
        let bytes = |span: &Option<Span>| span.clone().map(|span| &self.bytes[span]);
        let record = |entry: &Entry| Record {
            partition: entry.partition,
            offset: entry.offset,
            timestamp_ms: entry.timestamp_ms,
            key: bytes(&entry.key),
            value: bytes(&entry.value),
            bytes: &self.bytes,
            headers: &self.headers[entry.headers.clone()],
        };
        self.entries.iter().map(record).collect()
    }
}

/// How many offsets lie between `positions` and `ends`.
pub fn distance(positions: &Offsets, ends: &Offsets) -> u64 {
    let gaps = ends.iter().map(|(partition, end)| end - positions.get(partition).unwrap_or(&0));
    gaps.map(|gap| gap.max(0) as u64).sum()
}
