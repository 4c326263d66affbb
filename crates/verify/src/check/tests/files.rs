//! Histories as files, good and bad.

use std::io::{self, BufReader};

use super::{PRELUDE, check, history, modelled};
use crate::report;

fn refusal(history: impl AsRef<[u8]>) -> String {
    check(history.as_ref()).err().expect("it is accepted").to_string()
}

#[test]
fn a_history_means_the_same_however_it_was_saved() {
    let render = |history: &str| report::json::render(&check(history.as_bytes()).unwrap());
    let clean = modelled(0);
    assert_eq!(render(&format!("\u{feff}{}", clean.replace('\n', " \r\n\r\n  "))), render(&clean));
}

#[test]
fn nonsense_is_refused_with_its_line() {
    let send = "send client=1 log=0 value=1";
    let cases = [
        ("ack value=1".into(), "line 5: record 1 has not been sent"),
        (format!("{send}; {send}"), "line 6: record 1 is sent twice"),
        (format!("{send}; ack value=1; ack value=1"), "line 7: record 1 has an outcome already"),
        (format!("{send}; ack value=1 offset=-2"), "line 6: -2 is not an offset"),
        (format!("{send} txn=7"), "line 5: transaction 7 has not begun"),
        ("send client=1 log=2 value=1".into(), "line 5: log 2 has not been declared"),
        ("begin client=1 txn=7; committed txn=7".into(), "line 6: transaction 7 has no \"commit\" line yet"),
        (
            "begin client=1 txn=7; commit txn=7; committed txn=7; aborted txn=7".into(),
            "line 8: transaction 7 has ended",
        ),
        ("send client=1 log=0".into(), "line 5: missing field `value`"),
        (format!("{send} tnx=7"), "line 5: unknown field `tnx`"),
        ("sent value=1".into(), "line 5: unknown variant `sent`"),
    ];
    for (script, cause) in cases {
        let said = refusal(history(&script));
        assert!(said.starts_with(cause), "{said}");
    }
}

#[test]
fn what_is_no_history_is_refused() {
    assert_eq!(refusal("\n"), "it is empty");
    assert_eq!(refusal(b"\xff\xfe["), "line 1: it is not UTF-8 text");
    assert!(refusal(&PRELUDE[..PRELUDE.len() - 9]).starts_with("line 4: EOF while parsing"));
    assert!(refusal(PRELUDE.repeat(2)).starts_with("line 5: a history has one \"start\""));
    assert!(refusal(PRELUDE.replace("\"version\":1", "\"version\":2")).contains("has version 2"));
    let endless = check(BufReader::new(io::repeat(b' '))).err().unwrap();
    assert_eq!(endless.to_string(), "line 1: it is longer than 64 KiB");
}

#[test]
fn a_historys_text_cannot_steer_the_terminal() {
    let report = check(PRELUDE.replace("a script", r"\u001b[2J\nPASS").as_bytes()).unwrap();
    assert!(report::text::render(&report).contains(r"\u{1b}[2J\nPASS"));
}
