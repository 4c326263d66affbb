//! What the checks need to remember of a history. It grows with the records sent, not with how often they are read.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    num::NonZeroU32,
};

use crate::{
    Workload,
    history::{ClientId, LogId, Offset, TxnId, Value},
};

pub type Line = u32;

/// A position in a list, small enough to be optional in four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Index(NonZeroU32);

impl Index {
    /// No list is longer than the history, whose lines are counted in 32 bits.
    pub fn new(position: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(position as u32))
    }

    pub fn get(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// An offset at which a client met a record, and the line that says so.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
pub struct Sighting {
    offset: Offset,
    line: Index,
}

impl Sighting {
    pub fn new(offset: Offset, line: Line) -> Self {
        Self { offset, line: Index::new(line as usize) }
    }

    pub fn offset(self) -> Offset {
        self.offset
    }

    pub fn line(self) -> Line {
        self.line.get() as Line
    }
}

impl fmt::Display for Sighting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "offset {} (line {})", self.offset(), self.line())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Unknown,
    Acknowledged,
    Refused,
}

pub struct Record {
    pub value: Value,
    pub sent_micros: u64,
    pub line: Line,
    pub client: ClientId,
    pub log: LogId,
    pub txn: Option<Index>,
    /// The first record that had the same message id in this log, which may be this one.
    pub message: Option<Index>,
    pub input: Option<Index>,
    pub outcome: Outcome,
    pub acknowledged: Option<Sighting>,
    /// The first time. Reads at other offsets are in `Facts::copies`.
    pub read: Option<Sighting>,
    pub in_final_read: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// Its commit was never asked for, or its abort was confirmed.
    Aborted,
    InDoubt,
    Committed,
}

pub struct Txn {
    pub id: TxnId,
    pub workload: Option<Workload>,
    pub fate: Fate,
    /// The line that its fate rests on.
    pub line: Line,
    pub commit_asked: Option<Line>,
    /// The transaction that its producer began before it.
    pub previous: Option<Index>,
}

pub enum Ending {
    Reached,
    Stalled { stable: Offset, high: Offset, line: Line },
}

pub struct Log {
    pub name: String,
    pub workload: Workload,
    pub highest_read: Option<Offset>,
    pub highest_final_read: Option<Offset>,
    /// None if the final read did not finish, and then a record's absence proves nothing.
    pub ending: Option<Ending>,
    pub group_offset: Option<Sighting>,
}

impl Log {
    /// Whether the final read would have met a record at this offset, or anywhere if the offset is not known.
    pub fn final_read_covers(&self, offset: Option<Offset>) -> bool {
        matches!(self.ending, Some(Ending::Reached)) || (offset.is_some() && offset <= self.highest_final_read)
    }
}

/// A consumer expected `from` and was given `to`. Markers, aborted records and dropped duplicates leave such gaps too.
pub struct Gap {
    pub client: ClientId,
    pub log: LogId,
    pub from: Sighting,
    pub to: Sighting,
}

/// One transaction read a record of another.
pub struct Flow {
    pub writer: Index,
    pub reader: Index,
    pub record: Index,
    pub line: Line,
}

#[derive(Default)]
pub struct Facts {
    pub logs: BTreeMap<LogId, Log>,
    /// In the order of their sends.
    pub records: Vec<Record>,
    pub txns: Vec<Txn>,
    pub copies: BTreeMap<(Index, Offset), Line>,
    pub gaps: Vec<Gap>,
    pub flows: Vec<Flow>,
    /// What they write only marks the end, and is no work of the workload's.
    pub final_readers: BTreeSet<ClientId>,
}

impl Facts {
    pub fn record(&self, index: Index) -> &Record {
        &self.records[index.get()]
    }

    pub fn indexed_records(&self) -> impl Iterator<Item = (Index, &Record)> {
        self.records.iter().enumerate().map(|(position, record)| (Index::new(position), record))
    }

    pub fn log_of(&self, record: &Record) -> &Log {
        &self.logs[&record.log]
    }

    pub fn txn_of(&self, record: &Record) -> Option<&Txn> {
        record.txn.map(|txn| &self.txns[txn.get()])
    }

    /// Where it was read besides the first place.
    pub fn copies_of(&self, record: Index) -> impl Iterator<Item = Sighting> {
        let copies = self.copies.range((record, Offset::MIN)..=(record, Offset::MAX));
        copies.map(|(&(_, offset), &line)| Sighting::new(offset, line))
    }

    /// Whether no reader may ever be given it.
    pub fn is_void(&self, record: &Record) -> bool {
        record.outcome == Outcome::Refused || self.txn_of(record).is_some_and(|txn| txn.fate == Fate::Aborted)
    }

    /// "record 7 of orders/0"
    pub fn name(&self, record: &Record) -> String {
        format!("record {} of {}", record.value, self.log_of(record).name)
    }
}
