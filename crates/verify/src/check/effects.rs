//! Does each input have one output, and each message id one record?

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Anomaly, Findings,
    facts::{Facts, Index, Record, Sighting},
};
use crate::history::LogId;

pub fn one_record_per_id(facts: &Facts, findings: &mut Findings) {
    for_each_repeat(
        facts,
        |record| record.message,
        |message, first, second| {
            findings.add(Anomaly::RepeatedId, facts.log_of(message).workload, || {
                format!("The message id first sent on line {} is stored as {first} and as {second}.", message.line)
            });
        },
    );
}

pub fn one_output_per_input(facts: &Facts, findings: &mut Findings) {
    for_each_repeat(
        facts,
        |record| record.input,
        |input, first, second| {
            findings.add(Anomaly::ProcessedTwice, facts.log_of(input).workload, || {
                format!("Input {} became both {first} and {second}.", facts.name(input))
            });
        },
    );
}

/// A record and where it was read, put into words only if it becomes evidence.
struct Stored<'a>(&'a Facts, &'a Record);

impl std::fmt::Display for Stored<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0.name(self.1))?;
        self.1.read.map_or(Ok(()), |read| write!(f, " at {read}"))
    }
}

/// Calls `report` for each record that was read although an earlier one of the same origin was.
fn for_each_repeat(
    facts: &Facts,
    origin: impl Fn(&Record) -> Option<Index>,
    mut report: impl FnMut(&Record, Stored, Stored),
) {
    let mut firsts = vec![None; facts.records.len()];
    for (index, record) in facts.indexed_records().filter(|(_, record)| record.read.is_some()) {
        let Some(origin) = origin(record) else { continue };
        let first = *firsts[origin.get()].get_or_insert(index);
        if first != index {
            report(facts.record(origin), Stored(facts, facts.record(first)), Stored(facts, record));
        }
    }
}

/// Inputs beyond the group's offset are only waiting, but they must have no output yet.
pub fn outputs_match_offsets(facts: &Facts, findings: &mut Findings) {
    let mut has_output = vec![false; facts.records.len()];
    let mut furthest: BTreeMap<LogId, (Sighting, &Record, &Record)> = BTreeMap::new();
    for output in facts.records.iter().filter(|record| record.in_final_read) {
        let Some(index) = output.input else { continue };
        has_output[index.get()] = true;
        let input = facts.record(index);
        if let Some(read) = input.read
            && furthest.get(&input.log).is_none_or(|(known, ..)| known.offset() < read.offset())
        {
            furthest.insert(input.log, (read, input, output));
        }
    }

    for (read, input, output) in furthest.values() {
        let log = facts.log_of(input);
        if let Some(group) = log.group_offset.filter(|group| group.offset() <= read.offset()) {
            findings.add(Anomaly::TornTransaction, log.workload, || {
                let (input, output) = (Stored(facts, input), Stored(facts, output));
                format!("Input {input} became {output}, but the group that consumed it is only at {group}.")
            });
        }
    }

    // An output may be in any log of its workload.
    let unread = facts.logs.values().filter(|log| !log.final_read_covers(None));
    let partly_read: BTreeSet<_> = unread.map(|log| log.workload).collect();
    for (input, _) in
        facts.records.iter().zip(has_output).filter(|(input, has_output)| input.in_final_read && !has_output)
    {
        let log = facts.log_of(input);
        let later_input = furthest.get(&input.log).map(|(read, ..)| *read);
        let is_beyond = |mark: &Sighting| input.read.is_some_and(|read| read.offset() < mark.offset());
        if let Some(mark) = log.group_offset.into_iter().chain(later_input).find(is_beyond)
            && !partly_read.contains(&log.workload)
        {
            findings.add(Anomaly::NeverProcessed, log.workload, || {
                format!("Input {} has no output, although its group has come to {mark}.", Stored(facts, input))
            });
        }
    }
}
