//! Does each transaction end, and take effect as a whole and only by its commit?

use super::{
    Anomaly, Findings,
    facts::{Ending, Facts, Fate, Outcome, Record, Sighting},
};

pub fn isolated(facts: &Facts, findings: &mut Findings) {
    for record in &facts.records {
        let Some(read) = record.read else { continue };
        let mut report = |anomaly, objection: &dyn Fn() -> String| {
            findings.add(anomaly, facts.log_of(record).workload, || {
                format!("A consumer read {} at {read}, but {}.", facts.name(record), objection())
            });
        };
        if record.outcome == Outcome::Refused {
            report(Anomaly::AbortedRead, &|| format!("its send (line {}) was refused", record.line));
        } else if let Some(txn) = facts.txn_of(record) {
            let (id, line) = (txn.id, txn.line);
            match (txn.fate, txn.commit_asked) {
                (_, None) => {
                    report(Anomaly::AbortedRead, &|| format!("transaction {id} never asked to commit (line {line})"))
                }
                (Fate::Aborted, _) => {
                    report(Anomaly::AbortedRead, &|| format!("transaction {id} was aborted (line {line})"))
                }
                (_, Some(asked)) if read.line() < asked => {
                    report(Anomaly::UncommittedRead, &|| {
                        format!("transaction {id} asked to commit only later (line {asked})")
                    });
                }
                _ => {}
            }
        }
    }
}

/// This is all that can be asked of a transaction whose outcome is unknown.
pub fn whole(facts: &Facts, findings: &mut Findings) {
    let mut parts: Vec<[Option<&Record>; 2]> = vec![[None; 2]; facts.txns.len()];
    for record in &facts.records {
        let Some(txn) = record.txn else { continue };
        let [present, absent] = &mut parts[txn.get()];
        let offset = record.acknowledged.map(Sighting::offset);
        if record.in_final_read {
            present.get_or_insert(record);
        } else if record.outcome == Outcome::Acknowledged && facts.log_of(record).final_read_covers(offset) {
            absent.get_or_insert(record);
        }
    }
    for (txn, parts) in facts.txns.iter().zip(parts) {
        if let [Some(present), Some(absent)] = parts {
            findings.add(Anomaly::TornTransaction, facts.log_of(absent).workload, || {
                let [present, absent] =
                    [present, absent].map(|part| format!("{} (line {})", facts.name(part), part.line));
                format!("Transaction {} wrote {present} and {absent}, but the final read has only the first.", txn.id)
            });
        }
    }
}

pub fn none_hangs(facts: &Facts, findings: &mut Findings) {
    for (&id, log) in &facts.logs {
        let Some(Ending::Stalled { stable, high, line }) = log.ending else { continue };
        if stable < high {
            findings.add(Anomaly::HangingTransaction, log.workload, || {
                let blocks = |record: &&Record| record.log == id && record.acknowledged.map(Sighting::offset) == Some(stable);
                let culprit = facts.records.iter().find(blocks).and_then(|record| facts.txn_of(record));
                let culprit = culprit.map(|txn| format!(" Transaction {} (line {}) wrote there.", txn.id, txn.line));
                format!(
                    "After every timeout, the stable offset of {} stays at {stable} while the log ends at {high} (line {line}).{}",
                    log.name,
                    culprit.unwrap_or_default()
                )
            });
        }
    }
}
