//! Histories that no correct cluster gives.

use super::{Anomaly, Anomaly::*, anomalies, judge};

struct Case {
    script: &'static str,
    /// Once each, and nothing else. The evidence is that of the first.
    shows: &'static [Anomaly],
    evidence: &'static str,
}

const CASES: &[Case] = &[
    Case {
        script: "send client=1 log=0 value=1; ack value=1 offset=1; final 0 0=1 1=1",
        shows: &[Duplicate],
        evidence: "One send (line 5) stored record 1 of a/0 twice: it was read at offset 0 (line 7) and at offset 1 (line 8).",
    },
    Case {
        script: r#"send client=1 log=0 value=1; unknown value=1 error="timeout"; final 0 0=1 1=1"#,
        shows: &[Duplicate],
        evidence: "stored record 1 of a/0 twice",
    },
    Case {
        script: "send client=1 log=0 value=1; send client=1 log=0 value=2; ack value=1 offset=0; final 0 1=2",
        shows: &[Lost],
        evidence: "The cluster acknowledged record 1 of a/0 at offset 0 (line 7), but the final read does not have it.",
    },
    Case {
        script: "send client=1 log=0 value=1; read client=2 log=0 offset=0 value=1; final 0",
        shows: &[Lost],
        evidence: "A consumer read record 1 of a/0 at offset 0 (line 6), but the final read does not have it.",
    },
    Case {
        script: "begin client=1 txn=7; send client=1 log=0 value=1 txn=7; ack value=1; commit txn=7; committed txn=7; final 0",
        shows: &[Lost],
        evidence: "record 1 of a/0 (sent on line 6) and committed (line 9)",
    },
    Case {
        script: "send client=1 log=0 value=1 id=5; ack value=1 offset=0; send client=2 log=0 value=2 id=5
                 ack value=2 offset=1; final 0",
        shows: &[Lost],
        evidence: "record 1 of a/0",
    },
    Case {
        script: "send client=1 log=0 value=1; ack value=1 offset=0; stalled log=0 stable=0 high=0",
        shows: &[Unseen],
        evidence: "acknowledged record 1 of a/0 at offset 0 (line 6), but no consumer could read that far.",
    },
    Case {
        script: "send client=1 log=0 value=1; send client=2 log=0 value=2; ack value=1 offset=0
                 read client=3 log=0 offset=0 value=2",
        shows: &[ConflictingOffset],
        evidence: "Offset 0 of a/0 holds both record 1 (acknowledged on line 7) and record 2 (read on line 8).",
    },
    Case {
        script: "send client=1 log=0 value=1; ack value=1 offset=0; final 0 4=1",
        shows: &[WrongOffset],
        evidence: "The producer of record 1 of a/0 was told offset 0 (line 6), but it was read at offset 4 (line 7).",
    },
    Case {
        script: "send client=1 log=1 value=1; read client=2 log=0 offset=0 value=1; final 0 0=1",
        shows: &[Phantom],
        evidence: "Record 1 was read at offset 0 (line 6) of a/0, but nobody had sent it there.",
    },
    Case { script: "final 0 3=null", shows: &[Phantom], evidence: "The bytes at offset 3 (line 5) of a/0 are not" },
    Case {
        script: "begin client=1 txn=7; send client=1 log=0 value=1 txn=7; commit txn=7; aborted txn=7; final 0 0=1",
        shows: &[AbortedRead],
        evidence: "A consumer read record 1 of a/0 at offset 0 (line 9), but transaction 7 was aborted (line 8).",
    },
    Case {
        script: "begin client=1 txn=7; send client=1 log=0 value=1 txn=7; read client=2 log=0 offset=0 value=1; final 0",
        shows: &[AbortedRead],
        evidence: "transaction 7 never asked to commit",
    },
    Case {
        script: r#"send client=1 log=0 value=1; refused value=1 error="full"; final 0 0=1"#,
        shows: &[AbortedRead],
        evidence: "its send (line 5) was refused",
    },
    Case {
        script: "begin client=1 txn=7; send client=1 log=0 value=1 txn=7; read client=2 log=0 offset=0 value=1 txn=7
                 commit txn=7; committed txn=7; final 0 0=1",
        shows: &[UncommittedRead],
        evidence: "at offset 0 (line 7), but transaction 7 asked to commit only later (line 8).",
    },
    Case {
        script: "send client=1 log=0 value=1; send client=1 log=0 value=2; send client=1 log=0 value=3
                 read client=2 log=0 offset=0 value=1; read client=2 log=0 offset=2 value=3; final 0 0=1 1=2 2=3",
        shows: &[SkippedPoll],
        evidence: "Consumer 2 had come to offset 1 (line 8) and was then given offset 2 (line 9), \
                   but record 2 of a/0 was read at offset 1 (line 11).",
    },
    Case {
        script: "send client=1 log=0 value=1; send client=1 log=0 value=2; seek client=2 log=0 offset=0
                 read client=2 log=0 offset=1 value=2; final 0 0=1 1=2",
        shows: &[SkippedPoll],
        evidence: "had come to offset 0 (line 7)",
    },
    Case {
        script: "send client=1 log=0 value=1; read client=2 log=0 offset=0 value=1; seek client=2 log=1
                 read client=2 log=0 offset=0 value=1",
        shows: &[BackwardPoll],
        evidence: "Consumer 2 had come to offset 1 (line 6) of a/0, and was then given offset 0 (line 8).",
    },
    Case {
        script: "send client=1 log=0 value=1; send client=1 log=0 value=2; final 0 0=2 1=1",
        shows: &[ReorderedSend],
        evidence: "Producer 1 sent record 2 of a/0 after record 1, but it is at offset 0 (line 7), before offset 1 (line 8).",
    },
    Case {
        script: "begin client=1 txn=7; begin client=2 txn=8; send client=1 log=0 value=1 txn=7
                 send client=2 log=1 value=2 txn=8; read client=3 log=0 offset=0 value=1 txn=8; commit txn=8
                 read client=4 log=1 offset=0 value=2 txn=7; commit txn=7",
        shows: &[CircularFlow, UncommittedRead],
        evidence: "Transaction 8 read record 1 of a/0, which transaction 7 wrote (line 9). \
                   Transaction 7 read record 2 of b/0, which transaction 8 wrote (line 11).",
    },
    Case {
        script: "begin client=1 txn=5; commit txn=5; begin client=1 txn=6; begin client=1 txn=7
                 send client=1 log=0 value=1 txn=7; commit txn=7; read client=2 log=0 offset=0 value=1 txn=5",
        shows: &[CircularFlow],
        evidence: "which transaction 7 wrote (line 11). Transaction 7 came after transaction 5 in one producer.",
    },
    Case {
        script: "begin client=1 txn=7; send client=1 log=0 value=1 txn=7; send client=1 log=1 value=2 txn=7
                 ack value=1 offset=0; ack value=2 offset=0; commit txn=7; final 0 0=1; final 1",
        shows: &[TornTransaction],
        evidence: "Transaction 7 wrote record 1 of a/0 (line 6) and record 2 of b/0 (line 7), \
                   but the final read has only the first.",
    },
    Case {
        script: "send client=1 log=0 value=1; send client=2 log=1 value=2 input=1; final 0 0=1; final 1 0=2
                 group_offset log=0 offset=0",
        shows: &[TornTransaction],
        evidence: "but the group that consumed it is only at offset 0 (line 11).",
    },
    Case {
        script: "send client=1 log=0 value=1; send client=2 log=1 value=2 input=1; send client=3 log=1 value=3 input=1
                 final 0 0=1; final 1 0=2 1=3",
        shows: &[ProcessedTwice],
        evidence: "Input record 1 of a/0 became both record 2 of b/0 at offset 0 (line 10) \
                   and record 3 of b/0 at offset 1 (line 11).",
    },
    Case {
        script: "send client=1 log=0 value=1; final 0 0=1; final 1; group_offset log=0 offset=1",
        shows: &[NeverProcessed],
        evidence: "Input record 1 of a/0 at offset 0 (line 6) has no output, although its group has come to offset 1 (line 9).",
    },
    Case {
        script: "send client=1 log=0 value=1; send client=1 log=0 value=2; send client=2 log=1 value=3 input=2
                 final 0 0=1 1=2; final 1 0=3",
        shows: &[NeverProcessed],
        evidence: "Input record 1 of a/0",
    },
    Case {
        script: "send client=1 log=0 value=1 id=5; send client=2 log=0 value=2 id=5; final 0 0=1 1=2",
        shows: &[RepeatedId],
        evidence: "The message id first sent on line 5 is stored as record 1 of a/0 at offset 0 (line 7) \
                   and as record 2 of a/0 at offset 1 (line 8).",
    },
    Case {
        script: "begin client=1 txn=7; send client=1 log=0 value=1 txn=7; ack value=1 offset=3
                 stalled log=0 stable=3 high=9",
        shows: &[HangingTransaction],
        evidence: "the stable offset of a/0 stays at 3 while the log ends at 9 (line 8). Transaction 7 (line 5) wrote there.",
    },
];

#[test]
fn each_shows_its_anomaly_and_no_other() {
    for Case { script, shows, evidence } in CASES {
        let report = judge(script);
        let mut expected: Vec<_> = shows.iter().map(|&anomaly| (anomaly, 1)).collect();
        expected.sort();
        assert_eq!(anomalies(&report), expected, "{script}");
        let (_, finding) = report.findings.of(shows[0]).next().unwrap();
        assert!(finding.evidence[0].contains(evidence), "{script}\n{}", finding.evidence[0]);
    }
}

#[test]
fn every_class_has_one_and_is_in_the_manual() {
    let manual = include_str!("../../../../../docs/verify.md");
    for (anomaly, name, _) in Anomaly::ALL {
        assert!(CASES.iter().any(|case| case.shows[0] == anomaly), "{name}");
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}

#[test]
fn a_circle_at_the_end_of_a_long_chain_needs_no_deep_stack() {
    let chain: String = (1..=30_000).map(|txn| format!("begin client=1 txn={txn}; commit txn={txn}\n")).collect();
    let report = judge(&(chain + "send client=1 log=0 value=1 txn=30000; read client=2 log=0 offset=0 value=1 txn=1"));
    assert_eq!(anomalies(&report), [(CircularFlow, 1)]);
}
