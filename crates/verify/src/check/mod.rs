//! Judges a history.
//!
//! Never talks to a cluster, reads a clock or lets hash order reach its output. It accuses only on what clients were
//! told: a record or transaction with an unknown outcome may take effect or not, but once, and as a whole.

mod anomaly;
mod cycles;
mod effects;
mod facts;
mod intake;
mod offsets;
mod storage;
mod summary;
#[cfg(test)]
mod tests;
mod timeline;
mod transactions;

use std::io::BufRead;

pub use anomaly::{Anomaly, Findings};
use serde::Serialize;
pub use summary::{Fault, Summary, Tally};

use crate::history::{self, BadHistory};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
    Inconclusive,
}

pub struct Report {
    pub summary: Summary,
    pub findings: Findings,
}

impl Report {
    pub fn verdict(&self) -> Verdict {
        match (self.findings.total(), self.summary.doubts.len()) {
            (0, 0) => Verdict::Pass,
            (0, _) => Verdict::Inconclusive,
            _ => Verdict::Fail,
        }
    }
}

pub fn check(history: impl BufRead) -> Result<Report, BadHistory> {
    let mut intake = intake::Intake::default();
    history::read(history, |line, micros, event| intake.accept(line, micros, event))?;
    let (facts, mut findings, mut summary) = intake.finish();
    if summary.events == 0 {
        return Err(BadHistory::Empty);
    }
    let checks = [
        storage::stored_once,
        storage::nothing_missing,
        storage::in_order,
        offsets::check,
        transactions::isolated,
        transactions::whole,
        transactions::none_hangs,
        cycles::check,
        effects::one_record_per_id,
        effects::one_output_per_input,
        effects::outputs_match_offsets,
    ];
    for check in checks {
        check(&facts, &mut findings);
    }
    summary.count(&facts);
    summary.raise_doubts(&facts, &findings);
    Ok(Report { summary, findings })
}
