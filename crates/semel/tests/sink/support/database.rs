//! Either database, read as text.

use semel_sink::{
    postgres::{Client, NoTls, SimpleQueryMessage},
    rusqlite::{Connection, types::ValueRef},
};
use tempfile::TempDir;

use super::PATIENCE;

pub enum Database {
    Postgres { address: String, name: String },
    Sqlite(TempDir),
}

impl Database {
    pub fn sqlite() -> Self {
        Self::Sqlite(tempfile::tempdir().unwrap())
    }

    pub fn url(&self) -> String {
        match self {
            Self::Postgres { address, name } => format!("postgres://postgres@{address}/{name}?sslmode=disable"),
            Self::Sqlite(directory) => format!("sqlite://{}/ledger.db", directory.path().display()),
        }
    }

    /// For where their SQL differs.
    pub fn either<T>(&self, postgres: T, sqlite: T) -> T {
        if matches!(self, Self::Postgres { .. }) { postgres } else { sqlite }
    }

    pub fn postgres_session(&self) -> Client {
        Client::connect(&self.url(), NoTls).unwrap()
    }

    pub fn sqlite_session(&self) -> Connection {
        let session = Connection::open(self.url().strip_prefix("sqlite://").unwrap()).unwrap();
        session.busy_timeout(PATIENCE).unwrap();
        session.pragma_update(None, "journal_mode", "WAL").unwrap();
        session
    }

    #[track_caller]
    pub fn run(&self, sql: &str) {
        match self {
            Self::Postgres { .. } => self.postgres_session().batch_execute(sql).unwrap(),
            Self::Sqlite(_) => self.sqlite_session().execute_batch(sql).unwrap(),
        }
    }

    /// Each with `|` between its cells.
    #[track_caller]
    pub fn rows(&self, sql: &str) -> Vec<String> {
        if let Self::Sqlite(_) = self {
            let session = self.sqlite_session();
            let mut statement = session.prepare(sql).unwrap();
            let width = statement.column_count();
            let rows = statement.query_map([], |row| Ok(joined(width, |at| sqlite_text(row.get_ref_unwrap(at)))));
            return rows.unwrap().map(Result::unwrap).collect();
        }
        let answers = self.postgres_session().simple_query(&format!("SET TIME ZONE 'UTC'; {sql}")).unwrap();
        let text = |answer| match answer {
            SimpleQueryMessage::Row(row) => Some(joined(row.len(), |at| row.get(at).unwrap_or("NULL").into())),
            _ => None,
        };
        answers.into_iter().filter_map(text).collect()
    }

    #[track_caller]
    pub fn count(&self, from: &str) -> usize {
        self.rows(&format!("SELECT count(*) FROM {from}"))[0].parse().unwrap()
    }
}

fn joined(width: usize, cell: impl Fn(usize) -> String) -> String {
    (0..width).map(cell).collect::<Vec<_>>().join("|")
}

fn sqlite_text(value: ValueRef) -> String {
    match value {
        ValueRef::Null => "NULL".into(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => number.to_string(),
        ValueRef::Text(bytes) => String::from_utf8_lossy(bytes).into(),
        ValueRef::Blob(bytes) => bytes.iter().fold(r"\x".into(), |text, byte| format!("{text}{byte:02x}")),
    }
}
