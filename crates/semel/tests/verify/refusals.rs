use std::fs;

use crate::support::{Desk, closed_port};

#[test]
fn wrong_usage_names_its_cause() {
    let (desk, address) = (Desk::new(), closed_port());
    for (flags, cause) in [
        ("--nodes 1 --faults partition".into(), "needs at least two nodes"),
        ("--nodes 0".into(), "--nodes"),
        ("--seconds 0".into(), "--seconds"),
        ("--faults flood".into(), "kill, pause, partition, lost-ack"),
        ("--faults none,kill".into(), "cannot stand beside"),
        ("--check history --seconds 5".into(), "cannot be used with"),
        ("--json same --html same".into(), "two purposes"),
        ("--history /dev/null".into(), "must be a plain file"),
        (format!("--bootstrap {address} --nodes 3"), "cannot be used with"),
        (format!("--bootstrap {address} --faults kill"), "needs a cluster of its own"),
        (format!("--bootstrap {address} -X acks=1"), "it must be all"),
        (format!("--bootstrap {address} -X group.id=payments"), "sets it for itself"),
        (format!("--bootstrap {address} -X security.protocol=ssl"), "cannot read TLS"),
    ] {
        desk.verify(&flags).ends_with(2, cause);
    }
}

#[test]
fn an_unwritable_path_fails_before_the_run() {
    for flag in ["--json", "--html", "--history"] {
        let run = format!("--seconds 1000 {flag} nowhere/file");
        Desk::new().verify(&run).ends_with(1, "cannot write to nowhere/file: No such file or directory");
    }
}

#[test]
fn an_unreachable_cluster_costs_no_earlier_report() {
    let (desk, address) = (Desk::new(), closed_port());
    fs::write(desk.path("old"), "kept").unwrap();
    desk.verify(&format!("--bootstrap {address} --history old --json new")).ends_with(1, "Connection refused");
    assert!(desk.read("output").contains(&address));
    assert_eq!((&*desk.read("old"), desk.path("new").exists(), desk.temporary_files()), ("kept", false, 0));
}

#[test]
fn a_bad_history_is_refused_and_never_overwritten() {
    let desk = Desk::new();
    desk.verify("--check history").ends_with(1, "history: No such file");
    fs::write(desk.path("history"), "\nhello\n").unwrap();
    desk.verify("--check history --json ./history").ends_with(2, "two purposes");
    desk.verify("--check history").ends_with(1, "history: line 2: expected value");
}
