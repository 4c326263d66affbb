//! A record that cannot be stored is set aside, and the rest go on.

use crate::support::*;

on_both_databases!(
    each_bad_record_is_kept_once_with_its_reason,
    a_constraint_that_fails_at_commit_blames_only_its_record,
    a_trigger_may_refuse_a_record,
);

fn good(n: usize) -> Message {
    value(format!(r#"{{"n":{n}}}"#))
}

fn each_bad_record_is_kept_once_with_its_reason(rig: Rig) {
    rig.database.run("CREATE TABLE ledger (n integer NOT NULL UNIQUE CHECK (n >= 0), sum numeric(30,2), at timestamp)");
    let bad = [
        (keyed("k", "{oops").header("h", "v"), "not JSON"),
        (value(b"\xff\0"), "not JSON"),
        (value(""), "not JSON"),
        (value("[1]"), "not an object"),
        (value("[".repeat(100_000)), "not JSON"),
        (tombstone("k"), "no value"),
        (value(r#"{"m":1}"#), "none of its fields"),
        (value(r#"{"n":"seven"}"#), r#""n" is not an integer"#),
        (value(r#"{"n":1000.5}"#), r#""n" is not an integer"#),
        (value(r#"{"n":1000,"n":1001}"#), "two values"),
        (value(r#"{"n":1000,"sum":12345678901234567.891}"#), r#""sum" would be rounded"#),
        (value(r#"{"n":1000,"at":"now"}"#), r#""at" is not a time"#),
        (value(r#"{"sum":1}"#), rig.database.either("not-null constraint", "NOT NULL constraint")),
        (value(r#"{"n":-1}"#), rig.database.either("check constraint", "CHECK constraint")),
        (good(0), rig.database.either("unique constraint", "UNIQUE constraint")),
    ];
    let mixed =
        bad.iter().zip(0..).map(|((message, _), at)| (at * 40..at * 40 + 40).map(good).chain([message.clone()]));
    rig.topic.write(mixed.flatten());
    rig.drain(&[]).assert(0, "stored 600, dead letters 15");
    rig.drain(&[]).assert(0, "stored 0, dead letters 0");

    rig.assert_reasons(&bad.map(|(_, reason)| reason));
    assert_eq!(rig.database.count("ledger"), 600);
    let first = r#"target = 'ledger' AND topic = 't' AND "partition" = 0 AND "offset" = 40
                   AND key = 'k' AND value = '{oops' AND headers = '[{"name":"h","value":"v"}]'"#;
    assert_eq!(rig.database.count(&format!("semel_dead_letters WHERE {first}")), 1);
}

fn a_constraint_that_fails_at_commit_blames_only_its_record(rig: Rig) {
    rig.database.run(
        "CREATE TABLE accounts (n integer PRIMARY KEY); INSERT INTO accounts VALUES (1);
         CREATE TABLE ledger (n integer REFERENCES accounts DEFERRABLE INITIALLY DEFERRED)",
    );
    rig.topic.write((0..50).map(|at| good(if at == 33 { 2 } else { 1 })));
    rig.drain(&[]).assert(0, "stored 49, dead letters 1");
    assert_eq!(rig.database.count("ledger"), 49);
    assert_eq!(rig.database.rows(r#"SELECT "offset" FROM semel_dead_letters"#), ["33"]);
}

fn a_trigger_may_refuse_a_record(rig: Rig) {
    rig.database.run(LEDGER);
    rig.database.run(rig.database.either(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'unlucky'; END $$;
         CREATE TRIGGER refuse BEFORE INSERT ON ledger FOR EACH ROW WHEN (NEW.n = 13) EXECUTE FUNCTION refuse()",
        "CREATE TRIGGER refuse BEFORE INSERT ON ledger WHEN NEW.n = 13 BEGIN SELECT RAISE(ROLLBACK, 'unlucky'); END",
    ));
    rig.topic.write((0..50).map(good));
    rig.drain(&[]).assert(0, "stored 49, dead letters 1");
    assert_eq!(rig.database.count("ledger"), 49);
    rig.assert_reasons(&["unlucky"]);
}

#[test]
fn what_only_postgres_can_judge_is_a_dead_letter_too() {
    let rig = Rig::on_postgres();
    rig.database.run("CREATE TABLE ledger (n smallint, code varchar(3), id uuid, more jsonb)");
    let bad =
        [r#"{"n":40000}"#, r#"{"code":"long"}"#, r#"{"code":"\u0000"}"#, r#"{"id":"x"}"#, r#"{"more":["\u0000"]}"#];
    rig.topic.write((0..30).map(good).chain(bad.map(value)).chain((30..60).map(good)));
    rig.drain(&[]).assert(0, "stored 60, dead letters 5");
    rig.assert_reasons(&["out of range", "too long", "0x00", "type uuid", "Unicode escape"]);
}

#[test]
fn a_fault_of_the_database_is_not_blamed_on_records() {
    let rig = Rig::on_postgres();
    rig.database.run(&format!(
        "{LEDGER};
         CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit VALUES (1); RETURN NEW; END';
         CREATE TRIGGER audit BEFORE INSERT ON ledger FOR EACH ROW EXECUTE FUNCTION audit()"
    ));
    rig.topic.write(numbered(0..50));
    rig.drain(&[]).assert(1, r#"relation "audit" does not exist"#);
    rig.database.run("CREATE TABLE audit (n integer)");
    rig.drain(&[]).assert(0, "stored 50,");
    rig.assert_each_once(0..50);
}
