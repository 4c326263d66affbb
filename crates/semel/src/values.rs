//! Values that several flags take.

use std::time::Duration;

use admin::{offsets::Target, words::now_ms};
use chrono::DateTime;

/// What a string in Kafka's protocol can hold.
const MAX_NAME_BYTES: usize = i16::MAX as usize;

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let (count, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let units = [("ms", 1), ("s", 1_000), ("m", 60_000), ("h", 3_600_000), ("d", 86_400_000)];
    let unit_ms = units.into_iter().find_map(|(name, length)| (name == unit || text == "0").then_some(length));
    let length_ms = count.parse::<u64>().ok().zip(unit_ms).and_then(|(count, unit_ms)| count.checked_mul(unit_ms));
    length_ms.map(Duration::from_millis).ok_or("expected a number and ms, s, m, h or d, such as 90s")
}

pub fn name(text: &str) -> Result<String, &'static str> {
    if text.is_empty() { Err("it is empty") } else { fitting(text) }
}

fn fitting(text: &str) -> Result<String, &'static str> {
    if text.len() > MAX_NAME_BYTES { Err("it is longer than 32,767 bytes") } else { Ok(text.into()) }
}

pub fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (before, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name(before.trim()).map_err(|_| "expected NAME=VALUE")?, fitting(value)?))
}

/// A tab is hard to type.
pub fn separator(text: &str) -> Result<String, &'static str> {
    name(if text == r"\t" { "\t" } else { text })
}

pub fn target(text: &str) -> Result<Target, &'static str> {
    let ago = || duration(text).ok().map(|ago| now_ms().saturating_sub_unsigned(ago.as_millis() as u64));
    let time = || DateTime::parse_from_rfc3339(text).ok().map(|time| time.timestamp_millis()).or_else(ago);
    match (text.to_ascii_lowercase().as_str(), text.parse()) {
        ("start" | "earliest", _) => Ok(Target::Start),
        ("end" | "latest", _) => Ok(Target::End),
        (_, Ok(offset @ 0..)) => Ok(Target::Offset(offset)),
        // A negative time is another question to a broker.
        _ => time()
            .map(|unix_ms| Target::Time { unix_ms: unix_ms.max(0) })
            .ok_or("expected start, end, an offset, an age such as 15m, or a time such as 2026-01-31T08:00:00Z"),
    }
}
