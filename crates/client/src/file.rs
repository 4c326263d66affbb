//! A properties file, however it was saved.

use std::{fs::File, io::Read, path::Path};

use java_properties::{LineContent, PropertiesIter};

const MAX_BYTES: usize = 1 << 20;

pub struct Property {
    pub line: usize,
    pub name: String,
    pub value: String,
}

/// The error is a cause that quotes nothing from the file.
pub fn read(path: &Path) -> Result<Vec<Property>, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() > MAX_BYTES {
        return Err("it is larger than 1 MiB".into());
    }
    // A byte order mark overrides either choice. Java's own tools write Latin-1.
    let encoding = if str::from_utf8(&bytes).is_ok() { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 };
    let mut properties = Vec::new();
    for line in PropertiesIter::new_with_encoding(bytes.as_slice(), encoding) {
        let line = line.map_err(|error| match error.line_number() {
            Some(number) => format!("line {number} has a bad escape; write a backslash as \\\\"),
            None => "it is not a properties file".into(),
        })?;
        if let LineContent::KVPair(name, value) = line.content() {
            properties.push(Property { line: line.line_number(), name: name.clone(), value: value.trim().into() });
        }
    }
    Ok(properties)
}
