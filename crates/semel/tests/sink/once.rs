//! Each committed record makes one row, whatever happens to the sinks.

use std::{thread, time::Duration};

use crate::support::*;

on_both_databases!(kills_double_and_lose_nothing, twins_share_the_work, only_committed_records_up_to_the_stable_end);

fn kills_double_and_lose_nothing(rig: Rig) {
    const ROUND: usize = 3_000;
    const ROUNDS: usize = 8;
    rig.database.run(LEDGER);
    for round in 0..ROUNDS {
        rig.topic.write(numbered(round * ROUND..(round + 1) * ROUND));
        let mut sink = rig.start(&[]);
        sink.await_log("reading");
        thread::sleep(Duration::from_millis(25) * round as u32);
        sink.signal(Signal::KILL);
    }
    rig.drain(&[]).assert(0, "lag 0");
    rig.assert_each_once(0..ROUNDS * ROUND);
}

fn twins_share_the_work(rig: Rig) {
    rig.database.run(LEDGER);
    rig.topic.write(numbered(0..5_000));
    let mut sinks = [(); 3].map(|()| rig.start(&[]));
    sinks.iter_mut().for_each(|sink| sink.await_log("reading"));
    (5..10).for_each(|round| rig.topic.write(numbered(round * 1_000..(round + 1) * 1_000)));
    rig.await_rows(10_000);
    let stored = |sink: Process| {
        let exit = sink.stop();
        exit.assert(0, "dead letters 0");
        exit.log.rsplit_once("stored ").unwrap().1.split_once(',').unwrap().0.parse::<usize>().unwrap()
    };
    assert_eq!(sinks.map(stored).iter().sum::<usize>(), 10_000);
    rig.assert_each_once(0..10_000);
}

fn only_committed_records_up_to_the_stable_end(rig: Rig) {
    rig.database.run(LEDGER);
    rig.drain(&[]).assert(0, "stored 0, dead letters 0, duplicates 0, lag 0");
    rig.topic.begin("a", numbered(0..30)).commit();
    rig.topic.begin("a", numbered(1_000..1_030)).abort();
    let open = rig.topic.begin("a", numbered(30..60));
    rig.topic.write(numbered(60..90));
    rig.drain(&[]).assert(0, "stored 30,");
    rig.assert_each_once(0..30);

    open.commit();
    rig.topic.begin("a", numbered(1_000..1_030)).abort();
    rig.drain(&[]).assert(0, "stored 60, dead letters 0, duplicates 0, lag 0");
    rig.assert_each_once(0..90);
}

/// Makes a sink wait among its rows, for as long as the session that is returned lasts.
fn hold_at_row_50(rig: &Rig) -> semel_sink::postgres::Client {
    rig.database.run(&format!(
        "{LEDGER};
         CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql
             AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NEW; END';
         CREATE TRIGGER wait BEFORE INSERT ON ledger FOR EACH ROW WHEN (NEW.n = 50) EXECUTE FUNCTION wait()"
    ));
    let mut session = rig.database.postgres_session();
    session.batch_execute("SELECT pg_advisory_lock(1)").unwrap();
    session
}

fn await_held(rig: &Rig) {
    let waiting = "pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'";
    eventually("the sink is held", || rig.database.count(waiting) == 1);
}

#[test]
fn a_kill_among_the_rows_takes_them_back() {
    let rig = Rig::on_postgres();
    let hold = hold_at_row_50(&rig);
    rig.topic.write(numbered(0..100));
    let sink = rig.start(&[]);
    await_held(&rig);
    drop((sink, hold));
    rig.drain(&[]).assert(0, "lag 0");
    rig.assert_each_once(0..100);
}

#[test]
fn the_end_is_the_one_seen_at_the_start() {
    let rig = Rig::on_postgres();
    let hold = hold_at_row_50(&rig);
    rig.topic.write(numbered(0..100));
    let sink = rig.start(&["--until-end"]);
    await_held(&rig);
    rig.topic.write(numbered(100..200));
    drop(hold);
    sink.await_exit().assert(0, "stored 100,");
    rig.assert_each_once(0..100);
    rig.drain(&[]).assert(0, "stored 100,");
    rig.assert_each_once(0..200);
}

#[test]
fn a_zombie_inside_its_transaction_neither_blocks_nor_doubles() {
    let rig = Rig::on_postgres();
    let hold = hold_at_row_50(&rig);
    rig.topic.write(numbered(0..100));
    let zombie = rig.start(&[]);
    await_held(&rig);
    zombie.signal(Signal::STOP);
    drop(hold);
    rig.drain(&[]).assert(0, "ended the transaction of another sink");
    rig.assert_each_once(0..100);

    zombie.signal(Signal::CONT);
    rig.topic.write(numbered(100..200));
    rig.await_rows(200);
    zombie.stop().assert(0, "trying again");
    rig.assert_each_once(0..200);
}

#[test]
fn a_zombie_that_wakes_with_a_stale_batch_drops_it() {
    let rig = Rig::on_sqlite();
    rig.database.run(LEDGER);
    let mut zombie = rig.start(&[]);
    zombie.await_log("reading");
    let lock = rig.database.sqlite_session();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    rig.topic.write(numbered(0..100));
    thread::sleep(Duration::from_millis(500));
    zombie.signal(Signal::STOP);
    drop(lock);
    rig.drain(&[]).assert(0, "stored 100,");

    zombie.signal(Signal::CONT);
    rig.topic.write(numbered(100..200));
    rig.await_rows(200);
    zombie.stop().assert(0, "stored 100,");
    rig.assert_each_once(0..200);
}
