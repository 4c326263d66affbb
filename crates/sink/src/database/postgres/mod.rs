//! PostgreSQL.

mod catalog;
mod errors;
mod url;
mod write;

use std::{
    thread,
    time::{Duration, Instant},
};

use postgres::{Client, IsolationLevel, types::Type};

pub use url::Postgres;

use super::{Cell, Database, Dialect, Place, Row, Table, Transaction};
use crate::Failure;

/// For each transaction and not the session, which a connection pooler may share.
const SETTINGS: &str = "
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
    SELECT set_config('idle_in_transaction_session_timeout', '1min', true)
    WHERE current_setting('idle_in_transaction_session_timeout') = '0'";

/// The first number sets the sink's advisory locks apart from an application's.
const TRY_TURN: &str = "SELECT pg_try_advisory_xact_lock(1936026988, hashtext($1))";

/// A timeout in the server cannot do this, since none interrupts a COPY that waits for its client.
const END_ZOMBIE: &str = "
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND database = datid AND datname = current_database()
      AND classid = 1936026988 AND objid = hashtext($1)::oid AND objsubid = 2
      AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '5 seconds'
      AND (usename = current_user OR pg_has_role('pg_signal_backend', 'USAGE')
           AND NOT (SELECT rolsuper FROM pg_roles WHERE oid = usesysid))";

impl Database for Postgres {
    type Connection = Client;
    type Transaction<'a> = postgres::Transaction<'a>;

    fn connect(&self) -> Result<Client, Failure> {
        Ok(self.config.connect(self.tls.clone())?)
    }

    fn begin(client: &mut Client) -> Result<postgres::Transaction<'_>, Failure> {
        // A snapshot from before the turn was taken would hide a twin's commit.
        let mut transaction = client.build_transaction().isolation_level(IsolationLevel::ReadCommitted).start()?;
        transaction.batch_execute(SETTINGS)?;
        Ok(transaction)
    }
}

impl Transaction for postgres::Transaction<'_> {
    const DIALECT: Dialect = Dialect {
        bytes: "bytea",
        json: "jsonb",
        time: "timestamptz",
        for_update: "FOR UPDATE",
        seconds_ago: "now() - make_interval(secs => $3)",
        has_schemas: true,
    };

    fn run(&mut self, sql: &str) -> Result<(), Failure> {
        Ok(self.batch_execute(sql)?)
    }

    fn ask(&mut self, sql: &str, values: &[Cell]) -> Result<Vec<Vec<String>>, Failure> {
        let rows = self.query(sql, &write::parameters(values.iter()))?;
        let texts = |row: &postgres::Row| (0..row.len()).map(|at| row.try_get(at)).collect();
        Ok(rows.iter().map(texts).collect::<Result<_, _>>()?)
    }

    /// Ending a holder that has gone silent is always safe: its rows and its offsets roll back together.
    fn take_turn(&mut self, name: &str) -> Result<(), Failure> {
        let mut checked = Instant::now();
        while !self.query_typed_one(TRY_TURN, &[(&name, Type::TEXT)])?.try_get::<_, bool>(0)? {
            thread::sleep(Duration::from_millis(20));
            if checked.elapsed() > Duration::from_secs(1) {
                checked = Instant::now();
                self.batch_execute("SELECT pg_stat_clear_snapshot()")?;
                if !self.query(END_ZOMBIE, &[&name])?.is_empty() {
                    tracing::warn!("ended the transaction of another sink, which had been silent for 5 s");
                }
            }
        }
        Ok(())
    }

    fn locate(&mut self, name: &str) -> Result<Place, Failure> {
        catalog::locate(self, name)
    }

    fn exists(&mut self, place: &Place) -> Result<bool, Failure> {
        Ok(catalog::find(self, Some(&place.schema), &place.name)?.is_some())
    }

    fn describe(&mut self, place: &Place) -> Result<Table, Failure> {
        catalog::describe(self, place)
    }

    fn write<'a>(&mut self, table: &Table, rows: impl Iterator<Item = Row<'a>>) -> Result<(), Failure> {
        write::write(self, table, rows)
    }

    fn finish(self) -> Result<(), Failure> {
        Ok(self.commit()?)
    }
}
