//! Turns events into facts, refuses those that make no sense, and finds the anomalies that a single read shows.

use std::collections::{HashMap, HashSet};

use super::{
    Anomaly, Findings,
    facts::{Ending, Facts, Fate, Flow, Gap, Index, Line, Log, Outcome, Record, Sighting, Txn},
    summary::Summary,
};
use crate::{
    history::{ClientId, Event, LogId, Offset, Read, Send, TxnId, Value},
    printable,
};

#[derive(Default)]
pub struct Intake {
    facts: Facts,
    findings: Findings,
    summary: Summary,
    records: HashMap<Value, Index>,
    txns: HashMap<TxnId, Index>,
    messages: HashMap<(LogId, u64), Index>,
    latest_txns: HashMap<ClientId, Index>,
    /// The lowest offset that each consumer may be given next.
    positions: HashMap<(ClientId, LogId), Sighting>,
    phantoms: HashSet<(LogId, Offset)>,
}

impl Intake {
    pub fn accept(&mut self, line: Line, micros: u64, event: Event) -> Result<(), String> {
        self.summary.accept(micros, &event)?;
        match event {
            Event::Log { log, workload, topic, partition } => {
                let name = format!("{}/{partition}", printable(&topic));
                let (highest_read, highest_final_read, ending, group_offset) = Default::default();
                let new = Log { name, workload, highest_read, highest_final_read, ending, group_offset };
                if self.facts.logs.insert(log, new).is_some() {
                    return Err(format!("log {log} is declared twice"));
                }
            }
            Event::Send(send) => self.send(line, micros, send)?,
            Event::Ack { value, offset } => {
                let sighting = offset.map(|offset| sighting(offset, line)).transpose()?;
                let record = self.settle(value, Outcome::Acknowledged)?;
                record.acknowledged = sighting;
                let Record { log, sent_micros, client, .. } = *record;
                if !self.facts.final_readers.contains(&client) {
                    self.summary.timeline.add(self.facts.logs[&log].workload, sent_micros, micros);
                }
            }
            Event::Refused { value, .. } => _ = self.settle(value, Outcome::Refused)?,
            Event::Unknown { value, .. } => _ = self.settle(value, Outcome::Unknown)?,
            Event::Begin { client, txn: id } => {
                let index = Index::new(self.facts.txns.len());
                if self.txns.insert(id, index).is_some() {
                    return Err(format!("transaction {id} begins twice"));
                }
                let previous = self.latest_txns.insert(client, index);
                self.facts.txns.push(Txn {
                    id,
                    workload: None,
                    fate: Fate::Aborted,
                    line,
                    commit_asked: None,
                    previous,
                });
            }
            Event::Commit { txn } => self.decide(line, txn, Fate::InDoubt)?,
            Event::Committed { txn } => self.decide(line, txn, Fate::Committed)?,
            Event::Aborted { txn } => self.decide(line, txn, Fate::Aborted)?,
            Event::Read(read) => self.read(line, read)?,
            Event::Seek { client, log, offset } => {
                self.log(log)?;
                match offset {
                    Some(offset) => self.positions.insert((client, log), sighting(offset, line)?),
                    None => self.positions.remove(&(client, log)),
                };
            }
            Event::FinalReader { client } => _ = self.facts.final_readers.insert(client),
            Event::End { log } => self.log(log)?.ending = Some(Ending::Reached),
            Event::Stalled { log, stable, high } => {
                self.log(log)?.ending = Some(Ending::Stalled { stable, high, line })
            }
            Event::GroupOffset { log, offset } => self.log(log)?.group_offset = Some(sighting(offset, line)?),
            Event::Start { .. }
            | Event::Fault { .. }
            | Event::Remark { .. }
            | Event::Note { .. }
            | Event::Trouble { .. } => {}
        }
        Ok(())
    }

    /// Frees what only the intake needs.
    pub fn finish(self) -> (Facts, Findings, Summary) {
        (self.facts, self.findings, self.summary)
    }

    fn send(&mut self, line: Line, sent_micros: u64, send: Send) -> Result<(), String> {
        let Send { client, log, value, .. } = send;
        let workload = self.log(log)?.workload;
        let input = send.input.and_then(|input| self.records.get(&input).copied());
        let index = Index::new(self.facts.records.len());
        if self.records.insert(value, index).is_some() {
            return Err(format!("record {value} is sent twice"));
        }
        let txn = send.txn.map(|txn| self.txn(txn)).transpose()?;
        if let Some(txn) = txn {
            self.facts.txns[txn.get()].workload = Some(workload);
        }
        let message = send.id.map(|id| *self.messages.entry((log, id)).or_insert(index));
        self.facts.records.push(Record {
            value,
            sent_micros,
            line,
            client,
            log,
            txn,
            message,
            input,
            outcome: Outcome::Unknown,
            acknowledged: None,
            read: None,
            in_final_read: false,
        });
        Ok(())
    }

    fn settle(&mut self, value: Value, outcome: Outcome) -> Result<&mut Record, String> {
        let index = self.records.get(&value).ok_or_else(|| format!("record {value} has not been sent"))?;
        let record = &mut self.facts.records[index.get()];
        if record.outcome != Outcome::Unknown {
            return Err(format!("record {value} has an outcome already"));
        }
        record.outcome = outcome;
        Ok(record)
    }

    fn decide(&mut self, line: Line, id: TxnId, fate: Fate) -> Result<(), String> {
        let index = self.txn(id)?;
        let txn = &mut self.facts.txns[index.get()];
        match (fate, txn.fate, txn.commit_asked) {
            (Fate::InDoubt, _, None) => txn.commit_asked = Some(line),
            (Fate::Committed, _, None) => return Err(format!("transaction {id} has no \"commit\" line yet")),
            (Fate::Aborted, _, None) | (Fate::Aborted | Fate::Committed, Fate::InDoubt, _) => {}
            _ => return Err(format!("transaction {id} has ended already")),
        }
        (txn.fate, txn.line) = (fate, line);
        Ok(())
    }

    fn read(&mut self, line: Line, read: Read) -> Result<(), String> {
        let seen = sighting(read.offset, line)?;
        let reader = read.txn.map(|txn| self.txn(txn)).transpose()?;
        let is_final = self.facts.final_readers.contains(&read.client);
        let log = self.log(read.log)?;
        log.highest_read = log.highest_read.max(Some(read.offset));
        if is_final {
            log.highest_final_read = log.highest_final_read.max(Some(read.offset));
        }
        self.advance(read.client, read.log, seen);

        let known = read.value.and_then(|value| self.records.get(&value).copied());
        let Some(index) = known.filter(|&index| self.facts.record(index).log == read.log) else {
            self.phantom(read, seen);
            return Ok(());
        };
        let record = &mut self.facts.records[index.get()];
        record.in_final_read |= is_final;
        if record.read.get_or_insert(seen).offset() != read.offset {
            self.facts.copies.entry((index, read.offset)).or_insert(line);
        }
        if let (Some(writer), Some(reader)) = (record.txn, reader)
            && writer != reader
            && self.facts.flows.last().is_none_or(|last| (last.writer, last.reader) != (writer, reader))
        {
            self.facts.flows.push(Flow { writer, reader, record: index, line });
        }
        Ok(())
    }

    fn advance(&mut self, client: ClientId, log: LogId, seen: Sighting) {
        let next = Sighting::new(seen.offset() + 1, seen.line());
        let Some(from) = self.positions.insert((client, log), next) else { return };
        if seen.offset() > from.offset() {
            self.facts.gaps.push(Gap { client, log, from, to: seen });
        } else if seen.offset() < from.offset() {
            let Log { name, workload, .. } = &self.facts.logs[&log];
            self.findings.add(Anomaly::BackwardPoll, *workload, || {
                format!("Consumer {client} had come to {from} of {name}, and was then given {seen}.")
            });
        }
    }

    fn phantom(&mut self, read: Read, seen: Sighting) {
        if self.phantoms.insert((read.log, read.offset)) {
            let Log { name, workload, .. } = &self.facts.logs[&read.log];
            self.findings.add(Anomaly::Phantom, *workload, || match read.value {
                Some(value) => format!("Record {value} was read at {seen} of {name}, but nobody had sent it there."),
                None => format!("The bytes at {seen} of {name} are not what any producer sent."),
            });
        }
    }

    fn log(&mut self, log: LogId) -> Result<&mut Log, String> {
        self.facts.logs.get_mut(&log).ok_or_else(|| format!("log {log} has not been declared"))
    }

    fn txn(&self, txn: TxnId) -> Result<Index, String> {
        self.txns.get(&txn).copied().ok_or_else(|| format!("transaction {txn} has not begun"))
    }
}

fn sighting(offset: Offset, line: Line) -> Result<Sighting, String> {
    if (0..Offset::MAX).contains(&offset) {
        Ok(Sighting::new(offset, line))
    } else {
        Err(format!("{offset} is not an offset"))
    }
}
