mod allowed;
mod doctored;
mod files;
#[path = "../../../examples/history/model.rs"]
mod model;
mod verdicts;

use serde_json::{Map, Value, json};

use super::{Anomaly, Report, check};

const PRELUDE: &str = r#"[0,{"start":{"version":1,"target":"a script","seconds":1,"faults":[]}}]
[0,{"log":{"log":0,"workload":"transactional","topic":"a","partition":0}}]
[0,{"log":{"log":1,"workload":"transactional","topic":"b","partition":0}}]
[0,{"final_reader":{"client":9}}]
"#;

/// A history from steps such as `ack value=1 offset=0`, one to a line or parted by `;`. The first is line 5.
/// `final LOG OFFSET=VALUE...` is the whole final read of a log.
fn history(script: &str) -> String {
    let mut events = Vec::new();
    for step in script.split([';', '\n']) {
        let Some((name, rest)) = step.trim().split_once(' ') else { continue };
        let fields = rest.split(' ').filter_map(|field| field.split_once('='));
        let parse = |text: &str| text.parse::<Value>().unwrap();
        if name == "final" {
            let log = parse(&rest[..1]);
            let read =
                |(offset, value)| json!({"client": 9, "log": log, "offset": parse(offset), "value": parse(value)});
            events.extend(fields.map(|record| json!({"read": read(record)})));
            events.push(json!({"end": {"log": log}}));
        } else {
            events.push(json!({name: fields.map(|(name, value)| (name.into(), parse(value))).collect::<Map<_, _>>()}));
        }
    }
    events.iter().fold(PRELUDE.into(), |text, event| format!("{text}[0,{event}]\n"))
}

fn judge(script: &str) -> Report {
    check(history(script).as_bytes()).unwrap()
}

/// With each one's count.
fn anomalies(report: &Report) -> Vec<(Anomaly, u64)> {
    let counts = Anomaly::ALL.into_iter().map(|(anomaly, ..)| (anomaly, report.findings.count(anomaly)));
    counts.filter(|(_, count)| *count > 0).collect()
}

fn modelled(seed: u64) -> String {
    let mut history = Vec::new();
    model::write(&mut history, 3_000, seed).unwrap();
    String::from_utf8(history).unwrap()
}
