use super::{Anomaly, anomalies, check, judge, modelled};
use crate::{Verdict, report};

fn without(history: &str, unwanted: &str) -> String {
    history.lines().filter(|line| !line.contains(unwanted)).flat_map(|line| [line, "\n"]).collect()
}

fn doubts(history: &str) -> String {
    let report = check(history.as_bytes()).unwrap();
    assert_eq!(report.verdict(), Verdict::Inconclusive, "{:?}", report.findings);
    report.summary.doubts.join("; ")
}

#[test]
fn a_correct_cluster_passes() {
    for seed in 0..10 {
        let report = check(modelled(seed).as_bytes()).unwrap();
        assert_eq!(report.verdict(), Verdict::Pass, "seed {seed}: {:?} {:?}", report.findings, report.summary.doubts);
    }
}

#[test]
fn a_history_that_is_cut_short_neither_passes_nor_accuses() {
    let history = modelled(0);
    let lines: Vec<_> = history.lines().collect();
    for tenths in 1..10 {
        assert!(doubts(&lines[..lines.len() * tenths / 10].join("\n")).contains("not read to their end"));
    }
}

#[test]
fn any_record_that_a_consumer_saw_is_missed_in_the_final_read() {
    let history = modelled(1);
    let watched = history.lines().filter_map(|line| line.split_once(r#"{"read":{"client":8,"#));
    for (_, read) in watched.step_by(60) {
        let place = read.split(r#""value""#).next().unwrap();
        let report = check(without(&history, &format!(r#""client":9,{place}"value""#)).as_bytes()).unwrap();
        assert_eq!((report.verdict(), report.findings.count(Anomaly::Lost)), (Verdict::Fail, 1), "{place}");
    }
}

#[test]
fn a_pass_needs_every_chosen_fault_and_work_that_follows_one() {
    let history = modelled(0);
    assert_eq!(doubts(&without(&history, r#"{"fault""#)), "no fault landed");
    assert_eq!(doubts(&history.replace(r#""landed":1"#, r#""landed":0"#)), "no fault landed");
    assert_eq!(doubts(&history.replace(r#"["kill"]"#, r#"["kill","pause"]"#)), "no pause fault landed");
    assert!(doubts(&history.replace(r#""since":0"#, r#""since":99000000"#)).contains("nothing after the first fault"));
    assert_eq!(doubts(&(history + r#"[0,{"trouble":{"text":"node 1 exited"}}]"#)), "node 1 exited");
}

#[test]
fn processors_that_stall_cannot_hide_behind_the_writers() {
    let late = r#"[200000000,{"fault":{"kind":"kill","what":"node 1","since":200000000,"landed":1}}]
[200000000,{"send":{"client":2,"log":6,"value":999999}}]
[200000000,{"ack":{"value":999999,"offset":999999}}]
[200000000,{"read":{"client":9,"log":6,"offset":999999,"value":999999}}]"#;
    assert!(doubts(&(modelled(0) + late)).contains("transactional stalled 199 s before the last fault"));
}

#[test]
fn a_pass_needs_enough_work() {
    let report = judge(
        r#"fault kind="kill" what="1" since=0 landed=1; send client=1 log=0 value=1; ack value=1; final 0 0=1; final 1"#,
    );
    assert_eq!(report.summary.doubts, ["transactional did too little: 1 acknowledged records, and a pass needs 100"]);
}

#[test]
fn the_control_never_passes() {
    let history = modelled(0).replace(r#""workload":"idempotent""#, r#""workload":"plain""#);
    assert!(doubts(&history).starts_with("plain is the control"));
}

#[test]
fn the_json_counts_every_class() {
    let report = judge("send client=1 log=0 value=1; ack value=1 offset=1; final 0 0=1 1=1");
    assert_eq!(anomalies(&report), [(Anomaly::Duplicate, 1)]);
    let json: serde_json::Value = report::json::render(&report).parse().unwrap();
    assert_eq!((&json["verdict"], &json["acknowledged"], &json["faults"]), (&"fail".into(), &1.into(), &0.into()));
    for (anomaly, name, _) in Anomaly::ALL {
        assert_eq!(json["anomalies"][name], u64::from(anomaly == Anomaly::Duplicate), "{name}");
    }
}
