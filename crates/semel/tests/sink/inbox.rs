//! Deduplication by message id in the database.

use crate::support::*;

on_both_databases!(an_id_takes_effect_once, ids_are_pruned_by_age_but_not_while_a_duplicate_waits);

const HOUR: [&str; 2] = ["--dedup-window", "1h"];

fn payment(key: &str, id: &str, n: i32) -> Message {
    keyed(key, format!(r#"{{"n":{n}}}"#)).header("Idempotency-Key", id)
}

fn an_id_takes_effect_once(rig: Rig) {
    rig.database.run("CREATE TABLE ledger (n integer CHECK (n >= 0))");
    let without_id = value(r#"{"n":4}"#);
    rig.topic.write([payment("a", "1", 1), payment("a", "1", 91), payment("b", "1", 2), payment("a", "2", -1)]);
    // A dead letter leaves its id free.
    rig.topic.write([payment("a", "2", 3), without_id.clone(), without_id]);
    rig.drain(&HOUR).assert(0, "stored 5, dead letters 1, duplicates 1");
    rig.topic.write([Message { partition: 2, ..payment("a", "1", 92) }, payment("a", "2", 93)]);
    rig.drain(&HOUR).assert(0, "stored 0, dead letters 0, duplicates 2");
    assert_eq!(rig.database.rows("SELECT n FROM ledger ORDER BY n"), ["1", "2", "3", "4", "4"]);
}

fn ids_are_pruned_by_age_but_not_while_a_duplicate_waits(rig: Rig) {
    let age = || rig.database.run("UPDATE semel_inbox SET stored_at = '2000-01-01 00:00:00'");
    rig.database.run(LEDGER);
    rig.topic.write((0..600).map(|n| payment("a", &n.to_string(), n)));
    rig.drain(&HOUR).assert(0, "stored 600,");
    assert_eq!(rig.database.count("semel_inbox"), 600);
    age();
    rig.topic.write([payment("a", "0", 0), payment("a", "600", 600)]);
    rig.drain(&HOUR).assert(0, "stored 1, dead letters 0, duplicates 1");
    assert_eq!(rig.database.count("semel_inbox"), 1);

    let _sink = rig.start(&["--dedup-window", "1s"]);
    rig.topic.write([payment("a", "601", 601)]);
    rig.await_rows(602);
    eventually("a running sink empties the inbox", || rig.database.count("semel_inbox") == 0);
    rig.assert_each_once(0..602);
}

#[test]
fn the_id_may_be_another_header_or_the_key() {
    let rig = Rig::on_sqlite();
    rig.topic.write(["1", "1", "2"].map(|id| keyed("a", "").header("ce_id", id)));
    for (table, place, tally) in [("x", "header:CE_ID", "stored 2,"), ("y", "key", "stored 1,")] {
        let flags = ["--until-end", "--dedup-window", "7d", "--dedup-id", place];
        Process::spawn(&mut rig.command(&rig.database.url(), table, &flags)).await_exit().assert(0, tally);
    }
}
