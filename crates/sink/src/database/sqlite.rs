//! SQLite, in this process.

use std::{
    fmt,
    path::{self, Path, PathBuf},
    slice,
    time::Duration,
};

use rusqlite::{
    Connection, ErrorCode, OptionalExtension, ToSql, TransactionBehavior, params_from_iter,
    types::{Assign, ValueRef},
};

use super::{Cell, Column, Database, Dialect, Kind, Place, Row, Table, Transaction, statements::bound};
use crate::{Error, Failure};

/// A SQLite database. Its file is created if it is missing.
pub struct Sqlite {
    path: PathBuf,
}

impl Sqlite {
    pub fn new(path: impl AsRef<Path>) -> Result<Self, Error> {
        // Absolute, so that SQLite cannot take it for a URI.
        match path::absolute(&path) {
            Ok(absolute) if path.as_ref() != ":memory:" => Ok(Self { path: absolute }),
            _ => Err(Error::Usage("a SQLite database needs the path of a file, as in sqlite://ledger.db".into())),
        }
    }
}

impl fmt::Display for Sqlite {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "SQLite at {}", self.path.display())
    }
}

impl Database for Sqlite {
    type Connection = Connection;
    type Transaction<'a> = rusqlite::Transaction<'a>;

    fn connect(&self) -> Result<Connection, Failure> {
        let connection = Connection::open(&self.path)?;
        connection.busy_timeout(Duration::from_secs(2))?;
        connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")?;
        // It lets others read while the sink writes. A database that is someone else's keeps its mode.
        if connection.query_row("PRAGMA page_count", [], |row| row.get::<_, i64>(0))? == 0 {
            connection.pragma_update(None, "journal_mode", "WAL")?;
        }
        Ok(connection)
    }

    fn begin(connection: &mut Connection) -> Result<rusqlite::Transaction<'_>, Failure> {
        Ok(connection.transaction_with_behavior(TransactionBehavior::Immediate)?)
    }
}

impl Transaction for rusqlite::Transaction<'_> {
    const DIALECT: Dialect = Dialect {
        bytes: "",
        json: "TEXT",
        time: "TEXT",
        for_update: "",
        seconds_ago: "datetime('now', '-' || $3 || ' seconds')",
        has_schemas: false,
    };

    fn run(&mut self, sql: &str) -> Result<(), Failure> {
        Ok(self.execute_batch(sql)?)
    }

    fn ask(&mut self, sql: &str, values: &[Cell]) -> Result<Vec<Vec<String>>, Failure> {
        let mut statement = self.prepare_cached(sql)?;
        let width = statement.column_count();
        let rows = statement.query_map(params_from_iter(values), |row| (0..width).map(|at| row.get(at)).collect())?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// The transaction already has the whole database to itself.
    fn take_turn(&mut self, _: &str) -> Result<(), Failure> {
        Ok(())
    }

    fn locate(&mut self, name: &str) -> Result<Place, Failure> {
        let found = "SELECT name, type FROM pragma_table_list WHERE schema = 'main' AND name = $1 COLLATE NOCASE";
        match self.query_row(found, [name], |row| Ok((row.get(0)?, row.get::<_, String>(1)?))).optional()? {
            Some((name, kind)) if kind == "view" => Err(Failure::Fatal(format!("{name:?} is a view; name its table"))),
            found => Ok(Place { schema: "main".into(), name: found.map_or(name.into(), |(name, _)| name) }),
        }
    }

    fn exists(&mut self, place: &Place) -> Result<bool, Failure> {
        Ok(!self.ask("SELECT name FROM pragma_table_info($1)", &[place.name.as_str().into()])?.is_empty())
    }

    fn describe(&mut self, place: &Place) -> Result<Table, Failure> {
        // This pragma leaves out generated columns.
        let sql = "SELECT name, type, dflt_value IS NOT NULL, pk > 0 FROM pragma_table_info($1)";
        let mut statement = self.prepare_cached(sql)?;
        let columns = statement.query_map([&place.name], |row| {
            let kind = kind(&row.get::<_, String>(1)?.to_ascii_uppercase());
            Ok(Column { name: row.get(0)?, kind, has_default: row.get(2)?, in_primary_key: row.get(3)? })
        })?;
        let mut columns: Vec<_> = columns.collect::<Result<_, _>>()?;
        // A lone integer key numbers itself.
        if let [key] = &mut columns.iter_mut().filter(|column| column.in_primary_key).collect::<Vec<_>>()[..] {
            key.has_default |= key.kind == Kind::IntegerOrBoolean;
        }
        Ok(Table { place: place.clone(), columns, key: Vec::new(), takes_copy: false })
    }

    fn write<'a>(&mut self, table: &Table, rows: impl Iterator<Item = Row<'a>>) -> Result<(), Failure> {
        let mut rows = rows.peekable();
        while let Some(first) = rows.next() {
            let mut statement = self.prepare_cached(&table.statement(slice::from_ref(&first)))?;
            statement.execute(params_from_iter(bound(slice::from_ref(&first))))?;
            while let Some(row) = rows.next_if(|row| row.is_shaped_like(&first)) {
                statement.execute(params_from_iter(bound(slice::from_ref(&row))))?;
            }
        }
        Ok(())
    }

    fn finish(self) -> Result<(), Failure> {
        Ok(self.commit()?)
    }
}

/// SQLite's own rules of affinity come first, and in its order.
fn kind(declared: &str) -> Kind {
    let has = |words: &[&str]| words.iter().any(|word| declared.contains(word));
    match declared {
        "" => Kind::Untyped,
        _ if has(&["INT"]) => Kind::IntegerOrBoolean,
        _ if has(&["CHAR", "CLOB", "TEXT"]) => Kind::Text,
        _ if has(&["BLOB"]) => Kind::Bytes,
        _ if has(&["REAL", "FLOA", "DOUB"]) => Kind::Float,
        _ if has(&["NUM", "DEC", "MONEY"]) => Kind::LooseNumber,
        _ if has(&["BOOL"]) => Kind::Boolean,
        _ if has(&["TIMESTAMP", "DATETIME"]) => Kind::Timestamp { zoned: false },
        _ if has(&["JSON"]) => Kind::LooseJson,
        "DATE" => Kind::Date,
        _ => Kind::Loose,
    }
}

impl ToSql for Cell<'_> {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        let value = match self {
            Self::Default | Self::Null => ValueRef::Null,
            Self::Boolean(boolean) => ValueRef::Integer((*boolean).into()),
            Self::Integer(integer) => ValueRef::Integer(*integer),
            Self::Float(float) => ValueRef::Real(*float),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
            Self::Bytes(bytes) => ValueRef::Blob(bytes),
        };
        value.to_sql(parameter)
    }
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::*;
        let cause = error.to_string();
        match error.sqlite_error_code() {
            Some(ConstraintViolation | TypeMismatch | TooBig) => Self::Record(cause),
            // Functions in checks, triggers and generated columns have no code of their own.
            Some(Unknown) if matches!(cause.as_str(), "malformed JSON" | "integer overflow") => Self::Record(cause),
            Some(
                DatabaseBusy | DatabaseLocked | DiskFull | SystemIoFailure | OutOfMemory | FileLockingProtocolFailed,
            ) => Self::Outage(cause),
            _ => Self::Fatal(cause),
        }
    }
}
