//! Wrong usage, secrets, TLS and progress.

use crate::support::*;

const SECRET: &str = "hunter2";

#[track_caller]
fn assert_discreet(exit: &Exit, status: i32, phrase: &str) {
    exit.assert(status, phrase);
    assert!(!exit.log.contains(SECRET), "{}", exit.log);
}

#[test]
fn wrong_usage_names_the_cause_and_no_secret() {
    let rig = Rig::on_sqlite();
    let urls = [
        ("mysql://me:hunter2@127.0.0.1/books", "must be postgres://"),
        ("postgres://me:hunter2@/books", "names no host"),
        ("postgres://me:hunter2@127.0.0.1:port/books", "URL cannot be used"),
        ("postgres://me:hunter2@127.0.0.1/books?sslmode=maybe", "sslmode must be"),
        ("sqlite://:memory:", "needs the path of a file"),
    ];
    for (url, cause) in urls {
        assert_discreet(&Process::spawn(&mut rig.command(url, "ledger", &[])).await_exit(), 2, cause);
    }
    let flags = [
        (["-X", "isolation.level=read_uncommitted"], "aborted records would be stored"),
        (["-X", "auto.offset.reset=latest"], "records could be skipped"),
        (["-X", "sasl.pasword=hunter2"], "is not a client setting"),
        (["--dedup-window", "5"], "expected a number above 0"),
        (["--dedup-id", "key"], "--dedup-window"),
        (["--key", "id"], "--upsert"),
    ];
    for (flags, cause) in flags {
        assert_discreet(&rig.drain(&flags), 2, cause);
    }
    let pattern = ["--topic", "^.*", "--to", &rig.database.url(), "--table", "ledger"];
    Process::spawn(&mut sink_command(&pattern)).await_exit().assert(2, "a topic's name");
}

#[test]
fn a_password_is_used_and_never_shown() {
    let rig = Rig::on_postgres();
    rig.database.run(&format!("CREATE ROLE clerk LOGIN PASSWORD '{SECRET}@/'; GRANT ALL ON SCHEMA public TO clerk"));
    rig.topic.write(numbered(0..10));
    let run = |user: &str, variables: &[(&str, &str)]| {
        let url = rig.database.url().replace("postgres@", &format!("{user}@"));
        let flags = ["--until-end", "-X", "sasl.password=hunter2", "-X", "debug=all"];
        Process::spawn(rig.command(&url, "ledger", &flags).envs(variables.iter().copied())).await_exit()
    };
    assert_discreet(&run("clerk:hunter2", &[]), 1, "password authentication failed");
    assert_discreet(&run("clerk:hunter2%40%2F", &[]), 0, "stored 10,");
    assert_discreet(&run("clerk", &[("PGPASSWORD", "hunter2@/")]), 0, "stored 0,");
}

#[test]
fn postgres_is_reached_over_tls_and_its_certificate_checked() {
    let rig = Rig::on_postgres();
    rig.topic.write(numbered(0..100));
    let run = |host: &str, mode: &str| {
        let url = rig.database.url().replace("127.0.0.1", host).replace("disable", mode);
        Process::spawn(&mut rig.command(&url, "ledger", &["--until-end"])).await_exit()
    };
    let trusting = format!("verify-full&sslrootcert={}", Server::shared().certificate().display());
    run("localhost", "verify-full").assert(1, "certificate verify failed");
    run("127.0.0.1", &trusting).assert(1, "certificate verify failed");
    run("localhost", &trusting).assert(0, "stored 100,");
    run("127.0.0.1", "require").assert(0, "stored 0,");
}

#[test]
fn progress_and_lag_are_logged() {
    let rig = Rig::on_sqlite();
    rig.topic.write(numbered(0..100));
    let mut sink = rig.start(&[]);
    sink.await_log("partitions 3, lag 100");
    sink.await_log("lag 0, stored 100, dead letters 0, duplicates 0");
    sink.stop().assert(0, "stored 100, dead letters 0, duplicates 0, lag 0");
}
