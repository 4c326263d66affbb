//! How records become rows.

use std::iter;

use wire::{
    batch::BatchBuilder,
    messages::{
        metadata::MetadataRequest,
        produce::{PartitionProduceData, ProduceRequest, TopicProduceData},
    },
};

use crate::support::*;

on_both_databases!(a_missing_table_takes_records_whole, names_and_values_stay_text, fields_meet_columns_by_name);

/// PostgreSQL takes a few rows by INSERT, and many by COPY.
const AMOUNTS: [usize; 2] = [1, 40];

fn a_missing_table_takes_records_whole(rig: Rig) {
    let at = |timestamp_ms, message| Message { partition: 1, timestamp_ms: Some(timestamp_ms), ..message };
    let mut first = keyed("k", b"\xff\0").header("h", "é").header("h", b"\xff");
    first.headers.push(("none", None));
    rig.topic.write([at(1_700_000_000_250, first), at(1_000, Message::default())]);
    rig.drain(&[]).assert(0, "creating the table");

    let rows = rig.database.rows(r#"SELECT key, value, "partition", "offset", time FROM ledger ORDER BY "offset""#);
    let postgres = [r"\x6b|\xff00|1|0|2023-11-14 22:13:20.25+00", "NULL|NULL|1|1|1970-01-01 00:00:01+00"];
    let sqlite = [r"k|\xff00|1|0|2023-11-14T22:13:20.250Z", "NULL|NULL|1|1|1970-01-01T00:00:01Z"];
    assert_eq!(rows, rig.database.either(postgres, sqlite));
    let headers = r#"[{"name":"h","value":"é"},{"name":"h","base64":"/w=="},{"name":"none","value":null}]"#;
    assert_eq!(rig.database.count(&format!("ledger WHERE headers = '{headers}'")), 1);

    rig.topic.write([value("not JSON")]);
    rig.drain(&[]).assert(0, "stored 1, dead letters 0");
}

fn names_and_values_stay_text(rig: Rig) {
    let (table, quoted) = (r#"a"; DROP TABLE other; --'$1"#, r#""a""; DROP TABLE other; --'$1""#);
    rig.database.run(&format!(r#"CREATE TABLE other (n int); CREATE TABLE {quoted} ("select" text, "x"",$2)" text)"#));
    let record = value(r#"{"select":"'); DROP TABLE other; --","x\",$2)":"\t\\N\r\n\\.\n\\","\n\u001b[2Jforged":1}"#);
    for amount in AMOUNTS {
        rig.topic.write(iter::repeat_n(record.clone(), amount));
        let exit = Process::spawn(&mut rig.command(&rig.database.url(), table, &["--until-end"])).await_exit();
        exit.assert(0, &format!("stored {amount},"));
        exit.assert(0, r#"the field "\n\u{1b}[2Jforged" is left out"#);
    }
    let rows = rig.database.rows(&format!("SELECT DISTINCT * FROM {quoted}"));
    assert_eq!(rows, ["'); DROP TABLE other; --|\t\\N\r\n\\.\n\\"]);
    assert_eq!(rig.database.count("other"), 0);
    Process::spawn(&mut rig.command(&rig.database.url(), "semel_offsets", &[])).await_exit().assert(1, "own tables");
}

fn fields_meet_columns_by_name(rig: Rig) {
    rig.database.run("CREATE TABLE ledger (n integer, payee text, state text DEFAULT 'new')");
    let records =
        [r#"{"state":"paid","PAYEE":"Zoë","n":1,"more":[]}"#, r#"{"n":2}"#, "\u{feff} {\"n\":3,\"state\":null}\r\n"];
    rig.topic.write(records.map(value));
    let sink = rig.start(&[]);
    rig.await_rows(3);
    rig.database.run("ALTER TABLE ledger ADD COLUMN note text");
    rig.topic.write([value(r#"{"n":4,"note":"late"}"#)]);
    rig.await_rows(4);
    sink.stop().assert(0, r#"the field "more" is left out"#);
    let rows = rig.database.rows("SELECT * FROM ledger ORDER BY n");
    assert_eq!(rows, ["1|Zoë|paid|NULL", "2|NULL|new|NULL", "3|NULL|NULL|NULL", "4|NULL|new|late"]);
}

/// Each case is a column's type, a field's JSON, and the cell that it makes.
#[track_caller]
fn assert_cells(rig: &Rig, cases: &[(&str, &str, &str)]) {
    let list = |item: &dyn Fn(usize) -> String| (0..cases.len()).map(item).collect::<Vec<_>>().join(",");
    rig.database.run(&format!("CREATE TABLE ledger ({})", list(&|at| format!("c{at} {}", cases[at].0))));
    let record = value(format!("{{{}}}", list(&|at| format!(r#""c{at}":{}"#, cases[at].1))));
    for amount in AMOUNTS {
        rig.topic.write(iter::repeat_n(record.clone(), amount));
        rig.drain(&[]).assert(0, "lag 0");
        rig.assert_reasons(&[]);
    }
    for (at, (kind, json, cell)) in cases.iter().enumerate() {
        let cast = rig.database.either("::text", "");
        assert_eq!(rig.database.rows(&format!("SELECT DISTINCT c{at}{cast} FROM ledger")), [*cell], "{json} as {kind}");
    }
}

#[test]
fn values_reach_postgres_exactly() {
    let long = "12345678901234567890123456789.123456789012345678901";
    let nested = r#"{"a": [0.10000000000000000001, {"b": null}], "c": "\"\\\n"}"#;
    let cases = [
        ("numeric", long, long),
        ("numeric(20,2)", "99999999999999.99", "99999999999999.99"),
        ("numeric(20,2)", r#""0.10""#, "0.10"),
        ("numeric", "1.5e-3", "0.0015"),
        ("money", "19.99", "$19.99"),
        ("bigint", "9007199254740993", "9007199254740993"),
        ("integer", "1.2e3", "1200"),
        ("float8", "0.1", "0.1"),
        ("text", "1.10", "1.10"),
        ("boolean", "true", "true"),
        ("timestamptz", r#""2024-03-01T01:30:00.123456+02:00""#, "2024-02-29 23:30:00.123456+00"),
        ("timestamptz", r#""2024-03-01 01:30:00""#, "2024-03-01 01:30:00+00"),
        ("timestamptz", "1700000000250", "2023-11-14 22:13:20.25+00"),
        ("timestamp", r#""2024-03-01T01:30:00+02:00""#, "2024-02-29 23:30:00"),
        ("date", r#""2024-02-29""#, "2024-02-29"),
        ("jsonb", nested, nested),
        ("json", nested, nested),
        ("text", nested, nested),
        ("jsonb", r#""text""#, r#""text""#),
        ("numeric[]", "[[0.10,null],[3,4]]", "{{0.10,NULL},{3,4}}"),
        ("text[]", r#"["a,\"b","NULL"]"#, r#"{"a,\"b","NULL"}"#),
        ("uuid", r#""00000000-0000-0000-0000-00000000000A""#, "00000000-0000-0000-0000-00000000000a"),
        ("bytea", r#""/wA=""#, r"\xff00"),
    ];
    assert_cells(&Rig::on_postgres(), &cases);
}

#[test]
fn values_reach_sqlite_exactly() {
    let long = "12345678901234567890123456789.123456789012345678900";
    let nested = r#"{"a": [0.10000000000000000001, {"b": null}]}"#;
    let cases = [
        ("TEXT", long, long),
        ("", long, long),
        ("INTEGER", "9007199254740993", "9007199254740993"),
        ("NUMERIC", "19.99", "19.99"),
        ("BOOLEAN", "true", "1"),
        ("TEXT", r#""007""#, "007"),
        ("TIMESTAMP", r#""2024-03-01T01:30:00+02:00""#, "2024-02-29T23:30:00Z"),
        ("DATETIME", "1700000000", "2023-11-14T22:13:20Z"),
        ("JSON", nested, nested),
        ("BLOB", r#""/wA=""#, r"\xff00"),
    ];
    assert_cells(&Rig::on_sqlite(), &cases);
}

#[test]
fn a_table_may_be_in_another_schema_and_fill_columns_itself() {
    let rig = Rig::on_postgres();
    rig.database.run(
        "CREATE SCHEMA books; CREATE TABLE books.ledger
         (id int GENERATED ALWAYS AS IDENTITY, at timestamptz, late bool GENERATED ALWAYS AS (at IS NULL) STORED)",
    );
    rig.topic.write([value(r#"{"at":1500}"#)]);
    let mut command = rig.command(&rig.database.url(), "Books.Ledger", &["--until-end", "--epoch-unit", "ms"]);
    Process::spawn(&mut command).await_exit().assert(0, "stored 1,");
    assert_eq!(rig.database.rows("SELECT * FROM books.ledger"), ["1|1970-01-01 00:00:01.5+00|f"]);
    // Another spelling is the same table, with the same offsets.
    let mut command = rig.command(&rig.database.url(), "books.ledger", &["--until-end"]);
    Process::spawn(&mut command).await_exit().assert(0, "stored 0,");
}

#[test]
fn a_header_whose_name_is_not_text_stops_nothing() {
    let rig = Rig::on_sqlite();
    let mut batch = BatchBuilder::new();
    batch.push(1000, None, Some(b"odd"), &[(b"a\xff", Some(b"v"))]);
    let mut client = admin::Client::connect(&rig.broker.bootstrap()).unwrap();
    let topic_id = client.call(&MetadataRequest { topics: None, ..Default::default() }).unwrap().topics[0].topic_id;
    let partition_data = vec![PartitionProduceData { index: 0, records: Some(batch.finish()) }];
    let topic_data = vec![TopicProduceData { name: TOPIC.into(), topic_id, partition_data }];
    client.call(&ProduceRequest { transactional_id: None, acks: -1, timeout_ms: 30_000, topic_data }).unwrap();

    rig.drain(&[]).assert(0, "stored 1, dead letters 0");
    assert_eq!(rig.database.rows("SELECT headers FROM ledger"), ["[{\"name\":\"a\u{fffd}\",\"value\":\"v\"}]"]);
}
