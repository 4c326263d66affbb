use std::fmt;

/// Writes `rows` under `headings`, in columns as wide as their widest cells.
pub fn write_table<const COLUMNS: usize>(
    f: &mut fmt::Formatter<'_>,
    headings: [&str; COLUMNS],
    rows: impl Iterator<Item = [String; COLUMNS]>,
) -> fmt::Result {
    let rows = Vec::from_iter([headings.map(String::from)].into_iter().chain(rows));
    let width_of = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; COLUMNS] = std::array::from_fn(width_of);
    rows.iter().try_for_each(|row| {
        let line: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        writeln!(f, "{}", line.trim_end())
    })
}
