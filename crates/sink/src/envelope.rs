//! A whole record as a row: in a table that the sink creates, and among the dead letters.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::{
    Record,
    database::{Cell, Dialect},
    table::time,
};

pub const COLUMNS: [&str; 6] = ["key", "value", "headers", "partition", "offset", "time"];

pub fn definitions(Dialect { bytes, json, time, .. }: &Dialect) -> String {
    format!(
        r#""key" {bytes}, "value" {bytes}, "headers" {json} NOT NULL,
           "partition" integer NOT NULL, "offset" bigint NOT NULL, "time" {time}"#
    )
}

/// In the order of `COLUMNS`.
pub fn cells<'a>(record: &Record<'a>, dialect: &Dialect) -> [Cell<'a>; 6] {
    let bytes = |bytes: Option<&'a [u8]>| match bytes {
        None => Cell::Null,
        // A column without a type takes either, and text is what queries compare with.
        Some(bytes) if dialect.bytes.is_empty() => text(bytes).map_or(Cell::Bytes(bytes.into()), Cell::from),
        Some(bytes) => Cell::Bytes(bytes.into()),
    };
    [
        bytes(record.key),
        bytes(record.value),
        Cell::Text(headers(record).into()),
        Cell::Integer(record.partition.into()),
        Cell::Integer(record.offset),
        record.timestamp_ms.and_then(time::from_milliseconds).map_or(Cell::Null, |time| Cell::Text(time.into())),
    ]
}

pub fn text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

/// A list, since names may repeat and their order counts.
fn headers(record: &Record) -> String {
    let header = |(name, value): (&str, Option<&[u8]>)| match value.map(|value| text(value).ok_or(value)).transpose() {
        Ok(text) => format!(r#"{{"name":{},"value":{}}}"#, Value::from(name), Value::from(text)),
        Err(bytes) => format!(r#"{{"name":{},"base64":"{}"}}"#, Value::from(name), BASE64_STANDARD.encode(bytes)),
    };
    format!("[{}]", record.headers().map(header).collect::<Vec<_>>().join(","))
}
