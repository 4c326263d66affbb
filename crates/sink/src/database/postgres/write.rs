//! Rows into PostgreSQL: by COPY while they are many and of one shape, and otherwise by statements.

use std::{
    collections::{HashMap, HashSet},
    error::Error,
    io::{self, Write},
    iter,
};

use bytes::BytesMut;
use postgres::{
    Statement, Transaction,
    types::{Format, IsNull, ToSql, Type, to_sql_checked},
};

use crate::{
    Failure,
    database::{Cell, Row, Table, statements::bound},
};

const MAX_PARAMETERS: usize = 30_000;
/// The server takes in one piece while the next is converted.
const PIECE_ROWS: usize = 250;
const MIN_COPY_ROWS: usize = 16;
const MAX_PREPARED: usize = 64;

pub fn write<'a>(
    transaction: &mut Transaction,
    table: &Table,
    mut rows: impl Iterator<Item = Row<'a>>,
) -> Result<(), Failure> {
    let size = PIECE_ROWS.min(MAX_PARAMETERS / table.columns.len());
    let pieces = iter::from_fn(|| Some(rows.by_ref().take(size).collect::<Vec<_>>()).filter(|piece| !piece.is_empty()));
    let mut pieces = pieces.peekable();
    let mut prepared = HashMap::new();
    while let Some(piece) = pieces.next() {
        let is_like_this = |rows: &Vec<Row>| rows.iter().all(|row| row.is_shaped_like(&piece[0]));
        if !table.key.is_empty() {
            runs(table, &piece).try_for_each(|run| execute(transaction, &mut prepared, table, run))?;
        } else if table.takes_copy && piece.len() >= MIN_COPY_ROWS && is_like_this(&piece) {
            let sql = format!("COPY {} ({}) FROM STDIN", table.place, table.names(&table.used_by(&piece[..1])));
            let mut copy = transaction.copy_in(&sql)?;
            let mut lines = Vec::new();
            let mut send = |rows: &[Row]| {
                lines.clear();
                rows.iter().for_each(|row| write_line(row, &mut lines));
                copy.write_all(&lines).map_err(copy_failure)
            };
            send(&piece)?;
            iter::from_fn(|| pieces.next_if(is_like_this)).try_for_each(|rows| send(&rows))?;
            copy.finish()?;
        } else {
            execute(transaction, &mut prepared, table, &piece)?;
        }
    }
    Ok(())
}

/// Cuts where the shape changes or a key comes again, so that each key's changes keep their order.
fn runs<'a, 'b>(table: &'a Table, mut rest: &'a [Row<'b>]) -> impl Iterator<Item = &'a [Row<'b>]> {
    iter::from_fn(move || {
        let (first, mut keys) = (rest.first()?, HashSet::new());
        let key = |row: &'a Row| table.key.iter().map(|column| row.cells[*column].text()).collect::<Vec<_>>();
        let length = rest.iter().take_while(|row| row.is_shaped_like(first) && keys.insert(key(row))).count();
        rest.split_off(..length)
    })
}

fn execute(
    transaction: &mut Transaction,
    prepared: &mut HashMap<String, Statement>,
    table: &Table,
    rows: &[Row],
) -> Result<(), Failure> {
    let sql = table.statement(rows);
    let statement = prepared.get(&sql).map_or_else(|| transaction.prepare(&sql), |statement| Ok(statement.clone()))?;
    transaction.execute(&statement, &parameters(bound(rows)))?;
    if prepared.len() < MAX_PREPARED {
        prepared.insert(sql, statement);
    }
    Ok(())
}

fn write_line(row: &Row, lines: &mut Vec<u8>) {
    for cell in row.cells.iter().filter(|cell| cell.is_given()) {
        match cell.text() {
            Some(text) => write_escaped(text.as_bytes(), lines),
            None => lines.extend(br"\N"),
        }
        lines.push(b'\t');
    }
    lines.pop();
    lines.push(b'\n');
}

fn write_escaped(text: &[u8], lines: &mut Vec<u8>) {
    // Without an early exit, so that it is vectorised.
    if !text.iter().fold(false, |found, byte| found | (*byte == b'\\') | (*byte < b' ')) {
        return lines.extend(text);
    }
    for byte in text {
        match byte {
            b'\\' => lines.extend(br"\\"),
            b'\t' => lines.extend(br"\t"),
            b'\n' => lines.extend(br"\n"),
            b'\r' => lines.extend(br"\r"),
            byte => lines.push(*byte),
        }
    }
}

fn copy_failure(error: io::Error) -> Failure {
    error.downcast::<postgres::Error>().map_or_else(|error| Failure::Outage(error.to_string()), Failure::from)
}

pub fn parameters<'a>(cells: impl Iterator<Item = &'a Cell<'a>>) -> Vec<&'a (dyn ToSql + Sync)> {
    cells.map(|cell| cell as _).collect()
}

/// Sent as text, which the server parses as it does for COPY.
impl ToSql for Cell<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        let Some(text) = self.text() else { return Ok(IsNull::Yes) };
        out.extend_from_slice(text.as_bytes());
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}
