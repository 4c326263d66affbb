//! Writes one record to a line.

use std::io::{self, BufWriter, Write};

use admin::{printable, words::printable_json};
use rdkafka::{Message, message::BorrowedMessage};

use crate::{json, produce::Syntax};

pub struct Printer<W: Write> {
    out: BufWriter<W>,
    syntax: Syntax,
    /// A terminal would obey some bytes. Anything else gets them as they are.
    is_terminal: bool,
}

impl<W: Write> Printer<W> {
    pub fn new(out: W, syntax: Syntax, is_terminal: bool) -> Self {
        Self { out: BufWriter::with_capacity(64 << 10, out), syntax, is_terminal }
    }

    pub(super) fn print(&mut self, message: &BorrowedMessage) -> io::Result<()> {
        let Self { out, syntax, is_terminal } = self;
        let shown = |out: &mut BufWriter<W>, bytes: Option<&[u8]>| match bytes.unwrap_or_default() {
            bytes if *is_terminal => out.write_all(escaped(bytes).as_bytes()),
            bytes => out.write_all(bytes),
        };
        match syntax {
            Syntax::Json if *is_terminal => {
                let mut line = Vec::new();
                json::write(&mut line, message)?;
                out.write_all(printable_json(&String::from_utf8_lossy(&line)).as_bytes())?;
            }
            Syntax::Json => json::write(out, message)?,
            Syntax::Values => shown(out, message.payload())?,
            Syntax::Keyed(separator) => {
                shown(out, message.key())?;
                out.write_all(separator.as_bytes())?;
                shown(out, message.payload())?;
            }
        }
        out.write_all(b"\n")
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

fn escaped(bytes: &[u8]) -> String {
    bytes.utf8_chunks().map(|chunk| format!("{}{}", printable(chunk.valid()), chunk.invalid().escape_ascii())).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_terminal_is_given_only_text() {
        assert_eq!(super::escaped(b"z\xc3\xbc\x1b[2J\n\xff\x9b"), r"zü\u{1b}[2J\n\xff\x9b");
    }
}
