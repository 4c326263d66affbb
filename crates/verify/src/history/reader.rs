use std::io::{self, BufRead, Read};

use super::Event;

const LONGEST_LINE_BYTES: usize = 64 << 10;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Debug, thiserror::Error)]
pub enum BadHistory {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error("it is empty")]
    Empty,
    #[error("line {line}: {cause}")]
    Line { line: u32, cause: String },
}

/// Gives `accept` each line's number, time and event. It answers with the cause if the event makes no sense there.
pub fn read(
    mut input: impl BufRead,
    mut accept: impl FnMut(u32, u64, Event) -> Result<(), String>,
) -> Result<(), BadHistory> {
    let mut bytes = Vec::new();
    for line in 1..u32::MAX {
        let bad = |cause| BadHistory::Line { line, cause };
        bytes.clear();
        match input.by_ref().take(LONGEST_LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? {
            0 => return Ok(()),
            length if length > LONGEST_LINE_BYTES => return Err(bad("it is longer than 64 KiB".into())),
            _ => {}
        }
        let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes).trim_ascii_end();
        let text = str::from_utf8(text).map_err(|_| bad("it is not UTF-8 text".into()))?;
        if !text.is_empty() {
            let (micros, event) = serde_json::from_str(text).map_err(|error| bad(explain(&error)))?;
            accept(line, micros, event).map_err(bad)?;
        }
    }
    Err(BadHistory::Line { line: u32::MAX, cause: "a history cannot have so many lines".into() })
}

fn explain(error: &serde_json::Error) -> String {
    // Its own line number is always 1.
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    format!("{} at column {}; a line is [MICROSECONDS, EVENT]", crate::printable(cause), error.column())
}
