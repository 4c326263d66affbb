use std::collections::BTreeMap;

use serde::Serialize;

use crate::{
    FaultKind, Workload,
    check::{Anomaly, Fault, Report, Tally, Verdict},
};

#[derive(Serialize)]
struct Document<'a> {
    verdict: Verdict,
    doubts: &'a [String],
    notes: &'a [String],
    target: &'a str,
    seconds: u64,
    events: u64,
    acknowledged: u64,
    faults: u64,
    faults_by_kind: &'a BTreeMap<FaultKind, u64>,
    anomalies: BTreeMap<&'a str, u64>,
    findings: Vec<Finding<'a>>,
    workloads: &'a BTreeMap<Workload, Tally>,
    fault_log: &'a [Fault],
}

#[derive(Serialize)]
struct Finding<'a> {
    anomaly: &'a str,
    workload: Workload,
    count: u64,
    evidence: &'a [String],
}

pub fn render(report: &Report) -> String {
    let Report { summary, findings } = report;
    let found = Anomaly::ALL.into_iter().flat_map(|(anomaly, name, _)| {
        let of_class = findings.of(anomaly);
        of_class.map(move |(workload, found)| Finding {
            anomaly: name,
            workload,
            count: found.count,
            evidence: &found.evidence,
        })
    });
    let document = Document {
        verdict: report.verdict(),
        doubts: &summary.doubts,
        notes: &summary.notes,
        target: &summary.target,
        seconds: summary.seconds,
        events: summary.events,
        acknowledged: summary.acknowledged(),
        faults: summary.faults_landed(),
        faults_by_kind: &summary.landed,
        anomalies: Anomaly::ALL.into_iter().map(|(anomaly, name, _)| (name, findings.count(anomaly))).collect(),
        findings: found.collect(),
        workloads: &summary.workloads,
        fault_log: &summary.faults,
    };
    serde_json::to_string_pretty(&document).expect("every key is a string") + "\n"
}
