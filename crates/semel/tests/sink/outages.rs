//! An outage is waited out, and makes no dead letter.

use crate::support::*;

#[test]
fn postgres_crashes_under_load() {
    let server = Server::create();
    let rig = Rig::on(server.create_database());
    rig.database.run(LEDGER);
    server.crash();
    let mut sink = rig.start(&[]);
    sink.await_log("Connection refused");
    for round in 0..2 {
        server.start();
        rig.topic.write(numbered(round * 10_000..(round + 1) * 10_000));
        rig.await_rows(round * 10_000 + 1);
        server.crash();
    }
    rig.topic.write(numbered(20_000..21_000));
    server.start();
    rig.await_rows(21_000);
    sink.stop().assert(0, "stored 21000, dead letters 0");
    rig.assert_each_once(0..21_000);
}

#[test]
fn sqlite_is_locked_by_another_program() {
    let rig = Rig::on_sqlite();
    rig.database.run(LEDGER);
    let mut sink = rig.start(&[]);
    sink.await_log("reading");
    let lock = rig.database.sqlite_session();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    rig.topic.write(numbered(0..100));
    sink.await_log("database is locked");
    drop(lock);
    rig.await_rows(100);
    rig.assert_each_once(0..100);
}

#[test]
fn the_broker_is_killed() {
    let rig = Rig::on_sqlite();
    rig.database.run(LEDGER);
    rig.topic.write(numbered(0..5_000));
    let mut sink = rig.start(&[]);
    rig.await_rows(1);
    rig.broker.kill(1).unwrap();
    sink.await_log("the broker at");
    rig.broker.recover().unwrap();
    rig.topic.write(numbered(5_000..6_000));
    rig.await_rows(6_000);
    sink.stop().assert(0, "stored 6000,");
    rig.assert_each_once(0..6_000);
}

#[test]
fn a_commit_of_unknown_outcome_is_settled_by_the_offsets() {
    let (rig, server) = (Rig::on_postgres(), Server::shared().address());
    rig.database.run(LEDGER);
    let tap = Tap::before(server);
    let url = rig.database.url().replace(server, &tap.address);
    let fates = [(Fate::Lost, "did not take"), (Fate::Delivered, "took"), (Fate::DeliveredLate, "took")];
    for (round, (fate, verdict)) in fates.into_iter().enumerate() {
        let mut sink = Process::spawn(&mut rig.command(&url, "ledger", &[]));
        sink.await_log("reading");
        tap.cut_next_commit(fate);
        rig.topic.write(numbered(round * 100..(round + 1) * 100));
        sink.await_log(&format!("the unanswered commit {verdict} effect"));
        rig.await_rows((round + 1) * 100);
        sink.stop().assert(0, "stored 100,");
    }
    rig.assert_each_once(0..300);
}
