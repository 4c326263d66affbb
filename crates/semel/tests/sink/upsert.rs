//! `--upsert`.

use crate::support::*;

on_both_databases!(
    the_last_record_of_a_key_wins,
    a_key_may_be_several_unique_columns,
    a_created_table_is_keyed_by_the_records_key,
);

fn the_last_record_of_a_key_wins(rig: Rig) {
    rig.database.run("CREATE TABLE ledger (id integer PRIMARY KEY, n integer CHECK (n >= 0), note text)");
    rig.topic.write((0..600).map(|n| keyed(&(n % 4).to_string(), format!(r#"{{"n":{n},"note":"old"}}"#))));
    let last = [tombstone("0"), tombstone("1"), keyed("1", r#"{"n":7}"#), keyed("2", r#"{"n":-1}"#), tombstone("9")];
    rig.topic.write(last.into_iter().chain([value(r#"{"id":3,"n":8}"#), value(r#"{"n":9}"#)]));
    rig.drain(&["--upsert"]).assert(0, "dead letters 2");
    assert_eq!(rig.database.rows("SELECT * FROM ledger ORDER BY id"), ["1|7|NULL", "2|598|old", "3|8|NULL"]);
    rig.assert_reasons(&["constraint", "it has no key"]);
}

fn a_key_may_be_several_unique_columns(rig: Rig) {
    rig.database.run("CREATE TABLE ledger (a integer, b text, n integer, UNIQUE (a, b))");
    let rows = [r#"{"a":1,"b":"x","n":1}"#, r#"{"a":1,"b":"y","n":2}"#, r#"{"a":1,"b":"x","n":3}"#];
    rig.topic.write(rows.map(value).into_iter().chain([tombstone(r#"{"a":1,"b":"y"}"#), tombstone(r#"{"a":1}"#)]));
    rig.drain(&["--upsert"]).assert(1, "has no primary key");
    rig.drain(&["--upsert", "--key", "a"]).assert(1, "cannot upsert");
    rig.drain(&["--upsert", "--key", "a,b"]).assert(0, "stored 4,");
    assert_eq!(rig.database.rows("SELECT * FROM ledger"), ["1|x|3"]);
    rig.assert_reasons(&[r#"nothing for the key column "b""#]);
}

fn a_created_table_is_keyed_by_the_records_key(rig: Rig) {
    rig.topic.write([keyed("a", "1"), keyed("b", "2"), keyed("a", "3"), tombstone("b")]);
    rig.drain(&["--upsert"]).assert(0, "stored 4,");
    assert_eq!(rig.database.rows("SELECT key, value FROM ledger"), [rig.database.either(r"\x61|\x33", "a|3")]);
}
