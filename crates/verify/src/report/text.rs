use super::{faults_landed, headline, work_done};
use crate::{
    Workload,
    check::{Anomaly, Report, Verdict},
    grouped,
};

/// The verdict comes last, where a terminal leaves it in sight.
pub fn render(report: &Report) -> String {
    let summary = &report.summary;
    let mut rows = vec![("target".into(), format!("{}, {} s", summary.target, summary.seconds))];
    rows.push(("faults".into(), faults_landed(report)));
    rows.extend(work_done(report));
    rows.extend(summary.notes.iter().map(|note| ("note".into(), note.clone())));
    if report.verdict() == Verdict::Fail {
        rows.extend(summary.doubts.iter().map(|doubt| ("also".into(), doubt.clone())));
    }
    let mut text: String = rows.iter().map(|(name, value)| format!("{name:<15}{value}\n")).collect();

    for (anomaly, name, meaning) in Anomaly::ALL {
        for (workload, finding) in report.findings.of(anomaly) {
            let control = if workload == Workload::Plain { ", the control without idempotence" } else { "" };
            text += &format!("\n{name}: {} in {workload}{control}. {meaning}.\n", grouped(finding.count));
            text.extend(finding.evidence.first().map(|evidence| format!("  {evidence}\n")));
        }
    }
    let verdict = match report.verdict() {
        Verdict::Pass => "PASS",
        Verdict::Fail => "FAIL",
        Verdict::Inconclusive => "INCONCLUSIVE",
    };
    format!("{text}\n{verdict}: {}\n", headline(report))
}
