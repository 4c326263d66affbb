//! Turns lines into records.

use std::{
    collections::BTreeMap,
    io::{BufRead, Read},
    sync::mpsc::{self, Receiver},
    thread,
};

use serde_json::value::RawValue;

use crate::json;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const LINES_AHEAD: usize = 64;
/// JSON may spend six bytes on one.
const JSON_GROWTH: usize = 6;

#[derive(Default)]
pub struct Record {
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub id: Option<Vec<u8>>,
    pub headers: Vec<(String, Option<Vec<u8>>)>,
    pub timestamp_ms: Option<i64>,
}

pub enum Syntax {
    Values,
    /// A key, this separator, and a value.
    Keyed(String),
    Json,
}

/// How a line is read, and what a record is given unless it has its own.
pub struct Shape {
    pub syntax: Syntax,
    pub key: Option<String>,
    pub id: Option<String>,
    /// The field of a JSON value that holds the message id.
    pub id_field: Option<String>,
    pub headers: Vec<(String, String)>,
}

/// A line's number, and its record or what is wrong with it.
pub type Line = (usize, Result<Record, String>);

impl Shape {
    /// On a thread of its own, since the input may block for as long as it likes.
    pub(super) fn read(self, mut input: impl BufRead + Send + 'static, max_record_bytes: usize) -> Receiver<Line> {
        let (sender, lines) = mpsc::sync_channel(LINES_AHEAD);
        let is_json = matches!(self.syntax, Syntax::Json);
        let max_bytes = max_record_bytes * if is_json { JSON_GROWTH } else { 1 };
        thread::spawn(move || {
            for number in 1.. {
                let mut line = Vec::new();
                let record = match input.by_ref().take(max_bytes as u64 + 1).read_until(b'\n', &mut line) {
                    Ok(0) => break,
                    Ok(length) if length > max_bytes => Err(super::too_large(max_record_bytes)),
                    Ok(_) if is_json && content(&line, number).trim_ascii().is_empty() => continue,
                    Ok(_) => self.record(content(&line, number)),
                    Err(error) => Err(format!("it cannot be read: {error}")),
                };
                let is_last = record.is_err();
                if sender.send((number, record)).is_err() || is_last {
                    break;
                }
            }
        });
        lines
    }

    fn record(&self, line: &[u8]) -> Result<Record, String> {
        let mut record = match &self.syntax {
            Syntax::Values => Record { value: Some(line.into()), ..Record::default() },
            Syntax::Keyed(separator) => {
                let at = line.windows(separator.len()).position(|part| part == separator.as_bytes());
                let at = at.ok_or_else(|| format!("it has no {separator:?} after its key"))?;
                let (key, value) = (&line[..at], &line[at + separator.len()..]);
                Record { key: Some(key.into()), value: Some(value.into()), ..Record::default() }
            }
            Syntax::Json => json::read(line)?,
        };
        record.key = record.key.or_else(|| self.key.clone().map(Vec::from));
        record.id = record.id.or_else(|| self.id.clone().map(Vec::from));
        if let (None, Some(field)) = (&record.id, &self.id_field) {
            record.id = Some(field_of(record.value.as_deref().unwrap_or_default(), field)?);
        }
        record.headers.extend(self.headers.iter().map(|(name, value)| (name.clone(), Some(value.clone().into()))));
        Ok(record)
    }
}

/// Without what an editor adds.
fn content(line: &[u8], number: usize) -> &[u8] {
    let line = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line);
    line.strip_prefix(BYTE_ORDER_MARK).filter(|_| number == 1).unwrap_or(line)
}

fn field_of(value: &[u8], field: &str) -> Result<Vec<u8>, String> {
    let fields: BTreeMap<String, Option<&RawValue>> =
        serde_json::from_slice(value).map_err(|_| "its value is no JSON object, which --id-field needs")?;
    json::bytes_of(fields.get(field).copied().flatten().ok_or_else(|| format!("its value has no field {field:?}"))?)
}
