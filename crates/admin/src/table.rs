use std::fmt;

use unicode_width::UnicodeWidthStr;

use crate::printable;

/// Writes `rows` under `headings`, in columns as wide as their widest cells.
pub fn write_table<const COLUMNS: usize>(
    f: &mut fmt::Formatter<'_>,
    headings: [&str; COLUMNS],
    rows: impl Iterator<Item = [String; COLUMNS]>,
) -> fmt::Result {
    write_rows(f, [headings.map(String::from)].into_iter().chain(rows))
}

/// A table after an empty line, unless it has no rows.
pub fn write_section<const COLUMNS: usize>(
    f: &mut fmt::Formatter<'_>,
    headings: [&str; COLUMNS],
    rows: impl Iterator<Item = [String; COLUMNS]>,
) -> fmt::Result {
    let mut rows = rows.peekable();
    if rows.peek().is_some() {
        writeln!(f)?;
        write_table(f, headings, rows)?;
    }
    Ok(())
}

/// One name and its value to a line.
pub fn write_fields<'a>(
    f: &mut fmt::Formatter<'_>,
    fields: impl IntoIterator<Item = (&'a str, String)>,
) -> fmt::Result {
    write_rows(f, fields.into_iter().map(|(name, value)| [name.into(), value]))
}

fn write_rows<const COLUMNS: usize>(
    f: &mut fmt::Formatter<'_>,
    rows: impl Iterator<Item = [String; COLUMNS]>,
) -> fmt::Result {
    // No cell is blank, so that a script can count columns.
    let rows =
        Vec::from_iter(rows.map(|row| row.map(|cell| if cell.is_empty() { "-".into() } else { printable(&cell) })));
    let width_of = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: [usize; COLUMNS] = std::array::from_fn(width_of);
    rows.iter().try_for_each(|row| {
        let padded = row.iter().zip(widths).map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cell.width()));
        writeln!(f, "{}", String::from_iter(padded).trim_end())
    })
}
