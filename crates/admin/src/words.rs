//! Values as people read them.

use std::time::SystemTime;

/// Escapes what a terminal would obey, or what would reorder or break the line.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    shown
}

/// The same JSON, with the escapes that `serde_json` leaves out. Only a string can hold such characters.
pub fn printable_json(json: &str) -> String {
    let mut shown = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            '\x7f'.. if is_unprintable(character) => shown += &format!("\\u{:04x}", u32::from(character)),
            _ => shown.push(character),
        }
    }
    shown
}

/// Unicode's own line breaks count, and what changes the direction of text.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `name` as the last argument of a command that can be pasted into a shell.
pub fn argument(name: &str) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "._-:/@+,".contains(character);
    let word = if !name.is_empty() && name.chars().all(is_plain) {
        name.into()
    } else if name.contains(is_unprintable) {
        let escaped = |byte: u8| if is_plain(byte.into()) { char::from(byte).into() } else { format!("\\x{byte:02x}") };
        format!("$'{}'", String::from_iter(name.bytes().map(escaped)))
    } else {
        format!("'{}'", name.replace('\'', r"'\''"))
    };
    if name.starts_with('-') { format!("-- {word}") } else { word }
}

/// With commas, or a dash if there is nothing.
pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items = Vec::from_iter(items.into_iter().map(|item| item.to_string()));
    if items.is_empty() { "-".into() } else { items.join(",") }
}

/// The first few, and how many more there are.
pub fn some_of(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = items.into_iter();
    let first = Vec::from_iter(items.by_ref().take(5).map(|item| item.to_string())).join(", ");
    match items.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

pub fn count(number: impl TryInto<u8> + ToString + Copy, noun: &str) -> String {
    let ending = match number.try_into() {
        Ok(1) => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", number.to_string())
}

/// In its two largest units.
pub fn duration(ms: i64) -> String {
    let units = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "m"), (1000, "s")];
    let Some(largest) = units.iter().position(|(length, _)| ms >= *length) else { return format!("{}ms", ms.max(0)) };
    let (length, name) = units[largest];
    let rest =
        units.get(largest + 1).map(|(smaller, name)| (ms % length / smaller, name)).filter(|(count, _)| *count > 0);
    format!("{}{name}{}", ms / length, rest.map_or(String::new(), |(count, name)| format!("{count}{name}")))
}

pub fn size(bytes: u64) -> String {
    let units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
    let power = (bytes.checked_ilog(1024).unwrap_or(0) as usize).min(units.len() - 1);
    format!("{:.*} {}", power.min(1), bytes as f64 / 1024_f64.powi(power as i32), units[power])
}

pub fn now_ms() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_shell_reads_an_argument_as_the_name_it_was() {
        for name in ["pay-1", "", "a b", "it's", "$(echo x); *", "a\nb\x1b[2J'\\", "zürich\u{202e}", "~root"] {
            let word = argument(name);
            let echoed = Command::new("bash").args(["-c", &format!("printf '<%s>' {word}")]).output().unwrap();
            assert_eq!(String::from_utf8(echoed.stdout).unwrap(), format!("<{name}>"));
            assert_eq!(printable(&word), word);
        }
        assert_eq!(argument("--json"), "-- --json");
    }

    #[test]
    fn a_duration_has_its_two_largest_units() {
        let shown = [-5, 999, 1000, 61_500, 3_600_000, 3_659_000, 90_000_000].map(duration);
        assert_eq!(shown, ["0ms", "999ms", "1s", "1m1s", "1h", "1h", "1d1h"]);
    }
}
