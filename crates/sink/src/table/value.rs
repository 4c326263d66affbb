//! One JSON value into one column. What would change on the way is refused.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::value::RawValue;

use super::{
    decimal::{Decimal, faithful_float},
    time::{self, EpochUnit},
};
use crate::database::{Cell, Kind};

/// PostgreSQL's limit.
const MAX_DIMENSIONS: usize = 6;

/// The reason completes a sentence that begins with the field's name.
pub type Converted<'a> = Result<Cell<'a>, Cow<'static, str>>;

/// `json` is one valid JSON value.
pub fn from_json<'a>(json: &'a str, kind: &Kind, unit: EpochUnit) -> Converted<'a> {
    match (json.as_bytes()[0], kind) {
        (b'n', _) => Ok(Cell::Null),
        (b'-' | b'0'..=b'9', _) => from_number(json, kind, unit),
        (_, Kind::Json | Kind::LooseJson) => Ok(json.into()),
        (b'"', _) => from_string(unquoted(json)?, kind),
        (b't' | b'f', Kind::Boolean | Kind::IntegerOrBoolean | Kind::Loose | Kind::Untyped) => {
            Ok(Cell::Boolean(json == "true"))
        }
        (b'[', Kind::Array(element)) => {
            let mut literal = String::new();
            write_array(json, element, unit, 1, &mut literal)?;
            Ok(Cell::Text(literal.into()))
        }
        (_, Kind::Text | Kind::Loose | Kind::Untyped) => Ok(json.into()),
        _ => Err(expected(kind)),
    }
}

pub fn unquoted(json: &str) -> Result<Cow<'_, str>, &'static str> {
    if !json.contains('\\') {
        return Ok(json[1..json.len() - 1].into());
    }
    serde_json::from_str::<String>(json).map(Cow::Owned).map_err(|_| "holds half of a surrogate pair")
}

pub fn from_string<'a>(text: Cow<'a, str>, kind: &Kind) -> Converted<'a> {
    let cell = match kind {
        Kind::Text | Kind::Other | Kind::Untyped => Some(Cell::Text(text)),
        Kind::Json | Kind::LooseJson => Some(Cell::Text(serde_json::Value::from(text).to_string().into())),
        // SQLite would make a number of it, and so 7 of "007".
        Kind::Loose if Decimal::parse(text.trim()).is_some() => match loose_number(&text) {
            Ok(Cell::Integer(number)) if number.to_string() == text => Some(Cell::Integer(number)),
            Ok(Cell::Float(number)) if number.to_string() == text => Some(Cell::Float(number)),
            _ => return Err("would be changed into a number by its column; declare the column TEXT".into()),
        },
        Kind::Loose => Some(Cell::Text(text)),
        Kind::Boolean => text.parse().ok().map(Cell::Boolean),
        Kind::Bytes => BASE64_STANDARD.decode(&*text).ok().map(|bytes| Cell::Bytes(bytes.into())),
        Kind::Timestamp { zoned } => time::from_text(text, *zoned).map(Cell::Text),
        Kind::Date => time::date(&text).map(|_| Cell::Text(text)),
        Kind::Array(_) => None,
        // Careful producers send money as a string.
        Kind::Integer | Kind::IntegerOrBoolean | Kind::Decimal { .. } | Kind::Float | Kind::LooseNumber => {
            return from_number(&text, kind, EpochUnit::Auto).map(Cell::into_owned);
        }
    };
    cell.ok_or_else(|| expected(kind))
}

fn from_number<'a>(text: &'a str, kind: &Kind, unit: EpochUnit) -> Converted<'a> {
    let decimal = || Decimal::parse(text).ok_or_else(|| expected(kind));
    match kind {
        Kind::Text | Kind::Json | Kind::Other => Ok(text.into()),
        Kind::Integer | Kind::IntegerOrBoolean => {
            let integer = text.parse().ok().or_else(|| Decimal::parse(text)?.integer());
            integer.map(Cell::Integer).ok_or_else(|| expected(kind))
        }
        Kind::Decimal { scale } => match (decimal()?, *scale) {
            (number, Some(scale)) if !number.fits_scale(scale) => {
                Err(format!("would be rounded, since its column keeps {scale} decimal places").into())
            }
            _ => Ok(text.into()),
        },
        Kind::Float => decimal().and_then(|_| float(text)),
        Kind::Loose | Kind::LooseJson | Kind::LooseNumber => decimal().and_then(|_| loose_number(text)),
        Kind::Untyped => Ok(loose_number(text).unwrap_or(text.into())),
        Kind::Boolean if matches!(text, "0" | "1") => Ok(Cell::Boolean(text == "1")),
        Kind::Timestamp { .. } => {
            time::from_epoch(&decimal()?, unit).map(|time| Cell::Text(time.into())).ok_or_else(|| expected(kind))
        }
        Kind::Boolean | Kind::Bytes | Kind::Date | Kind::Array(_) => Err(expected(kind)),
    }
}

fn loose_number(text: &str) -> Converted<'static> {
    Decimal::parse(text)
        .and_then(|number| number.integer())
        .map_or_else(|| float(text), |number| Ok(Cell::Integer(number)))
}

fn float(text: &str) -> Converted<'static> {
    let rounded = "would be rounded, since its column holds floats; numeric is exact in PostgreSQL, and TEXT in SQLite";
    faithful_float(text).map(Cell::Float).ok_or(rounded.into())
}

fn write_array(
    json: &str,
    kind: &Kind,
    unit: EpochUnit,
    dimension: usize,
    literal: &mut String,
) -> Result<(), Cow<'static, str>> {
    if dimension > MAX_DIMENSIONS {
        return Err(format!("has more than {MAX_DIMENSIONS} dimensions").into());
    }
    let elements: Vec<&RawValue> = serde_json::from_str(json).map_err(|error| error.to_string())?;
    literal.push('{');
    for (index, element) in elements.into_iter().map(RawValue::get).enumerate() {
        if index > 0 {
            literal.push(',');
        }
        if element.starts_with('[') && *kind != Kind::Json {
            write_array(element, kind, unit, dimension + 1, literal)?;
            continue;
        }
        match from_json(element, kind, unit).map_err(|reason| format!("has an element that {reason}"))?.text() {
            Some(text) => literal.extend(["\"", &text.replace('\\', r"\\").replace('"', "\\\""), "\""]),
            None => literal.push_str("NULL"),
        }
    }
    literal.push('}');
    Ok(())
}

fn expected(kind: &Kind) -> Cow<'static, str> {
    Cow::Borrowed(match kind {
        Kind::Integer | Kind::IntegerOrBoolean => "is not an integer of at most 64 bits",
        Kind::Decimal { .. } | Kind::Float | Kind::LooseNumber => "is not a number",
        Kind::Boolean => "is not true or false",
        Kind::Bytes => "is not a string in base64",
        Kind::Timestamp { .. } => "is not a time in RFC 3339, nor a count since 1970",
        Kind::Date => "is not a date as YYYY-MM-DD",
        Kind::Array(_) => "is not an array",
        _ => "is not a value that its column takes",
    })
}
