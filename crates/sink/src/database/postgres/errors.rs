//! Whose fault an error from PostgreSQL is. What is not known to be the record's never becomes a dead letter.

use std::{error::Error, io, iter};

use postgres::error::DbError;

use crate::Failure;

impl From<postgres::Error> for Failure {
    fn from(error: postgres::Error) -> Self {
        if let Some(said) = error.as_db_error() {
            return from_server(said);
        }
        let chain = || iter::successors(Some(&error as &dyn Error), |error| (*error).source());
        let cause = chain().map(ToString::to_string).collect::<Vec<_>>().join(": ");
        if cause.contains("certificate verify failed") || cause.contains("does not support TLS") {
            Self::Fatal(cause)
        } else if error.is_closed() || chain().any(|error| error.is::<io::Error>()) || cause.contains("TLS handshake") {
            Self::Outage(cause)
        } else {
            Self::Fatal(cause)
        }
    }
}

fn from_server(error: &DbError) -> Failure {
    let code = error.code().code();
    let column = error.where_().and_then(|context| context.split_once(", column ")?.1.split_once(':'));
    let cause = match (column, error.detail()) {
        (Some((column, _)), _) => format!("column {column}: {} (SQLSTATE {code})", error.message()),
        (None, Some(detail)) => format!("{}: {detail} (SQLSTATE {code})", error.message()),
        (None, None) => format!("{} (SQLSTATE {code})", error.message()),
    };
    let is_about_a_value = column.is_some() || error.where_().is_some_and(|context| context.contains("parameter $"));
    match (code.get(..2).unwrap_or_default(), code) {
        // A sequence has run out.
        (_, "2200H") => Failure::Fatal(cause),
        // One key twice in a statement, a bad value, a constraint, a check option, PL/pgSQL's own.
        ("21" | "22" | "23" | "44" | "P0", _) => Failure::Record(cause),
        // Too long for an index, or nested too deeply. Transaction ids that have run out share the first code.
        (_, "54000" | "54001") if error.routine() != Some("GetNewTransactionId") => Failure::Record(cause),
        // Some types report bad input as bad SQL, or as an internal error.
        (_, "42601" | "XX000") if is_about_a_value => Failure::Record(cause),
        // Connections, deadlocks, resources, operators, the system; then a standby, a timeout and two kinds of lock.
        ("08" | "40" | "53" | "57" | "58", _) | (_, "25006" | "25P03" | "55P03" | "55006") => Failure::Outage(cause),
        // A trigger refuses the row, under a code of its own.
        (class, _) if class != "42" && error.routine() == Some("exec_stmt_raise") => Failure::Record(cause),
        _ => Failure::Fatal(cause),
    }
}
