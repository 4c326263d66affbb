//! One record into one row.

use serde::de::IgnoredAny;

use super::{
    EpochUnit,
    fields::Fields,
    value::{self, Converted},
};
use crate::{
    Record,
    database::{Cell, Column, Dialect, Kind, Row, Table},
    envelope,
};

const BYTE_ORDER_MARK: char = '\u{feff}';

pub struct Mapping<'t> {
    pub table: &'t Table,
    pub dialect: &'t Dialect,
    pub fields: &'t mut Fields,
    /// Where the table has `envelope::COLUMNS`, if it has them all.
    pub envelope: Option<&'t [usize]>,
    pub epoch_unit: EpochUnit,
}

impl Mapping<'_> {
    /// The error is the dead letter's reason.
    pub fn row<'a>(&mut self, record: &Record<'a>) -> Result<Row<'a>, String> {
        let table = self.table;
        let deletes = record.value.is_none() && !table.key.is_empty();
        let mut cells = match (self.envelope, record.value) {
            (Some(places), _) => self.whole(record, places)?,
            (None, Some(value)) => self.by_name(value)?,
            (None, None) if deletes => vec![Cell::Default; table.columns.len()],
            (None, None) => return Err("it has no value; with --upsert, such a record deletes by its key".into()),
        };
        if table.key.iter().any(|column| !cells[*column].is_given()) {
            self.fill_from_key(record.key.ok_or("it has no key, and its value does not name the row")?, &mut cells)?;
        }
        for (index, (cell, column)) in cells.iter_mut().zip(&table.columns).enumerate() {
            match cell {
                Cell::Default | Cell::Null if table.key.contains(&index) => {
                    return Err(format!("it has nothing for the key column {:?}", column.name));
                }
                _ if deletes && !table.key.contains(&index) => *cell = Cell::Default,
                Cell::Default if !column.has_default && self.envelope.is_none() => *cell = Cell::Null,
                _ => {}
            }
        }
        Ok(Row { cells, deletes })
    }

    fn by_name<'a>(&mut self, value: &'a [u8]) -> Result<Vec<Cell<'a>>, String> {
        let json = str::from_utf8(value).map_err(|error| format!("the value is not JSON: {error}"))?;
        let json = json.trim_start_matches(BYTE_ORDER_MARK);
        let fields = self.fields.of(json).map_err(|error| match serde_json::from_str::<IgnoredAny>(json) {
            Err(error) => format!("the value is not JSON: {error}"),
            Ok(_) if !json.trim_start().starts_with('{') => "the value is JSON, but not an object".into(),
            Ok(_) => error.to_string(),
        })?;
        if fields.iter().all(Option::is_none) {
            return Err("none of its fields is a column of the table".into());
        }
        let mut cells = Vec::with_capacity(fields.len());
        for (field, column) in fields.iter().zip(&self.table.columns) {
            cells.push(match field {
                Some(field) => named("field", column, value::from_json(field.json, &column.kind, self.epoch_unit))?,
                None => Cell::Default,
            });
        }
        Ok(cells)
    }

    /// A key is an object with the key's columns as fields. For one column, it may also be a JSON string or plain text.
    fn fill_from_key<'a>(&mut self, key: &'a [u8], cells: &mut [Cell<'a>]) -> Result<(), String> {
        let text = str::from_utf8(key).ok();
        let fields = text.and_then(|text| self.fields.of(text).ok()).unwrap_or_default();
        for &index in &self.table.key {
            let column = &self.table.columns[index];
            let from_json = |json| value::from_json(json, &column.kind, self.epoch_unit);
            let converted = match (fields.get(index).copied().flatten(), text) {
                _ if cells[index].is_given() => continue,
                (Some(field), _) => from_json(field.json),
                _ if self.table.key.len() > 1 => continue,
                _ if column.kind == Kind::Bytes => Ok(Cell::Bytes(key.into())),
                (None, Some(text)) if is_json_string(text) => from_json(text),
                (None, Some(text)) => value::from_string(text.into(), &column.kind),
                (None, None) => Err("is not UTF-8".into()),
            };
            cells[index] = named("key for", column, converted)?;
        }
        Ok(())
    }

    /// The table may be the user's own, with other types than the sink would have chosen.
    fn whole<'a>(&self, record: &Record<'a>, places: &[usize]) -> Result<Vec<Cell<'a>>, String> {
        let mut cells = vec![Cell::Default; self.table.columns.len()];
        let [key, value, others @ ..] = envelope::cells(record, self.dialect);
        for (index, (cell, bytes)) in places.iter().zip([(key, record.key), (value, record.value)]) {
            let column = &self.table.columns[*index];
            let converted = match (&column.kind, bytes) {
                (Kind::Untyped, _) | (_, None) => Ok(cell),
                (Kind::Bytes, Some(bytes)) => Ok(Cell::Bytes(bytes.into())),
                (kind, Some(bytes)) => match envelope::text(bytes) {
                    Some(text) if matches!(kind, Kind::Json | Kind::LooseJson) => self.document(text, kind),
                    Some(text) => value::from_string(text.into(), kind),
                    None => Err("is not text".into()),
                },
            };
            cells[*index] = named("record's", column, converted)?;
        }
        for (index, cell) in places[2..].iter().zip(others) {
            cells[*index] = cell;
        }
        Ok(cells)
    }

    fn document<'a>(&self, text: &'a str, kind: &Kind) -> Converted<'a> {
        serde_json::from_str::<IgnoredAny>(text).map_err(|error| format!("is not JSON: {error}"))?;
        value::from_json(text.trim(), kind, self.epoch_unit)
    }
}

fn is_json_string(text: &str) -> bool {
    text.starts_with('"') && text.ends_with('"') && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

fn named<'a>(part: &str, column: &Column, converted: Converted<'a>) -> Result<Cell<'a>, String> {
    converted.map_err(|reason| format!("the {part} {:?} {reason}", column.name))
}
