//! The SQL that changes rows, which both databases speak. Names are quoted, and values bound.

use std::fmt;

use super::{Cell, Row, Table};

/// Displayed as SQL.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub schema: String,
    pub name: String,
}

impl Place {
    pub fn beside(&self, name: &str) -> Self {
        Self { schema: self.schema.clone(), name: name.into() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", quoted(&self.schema), quoted(&self.name))
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(",")
}

/// `(a,b),(c,d)`
pub fn values<R: Iterator<Item = String>>(rows: impl Iterator<Item = R>) -> String {
    list(rows.map(|row| format!("({})", list(row))))
}

impl Table {
    /// The columns that a statement for `rows` must name.
    pub fn used_by(&self, rows: &[Row]) -> Vec<usize> {
        (0..self.columns.len()).filter(|column| rows.iter().any(|row| row.cells[*column].is_given())).collect()
    }

    pub fn names(&self, columns: &[usize]) -> String {
        list(columns.iter().map(|column| quoted(&self.columns[*column].name)))
    }

    /// Takes the `bound` cells of `rows`. With a key, they must be of one shape and differ in their keys.
    pub fn statement(&self, rows: &[Row]) -> String {
        let used = self.used_by(rows);
        let mut numbers = 1..;
        let mut slot = |cell: &Cell| match cell {
            Cell::Default => "DEFAULT".into(),
            _ => format!("${}", numbers.next().expect("the range has no end")),
        };
        let slots = |row: &Row| used.iter().map(|column| slot(&row.cells[*column])).collect::<Vec<_>>().into_iter();
        let (place, names, values) = (&self.place, self.names(&used), values(rows.iter().map(slots)));
        if rows[0].deletes {
            return format!("DELETE FROM {place} WHERE ({names}) IN ({values})");
        }
        let insert = format!("INSERT INTO {place} ({names}) VALUES {values}");
        if self.key.is_empty() {
            return insert;
        }
        let others = used.iter().filter(|column| !self.key.contains(column));
        let updates = list(others.map(|column| format!("{0}=excluded.{0}", quoted(&self.columns[*column].name))));
        let action = if updates.is_empty() { "NOTHING".into() } else { format!("UPDATE SET {updates}") };
        format!("{insert} ON CONFLICT ({}) DO {action}", self.names(&self.key))
    }
}

pub fn bound<'a>(rows: &'a [Row]) -> impl Iterator<Item = &'a Cell<'a>> {
    rows.iter().flat_map(|row| &row.cells).filter(|cell| cell.is_given())
}
