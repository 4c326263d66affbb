//! The log's two formats.

use rustix::process::Signal;
use serde_json::Value;

use super::*;

/// Gets into the text of a message, as the name of a data directory that cannot be one.
const FORGERY: &str = "a\"\n2026-01-01T00:00:00Z ERROR forged\r\u{1b}[2J\u{202e}";

fn failure_to_start(format: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(FORGERY);
    std::fs::write(&file, "").unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_semel"));
    command.args(["serve", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--log-format", format, "--data-dir"]);
    let output = command.arg(file).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn each_line_of_a_json_log_is_an_object_with_the_fields_of_its_event() {
    let launcher = Launcher::new().flag("--log-format", "json");
    let mut process = launcher.spawn();
    let events = |log: String| {
        let whole = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        Vec::from_iter(whole.map(|line| serde_json::from_str::<Value>(line).unwrap()))
    };
    let address = || {
        let mut messages = events(process.log()).into_iter().map(|event| event["message"].as_str().unwrap().to_owned());
        messages.find_map(|message| Some(message.strip_prefix("listening on ")?.to_owned()))
    };
    eventually("the broker listens", || address().is_some());
    Client::of_semel(&address().unwrap()).create(new_topic("orders", 3, &[]));
    process.signal(Signal::TERM);
    let events = events(process.await_exit().log);
    let created = events.iter().find(|event| event["message"] == "created").unwrap();
    assert!(created["level"] == "INFO" && created["topic"] == "orders" && created["partitions"] == 3, "{created}");
    assert!(events.iter().all(|event| event["timestamp"].as_str().unwrap().ends_with('Z')));
    assert_eq!(events.last().unwrap()["message"], "stopped");
}

#[test]
fn text_from_outside_cannot_forge_a_line_or_steer_a_terminal_in_either_format() {
    let [text, json] = ["text", "json"].map(failure_to_start);
    for log in [&text, &json] {
        let line = log.strip_suffix('\n').unwrap().rsplit('\n').next().unwrap();
        assert!(
            line.contains("cannot") && line.contains("forged") && !line.contains(['\r', '\u{1b}', '\u{202e}']),
            "{log}"
        );
    }
    let failure: Value = serde_json::from_str(json.lines().last().unwrap()).unwrap();
    assert!(failure["message"].as_str().unwrap().contains(FORGERY), "{json}");
}
