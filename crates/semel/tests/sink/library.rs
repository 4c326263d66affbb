//! A caller's handler runs inside the transaction.

use std::thread;

use semel_sink::{Destination, Ending, Error, Failure, Record, Settings, Sink, Tally};

use crate::support::*;

on_both_databases!(
    a_handlers_work_counts_once,
    a_fatal_failure_stops_the_sink_and_loses_nothing,
    another_thread_stops_it
);

fn sink(rig: &Rig) -> Sink {
    rig.database.run("CREATE TABLE IF NOT EXISTS ledger (n bigint)");
    Sink::new(Settings::new(&rig.broker.bootstrap()[0]), TOPIC, "sums").unwrap()
}

/// Stores each record's offset, and only then asks `verdict`, so that a failure has something to undo.
fn run(rig: &Rig, sink: &Sink, mut verdict: impl FnMut(&Record) -> Result<(), Failure>) -> Result<Ending, Error> {
    const INSERT: &str = "INSERT INTO ledger VALUES ($1)";
    match Destination::new(&rig.database.url())? {
        Destination::Postgres(database) => sink.run_in_postgres(&database, |transaction, record| {
            transaction.execute(INSERT, &[&record.offset])?;
            verdict(record)
        }),
        Destination::Sqlite(database) => sink.run_in_sqlite(&database, |transaction, record| {
            transaction.execute(INSERT, [record.offset])?;
            verdict(record)
        }),
    }
}

fn a_handlers_work_counts_once(rig: Rig) {
    rig.topic.write(["fine", "flaky", "fine", "bad", "fine"].map(|kind| value("").header("kind", kind)));
    let (sink, mut outages) = (sink(&rig).until_end(true), 0..2);
    let ending = run(&rig, &sink, |record| match record.header("kind") {
        Some(b"bad") => Err(Failure::record("no such account")),
        Some(b"flaky") if outages.next().is_some() => Err(Failure::Outage("not now".into())),
        _ => Ok(()),
    });
    assert_eq!(ending.unwrap(), Ending::ReachedEnd);
    assert_eq!(sink.progress().tally(), Tally { stored: 4, dead_letters: 1, duplicates: 0 });
    assert_eq!(rig.database.rows("SELECT n FROM ledger ORDER BY n"), ["0", "1", "2", "4"]);
    rig.assert_reasons(&["no such account"]);
}

fn a_fatal_failure_stops_the_sink_and_loses_nothing(rig: Rig) {
    rig.topic.write(["a", "b", "c"].map(value));
    let sink = sink(&rig).until_end(true);
    let stop_at_last = |record: &Record| if record.offset == 2 { Err(Failure::Fatal("a bug".into())) } else { Ok(()) };
    assert!(run(&rig, &sink, stop_at_last).unwrap_err().to_string().contains("a bug"));
    assert_eq!(run(&rig, &sink, |_| Ok(())).unwrap(), Ending::ReachedEnd);
    rig.assert_each_once(0..3);
}

fn another_thread_stops_it(rig: Rig) {
    rig.topic.write([value("a")]);
    let sink = sink(&rig);
    let stopper = sink.clone();
    thread::spawn(move || {
        eventually("the record is stored", || stopper.progress().tally().stored == 1);
        stopper.stop();
    });
    assert_eq!(run(&rig, &sink, |_| Ok(())).unwrap(), Ending::Stopped);
    assert_eq!(sink.progress().lag(), Some(0));
}
