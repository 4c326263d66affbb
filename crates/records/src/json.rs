//! A record as one line of JSON. What `consume` writes, `produce` reads.
//!
//! Bytes that are not UTF-8 go in base64, in a field of another name, so that neither can pass for the other.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use rdkafka::{Message, message::BorrowedMessage};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::value::RawValue;

use crate::produce::Record;

#[derive(Serialize)]
struct Written<'a> {
    topic: &'a str,
    partition: i32,
    offset: i64,
    timestamp_ms: Option<i64>,
    #[serde(flatten)]
    key: Key<'a>,
    #[serde(flatten)]
    value: Value<'a>,
    headers: Vec<WrittenHeader<'a>>,
}

#[derive(Serialize)]
struct WrittenHeader<'a> {
    name: Cow<'a, str>,
    #[serde(flatten)]
    value: Value<'a>,
}

#[derive(Serialize)]
enum Key<'a> {
    #[serde(rename = "key")]
    Text(Option<&'a str>),
    #[serde(rename = "key_base64")]
    Binary(String),
}

#[derive(Serialize)]
enum Value<'a> {
    #[serde(rename = "value")]
    Text(Option<&'a str>),
    #[serde(rename = "value_base64")]
    Binary(String),
}

fn encode<'a, T>(bytes: Option<&'a [u8]>, text: fn(Option<&'a str>) -> T, binary: fn(String) -> T) -> T {
    let decoded = bytes.map(|bytes| str::from_utf8(bytes).map_err(|_| BASE64_STANDARD.encode(bytes)));
    decoded.transpose().map_or_else(binary, text)
}

pub fn write(out: &mut impl Write, message: &BorrowedMessage) -> io::Result<()> {
    let header = |(name, value)| WrittenHeader { name, value: encode(value, Value::Text, Value::Binary) };
    let written = Written {
        topic: message.topic(),
        partition: message.partition(),
        offset: message.offset(),
        timestamp_ms: message.timestamp().to_millis(),
        key: encode(message.key(), Key::Text, Key::Binary),
        value: encode(message.payload(), Value::Text, Value::Binary),
        headers: semel_client::headers(message).map(header).collect(),
    };
    Ok(serde_json::to_writer(out, &written)?)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Read<'a> {
    #[serde(borrow)]
    key: Option<&'a RawValue>,
    key_base64: Option<String>,
    #[serde(borrow)]
    value: Option<&'a RawValue>,
    value_base64: Option<String>,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow, default)]
    headers: Vec<ReadHeader<'a>>,
    timestamp_ms: Option<i64>,
    // Where a consumed record came from, which does not bind its copy.
    #[serde(default, rename = "topic")]
    _topic: IgnoredAny,
    #[serde(default, rename = "partition")]
    _partition: IgnoredAny,
    #[serde(default, rename = "offset")]
    _offset: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReadHeader<'a> {
    name: String,
    #[serde(borrow)]
    value: Option<&'a RawValue>,
    value_base64: Option<String>,
}

pub fn read(line: &[u8]) -> Result<Record, String> {
    let unfit = |cause: &str| format!(r#"it is not a record such as {{"key":"k","value":"v"}}: {cause}"#);
    // serde would take a list for the fields in order.
    if !line.trim_ascii_start().starts_with(b"{") {
        return Err(unfit("it is no JSON object"));
    }
    let read: Read = serde_json::from_slice(line).map_err(|error| unfit(&error.to_string().replace("line 1 ", "")))?;
    let header = |header: ReadHeader| Ok((header.name, decode("a header's value", header.value, header.value_base64)?));
    Ok(Record {
        key: decode("key", read.key, read.key_base64)?,
        value: decode("value", read.value, read.value_base64)?,
        id: read.id.map(bytes_of).transpose()?,
        headers: read.headers.into_iter().map(header).collect::<Result<_, String>>()?,
        timestamp_ms: read.timestamp_ms,
    })
}

fn decode(field: &str, text: Option<&RawValue>, base64: Option<String>) -> Result<Option<Vec<u8>>, String> {
    match (text, base64) {
        (Some(_), Some(_)) => Err(format!("{field} is given both as text and in base64")),
        (None, Some(base64)) => BASE64_STANDARD.decode(base64).map(Some).map_err(|_| format!("{field} is not base64")),
        (text, None) => text.map(bytes_of).transpose(),
    }
}

/// A string's content, or any other value as it is written.
pub fn bytes_of(value: &RawValue) -> Result<Vec<u8>, String> {
    if value.get().starts_with('"') {
        serde_json::from_str::<String>(value.get())
            .map(Vec::from)
            .map_err(|error| format!("a string is unfit: {error}"))
    } else {
        Ok(value.get().into())
    }
}
