//! How much a run did, and whether that is enough to rest a pass on.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    Findings,
    facts::{Facts, Fate, Outcome},
    timeline::Timeline,
};
use crate::{
    FaultKind, Workload,
    history::{self, Event},
    printable,
};

const FEWEST_RECORDS: u64 = 100;
/// Of each thing that only some workloads do.
const FEWEST_OTHERS: u64 = 5;
/// Far longer than any fault, and the recovery from it.
const LONGEST_IDLE_SECONDS: u64 = 120;

#[derive(Debug, Default, Serialize)]
pub struct Tally {
    pub sent: u64,
    pub acknowledged: u64,
    /// Sends whose outcome the producer never learned.
    pub unknown: u64,
    /// Records in the final read.
    pub stored: u64,
    pub committed: u64,
    pub aborted: u64,
    pub in_doubt: u64,
    /// Outputs in the final read.
    pub processed: u64,
    /// Acknowledged sends of a message id that had been sent before.
    pub resent: u64,
    #[serde(skip)]
    last_send_acknowledged_micros: u64,
    #[serde(skip)]
    last_output_micros: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub what: String,
    pub from_seconds: f64,
    pub until_seconds: f64,
    pub landed: u64,
}

#[derive(Default)]
pub struct Summary {
    pub events: u64,
    pub target: String,
    pub seconds: u64,
    pub workloads: BTreeMap<Workload, Tally>,
    /// Every kind that was chosen, and how often it landed.
    pub landed: BTreeMap<FaultKind, u64>,
    pub faults: Vec<Fault>,
    pub notes: Vec<String>,
    /// Why the run cannot pass, even without an anomaly.
    pub doubts: Vec<String>,
    pub timeline: Timeline,
    first_fault_micros: Option<u64>,
    last_fault_micros: u64,
}

impl Summary {
    pub(super) fn accept(&mut self, micros: u64, event: &Event) -> Result<(), String> {
        self.events += 1;
        if matches!(event, Event::Start { .. }) != (self.events == 1) {
            return Err("a history has one \"start\" event, on its first line".into());
        }
        match event {
            Event::Start { version: history::VERSION, target, seconds, faults } => {
                (self.target, self.seconds) = (printable(target), *seconds);
                self.landed = faults.iter().map(|&kind| (kind, 0)).collect();
                self.timeline = Timeline::new(*seconds);
            }
            Event::Start { version, .. } => {
                return Err(format!("the history has version {version}, and this release reads {}", history::VERSION));
            }
            Event::Log { workload, .. } => _ = self.tally(*workload),
            &Event::Fault { kind, ref what, since, landed: landed @ 1.. } => {
                let total = self.landed.entry(kind).or_default();
                *total = total.saturating_add(landed);
                self.first_fault_micros = Some(self.first_fault_micros.map_or(since, |first| first.min(since)));
                self.last_fault_micros = self.last_fault_micros.max(since);
                let [from_seconds, until_seconds] = [since, micros].map(|micros| micros as f64 / 1e6);
                self.faults.push(Fault { kind, what: printable(what), from_seconds, until_seconds, landed });
            }
            Event::Note { text } => self.notes.push(printable(text)),
            Event::Trouble { text } if self.doubts.last() != Some(&printable(text)) => {
                self.doubts.push(printable(text))
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn count(&mut self, facts: &Facts) {
        for (index, record) in facts.indexed_records() {
            let tally = self.tally(facts.log_of(record).workload);
            tally.sent += 1;
            tally.unknown += u64::from(record.outcome == Outcome::Unknown);
            tally.stored += u64::from(record.in_final_read);
            tally.processed += u64::from(record.in_final_read && record.input.is_some());
            if record.in_final_read && record.input.is_some() {
                tally.last_output_micros = Some(record.sent_micros);
            }
            if record.outcome == Outcome::Acknowledged {
                tally.acknowledged += 1;
                tally.resent += u64::from(record.message.is_some_and(|first| first != index));
                if !facts.final_readers.contains(&record.client) {
                    tally.last_send_acknowledged_micros = record.sent_micros;
                }
            }
        }
        for txn in &facts.txns {
            let Some(workload) = txn.workload else { continue };
            let tally = self.tally(workload);
            *match txn.fate {
                Fate::Committed => &mut tally.committed,
                Fate::Aborted => &mut tally.aborted,
                Fate::InDoubt => &mut tally.in_doubt,
            } += 1;
        }
    }

    pub(super) fn raise_doubts(&mut self, facts: &Facts, findings: &Findings) {
        let unread = facts.logs.values().filter(|log| !log.final_read_covers(None)).count();
        if unread > 0 {
            self.doubts.push(format!("{unread} of {} partitions were not read to their end", facts.logs.len()));
        }
        if self.faults.is_empty() {
            self.doubts.push("no fault landed".into());
        } else {
            let missed = self.landed.iter().filter(|(_, landed)| **landed == 0);
            self.doubts.extend(missed.map(|(kind, _)| format!("no {kind} fault landed")));
        }
        if self.workloads.is_empty() {
            self.doubts.push("no workload ran".into());
        }
        for (&workload, tally) in &self.workloads {
            let mut needs = vec![("acknowledged records", tally.acknowledged, FEWEST_RECORDS)];
            match workload {
                Workload::Transactional => needs.extend([
                    ("commits", tally.committed, FEWEST_OTHERS),
                    ("aborts", tally.aborted, 1),
                    ("processed inputs", tally.processed, FEWEST_OTHERS),
                ]),
                Workload::Dedup => needs.push(("resent messages", tally.resent, FEWEST_OTHERS)),
                Workload::Plain | Workload::Idempotent => {}
            }
            let last_work = tally.last_send_acknowledged_micros.min(tally.last_output_micros.unwrap_or(u64::MAX));
            let idle = self.last_fault_micros.saturating_sub(last_work) / 1_000_000;
            if let Some((what, done, needed)) = needs.into_iter().find(|(_, done, needed)| done < needed) {
                self.doubts.push(format!("{workload} did too little: {done} {what}, and a pass needs {needed}"));
            } else if self.first_fault_micros.is_some_and(|first| tally.last_send_acknowledged_micros < first) {
                self.doubts.push(format!("{workload} did nothing after the first fault"));
            } else if idle > LONGEST_IDLE_SECONDS {
                self.doubts.push(format!("{workload} stalled {idle} s before the last fault"));
            } else if workload == Workload::Plain && findings.count_in(workload) == 0 {
                self.doubts.push("plain is the control, and no fault made it store a record twice".into());
            }
        }
    }

    pub fn acknowledged(&self) -> u64 {
        self.workloads.values().map(|tally| tally.acknowledged).sum()
    }

    pub fn faults_landed(&self) -> u64 {
        self.landed.values().fold(0, |sum, &landed| sum.saturating_add(landed))
    }

    fn tally(&mut self, workload: Workload) -> &mut Tally {
        self.workloads.entry(workload).or_default()
    }
}
