//! Words and numbers as the page shows them.

use std::fmt::{self, Display, Formatter, Write};

const MAX_CHARACTERS: usize = 2000;

/// Safe in an element or a quoted attribute, and cut short if it is very long.
pub struct Text<'a>(pub &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut characters = self.0.chars();
        for character in characters.by_ref().take(f.precision().unwrap_or(MAX_CHARACTERS)) {
            match character {
                '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(character))?,
                '\n' | '\t' => f.write_char(character)?,
                _ if character.is_control() => write!(f, "{}", character.escape_default())?,
                _ => f.write_char(character)?,
            }
        }
        characters.next().map_or(Ok(()), |_| f.write_char('…'))
    }
}

/// Seconds since the start, as `1:02:03` or `2:03.4`.
pub struct Clock(pub f64);

impl Display for Clock {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let tenths = (self.0 * 10.0).round() as u64;
        match (tenths / 36_000, tenths / 600 % 60, tenths / 10 % 60) {
            (0, minutes, seconds) => write!(f, "{minutes}:{seconds:02}")?,
            (hours, minutes, seconds) => write!(f, "{hours}:{minutes:02}:{seconds:02}")?,
        }
        if tenths.is_multiple_of(10) { Ok(()) } else { write!(f, ".{}", tenths % 10) }
    }
}
