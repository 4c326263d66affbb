//! A client's bytes, as far as a page shows them.

use std::fmt::Write;

use serde::Serialize;

#[derive(Debug, PartialEq, Serialize)]
pub struct Shown {
    /// Pairs of hexadecimal digits, if it is binary.
    pub text: String,
    pub is_binary: bool,
    pub is_cut: bool,
    /// Of the whole.
    pub bytes: usize,
}

impl Shown {
    /// `text` is no longer than `max_bytes`.
    pub fn new(whole: &[u8], max_bytes: usize) -> Self {
        let (text, is_binary, shown_bytes) = match readable_start(whole, max_bytes) {
            Some(text) => (text.to_owned(), false, text.len()),
            None => {
                let start = &whole[..whole.len().min(max_bytes / 3)];
                (hexadecimal(start), true, start.len())
            }
        };
        Self { text, is_binary, is_cut: shown_bytes < whole.len(), bytes: whole.len() }
    }
}

fn readable_start(whole: &[u8], max_bytes: usize) -> Option<&str> {
    let text = match str::from_utf8(&whole[..whole.len().min(max_bytes)]) {
        Ok(text) => text,
        // The cut went through a character.
        Err(error) if error.error_len().is_none() && whole.len() > max_bytes => {
            str::from_utf8(&whole[..error.valid_up_to()]).ok()?
        }
        Err(_) => return None,
    };
    text.chars().all(|character| !character.is_control() || "\t\n\r".contains(character)).then_some(text)
}

fn hexadecimal(bytes: &[u8]) -> String {
    let mut digits = String::new();
    for byte in bytes {
        let _ = write!(digits, "{byte:02x} ");
    }
    digits.pop();
    digits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cut_between_characters_and_anything_else_is_hexadecimal() {
        let cases: [(&[u8], _, _, _); 6] = [
            (b"", "", false, false),
            (b"a\tb\r\n", "a\tb\r\n", false, false),
            ("a€€".as_bytes(), "a€", false, true),
            (b"a\xe2", "61 e2", true, false),
            (b"\0\0\0\x07", "00 00", true, true),
            (b"\x1b[", "1b 5b", true, false),
        ];
        for (whole, text, is_binary, is_cut) in cases {
            assert_eq!(Shown::new(whole, 6), Shown { text: text.into(), is_binary, is_cut, bytes: whole.len() });
        }
    }
}
