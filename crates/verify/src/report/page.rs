use super::{faults_landed, headline, work_done};
use crate::{
    Workload,
    check::{Anomaly, Report},
    html,
};

pub fn render(report: &Report) -> String {
    let Report { summary, findings } = report;
    let mut facts =
        vec![("Target".into(), summary.target.clone()), ("Length".into(), format!("{} s", summary.seconds))];
    facts.push(("Faults".into(), faults_landed(report)));
    facts.extend(work_done(report));
    facts.extend(summary.notes.iter().map(|note| ("Note".into(), note.clone())));

    let anomalies = Anomaly::ALL.into_iter().map(|(anomaly, name, meaning)| html::Anomaly {
        name: name.into(),
        meaning: meaning.into(),
        count: findings.count(anomaly),
        expected: matches!(anomaly, Anomaly::Duplicate | Anomaly::ReorderedSend)
            && findings.of(anomaly).map(|(workload, _)| workload).eq([Workload::Plain]),
        evidence: findings.of(anomaly).flat_map(|(_, finding)| finding.evidence.clone()).collect(),
    });
    let faults = summary.faults.iter().map(|fault| html::Fault {
        kind: fault.kind.to_string(),
        what: fault.what.clone(),
        from_seconds: fault.from_seconds,
        until_seconds: fault.until_seconds,
    });
    let mut sentence = headline(report);
    sentence[..1].make_ascii_uppercase();
    html::render(&html::Page {
        verdict: report.verdict(),
        summary: sentence,
        facts,
        anomalies: anomalies.collect(),
        series: summary.timeline.series(),
        faults: faults.collect(),
    })
}
