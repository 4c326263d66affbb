//! Reads a file of Java properties.

use std::{fs::File, io::Read, path::Path};

use encoding_rs::{UTF_8, WINDOWS_1252};
use java_properties::{LineContent, PropertiesIter};

use crate::Error;

const MAX_BYTES: u64 = 1 << 20;

/// Each property's line, name and value, in order.
pub fn read(path: &Path) -> Result<Vec<(usize, String, String)>, Error> {
    let unfit = |cause| Error::SettingsFile { path: path.into(), cause };
    parse(&read_text(path).map_err(unfit)?).map_err(unfit)
}

/// In the encoding that a byte order mark names, or else in UTF-8, or else in Latin-1 as Java reads it.
pub fn read_text(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| error.to_string())? as u64 > MAX_BYTES {
        return Err(format!("it is over {MAX_BYTES} bytes long"));
    }
    let (text, ..) = if str::from_utf8(&bytes).is_ok() { UTF_8 } else { WINDOWS_1252 }.decode(&bytes);
    if text.contains('\0') { Err("it is not text. Save it as UTF-8".into()) } else { Ok(text.into()) }
}

fn parse(text: &str) -> Result<Vec<(usize, String, String)>, String> {
    // The parser drops a last line that asks to be continued.
    let text = text.replace("\r\n", "\n").replace('\r', "\n") + "\n\n";
    let lines = Vec::from_iter(text.lines());
    let mut properties = Vec::new();
    for line in PropertiesIter::new_with_encoding(text.as_bytes(), UTF_8) {
        match line.map(|line| (line.line_number(), line.consume_content())) {
            Ok((number, LineContent::KVPair(name, value))) => properties.push((number, name.trim().into(), value)),
            Ok((_, LineContent::Comment(_))) => {}
            Err(error) => {
                let number = error.line_number().unwrap_or(1);
                // It looks for escapes in comments too, which Java does not.
                if !lines[number - 1].trim_start().starts_with(['#', '!']) {
                    return Err(format!(r"line {number} has a \u that names no character. Write a backslash as \\"));
                }
            }
        }
    }
    Ok(properties)
}
