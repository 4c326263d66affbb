//! What the sink needs of a database. The rules of exactly-once are written above this, once.

mod postgres;
mod rows;
mod sqlite;
mod statements;

use std::fmt::Display;

pub use self::postgres::Postgres;
pub use rows::{Cell, Column, Kind, Row, Table, hexadecimal};
pub use sqlite::Sqlite;
pub use statements::{Place, values};

use crate::{Error, Failure};

/// A database, as a URL names it.
pub enum Destination {
    Postgres(Box<Postgres>),
    Sqlite(Sqlite),
}

impl Destination {
    /// Takes `postgres://...` or `sqlite://PATH`.
    pub fn new(url: &str) -> Result<Self, Error> {
        match url.trim().split_once("://").map(|(scheme, rest)| (scheme.to_ascii_lowercase(), rest)) {
            Some((scheme, path)) if scheme == "sqlite" => Sqlite::new(path).map(Self::Sqlite),
            Some((scheme, _)) if scheme.starts_with("postgres") => Ok(Self::Postgres(Postgres::new(url)?.into())),
            _ => Err(Error::Usage("the database must be postgres://USER@HOST/DATABASE or sqlite://PATH".into())),
        }
    }
}

/// Displayed without any secret.
pub trait Database: Display {
    type Connection;
    type Transaction<'a>: Transaction;

    fn connect(&self) -> Result<Self::Connection, Failure>;
    fn begin(connection: &mut Self::Connection) -> Result<Self::Transaction<'_>, Failure>;
}

/// Rolls back when dropped.
pub trait Transaction {
    const DIALECT: Dialect;

    /// Statements that take no values.
    fn run(&mut self, sql: &str) -> Result<(), Failure>;
    /// `$1`, `$2` and so on must first appear in that order, and every result must be text.
    fn ask(&mut self, sql: &str, values: &[Cell]) -> Result<Vec<Vec<String>>, Failure>;
    /// Keeps out every other sink that asks for this name, until the transaction ends.
    fn take_turn(&mut self, name: &str) -> Result<(), Failure>;
    /// The table that a user means by `name`, under its own spelling, or else where it would be created.
    fn locate(&mut self, name: &str) -> Result<Place, Failure>;
    fn exists(&mut self, place: &Place) -> Result<bool, Failure>;
    /// The columns that can be written. They stay as they are until the transaction ends.
    fn describe(&mut self, place: &Place) -> Result<Table, Failure>;
    /// In order.
    fn write<'a>(&mut self, table: &Table, rows: impl Iterator<Item = Row<'a>>) -> Result<(), Failure>;
    fn finish(self) -> Result<(), Failure>;
}

/// Where the two databases' SQL differs.
pub struct Dialect {
    /// The type of a key or a value.
    pub bytes: &'static str,
    pub json: &'static str,
    pub time: &'static str,
    pub for_update: &'static str,
    /// The time `$3` seconds ago.
    pub seconds_ago: &'static str,
    /// Without them, an index cannot name the schema of its table.
    pub has_schemas: bool,
}
