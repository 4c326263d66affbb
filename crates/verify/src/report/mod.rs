//! One verdict in three forms.

pub mod destination;
pub mod json;
pub mod page;
pub mod text;

use crate::{
    check::{Report, Verdict},
    grouped,
};

/// The verdict's reason, as a sentence.
fn headline(report: &Report) -> String {
    let summary = &report.summary;
    let (acknowledged, faults) = (grouped(summary.acknowledged()), grouped(summary.faults_landed()));
    let plural = if summary.faults_landed() == 1 { "" } else { "s" };
    let work = format!("{acknowledged} acknowledged records and {faults} fault{plural}");
    match (report.verdict(), report.findings.total()) {
        (Verdict::Pass, _) => format!("no anomaly in {work}."),
        (Verdict::Fail, 1) => format!("1 anomaly in {work}."),
        (Verdict::Fail, anomalies) => format!("{} anomalies in {work}.", grouped(anomalies)),
        (Verdict::Inconclusive, _) => format!("no anomaly, but {}.", summary.doubts.join("; ")),
    }
}

/// "2 kill, 40 lost-ack"
fn faults_landed(report: &Report) -> String {
    let kinds: Vec<_> =
        report.summary.landed.iter().map(|(kind, &landed)| format!("{} {kind}", grouped(landed))).collect();
    if kinds.is_empty() { "none".into() } else { kinds.join(", ") }
}

/// A line for each workload.
fn work_done(report: &Report) -> impl Iterator<Item = (String, String)> {
    report.summary.workloads.iter().map(|(workload, tally)| {
        let always = [(tally.acknowledged, "acknowledged"), (tally.unknown, "unknown"), (tally.stored, "read back")];
        let where_done = [
            (tally.resent, "resent"),
            (tally.processed, "processed"),
            (tally.committed, "commits"),
            (tally.aborted, "aborts"),
            (tally.in_doubt, "in doubt"),
        ];
        let counts = always.into_iter().chain(where_done.into_iter().filter(|(count, _)| *count > 0));
        let counts: Vec<_> = counts.map(|(count, what)| format!("{} {what}", grouped(count))).collect();
        (workload.to_string(), counts.join(", "))
    })
}
