use std::fs;

use crate::support::Desk;

#[test]
fn three_nodes_pass_under_every_fault_and_the_history_gives_the_same_report() {
    let desk = Desk::new();
    desk.verify("--seconds 12 --rate 150 --json report.json --html report.html --history history").ends_with(0, "PASS");
    for count in ["acknowledged", "faults", "kill", "pause", "partition", "lost-ack"] {
        assert!(desk.reported(count) > 0, "{count}");
    }
    let report = desk.read("report.json");
    for workload in ["idempotent", "transactional", "dedup"] {
        assert!(report.contains(&format!("\"{workload}\": {{")), "{report}");
    }
    assert!(desk.read("report.html").contains("<svg"));
    assert_eq!(desk.temporary_files(), 0);

    desk.verify("--check history --json again.json").ends_with(0, "PASS");
    assert_eq!(desk.read("again.json"), report);
}

#[test]
fn the_control_shows_duplicates_and_the_evidence_is_kept() {
    let desk = Desk::new();
    let run = desk.verify("--nodes 1 --seconds 3 --workload plain --faults lost-ack --json report.json");
    run.ends_with(1, "FAIL");
    assert!(desk.reported("duplicate") > 0 && desk.reported("lost") == 0);

    let output = desk.read("output");
    let kept = output.lines().find_map(|line| line.strip_prefix("kept in")).unwrap().trim();
    desk.verify(&format!("--check {kept}/history.jsonl")).ends_with(1, "twice");
}

#[test]
fn a_run_without_faults_is_inconclusive() {
    let run = "--nodes 1 --seconds 1 --workload idempotent --faults none";
    Desk::new().verify(run).ends_with(1, "INCONCLUSIVE: no anomaly, but no fault landed");
}

#[test]
fn an_interrupted_run_leaves_no_process_and_no_file() {
    let desk = Desk::new();
    let nodes = || {
        let commands =
            fs::read_dir("/proc").unwrap().filter_map(|entry| fs::read(entry.ok()?.path().join("cmdline")).ok());
        commands.filter(|command| String::from_utf8_lossy(command).contains(desk.path("tmp").to_str().unwrap())).count()
    };
    let run = desk.verify("--nodes 2 --seconds 40 --workload idempotent --rate 20 --faults pause");
    run.await_text("now: pause");
    assert!(nodes() >= 2);
    run.interrupt();
    run.ends_with(1, "the run was interrupted");
    assert_eq!((nodes(), desk.temporary_files()), (0, 0));
}
