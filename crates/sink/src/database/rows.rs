//! Tables, and rows on their way into them.

use std::borrow::Cow;

use super::Place;

/// What a column does with a value, as far as exactness goes.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Integer,
    /// Rounds to `scale` decimal places, if it has one.
    Decimal {
        scale: Option<i64>,
    },
    Float,
    Boolean,
    Text,
    Json,
    Bytes,
    Timestamp {
        zoned: bool,
    },
    Date,
    Array(Box<Kind>),
    /// The database parses it from text.
    Other,
    /// SQLite's integers, which serve as its booleans.
    IntegerOrBoolean,
    /// SQLite's numeric affinity, which turns whatever looks like a number into an integer or a float.
    Loose,
    /// The same, declared as a kind of number.
    LooseNumber,
    /// The same, declared as JSON.
    LooseJson,
    /// SQLite stores it as it is given.
    Untyped,
}

#[derive(Debug, PartialEq)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
    pub has_default: bool,
    pub in_primary_key: bool,
}

#[derive(Debug, PartialEq)]
pub struct Table {
    pub place: Place,
    pub columns: Vec<Column>,
    /// The columns by which a row replaces or deletes another. Without any, every row is added.
    pub key: Vec<usize>,
    /// Whether COPY would do what INSERT does.
    pub takes_copy: bool,
}

impl Table {
    /// One of the sink's own, whose rows need no conversion.
    pub fn own(place: Place, names: &[&str], key: Vec<usize>) -> Self {
        let column =
            |name: &&str| Column { name: (*name).into(), kind: Kind::Other, has_default: false, in_primary_key: false };
        Self { place, columns: names.iter().map(column).collect(), key, takes_copy: true }
    }

    /// An exact match, or else one in another letter case.
    pub fn find(&self, name: &str) -> Option<usize> {
        let names = || self.columns.iter().map(|column| &column.name);
        names().position(|found| found == name).or_else(|| names().position(|found| found.eq_ignore_ascii_case(name)))
    }
}

/// A cell for each of the table's columns.
pub struct Row<'a> {
    pub cells: Vec<Cell<'a>>,
    pub deletes: bool,
}

impl Row<'_> {
    /// Whether one statement can serve both.
    pub fn is_shaped_like(&self, other: &Row) -> bool {
        let mut cells = self.cells.iter().zip(&other.cells);
        self.deletes == other.deletes && cells.all(|(ours, theirs)| ours.is_given() == theirs.is_given())
    }
}

impl<'a> From<Vec<Cell<'a>>> for Row<'a> {
    fn from(cells: Vec<Cell<'a>>) -> Self {
        Self { cells, deletes: false }
    }
}

#[derive(Clone, Debug)]
pub enum Cell<'a> {
    /// Left to the database.
    Default,
    Null,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    Text(Cow<'a, str>),
    Bytes(Cow<'a, [u8]>),
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl Cell<'_> {
    pub fn is_given(&self) -> bool {
        !matches!(self, Self::Default)
    }

    pub fn into_owned(self) -> Cell<'static> {
        match self {
            Self::Default => Cell::Default,
            Self::Null => Cell::Null,
            Self::Boolean(boolean) => Cell::Boolean(boolean),
            Self::Integer(integer) => Cell::Integer(integer),
            Self::Float(float) => Cell::Float(float),
            Self::Text(text) => Cell::Text(text.into_owned().into()),
            Self::Bytes(bytes) => Cell::Bytes(bytes.into_owned().into()),
        }
    }

    /// As PostgreSQL reads it.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        Some(match self {
            Self::Default | Self::Null => return None,
            Self::Boolean(boolean) => if *boolean { "t" } else { "f" }.into(),
            Self::Integer(integer) => integer.to_string().into(),
            Self::Float(float) => format!("{float:e}").into(),
            Self::Text(text) => Cow::Borrowed(text),
            Self::Bytes(bytes) => {
                let mut text = String::with_capacity(2 + 2 * bytes.len());
                text.push_str(r"\x");
                text.extend(hexadecimal(bytes));
                text.into()
            }
        })
    }
}

pub fn hexadecimal(bytes: &[u8]) -> impl Iterator<Item = char> {
    bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]).map(|digit| b"0123456789abcdef"[digit as usize] as char)
}
