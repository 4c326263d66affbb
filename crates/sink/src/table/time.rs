//! Times, from RFC 3339 or from a count since 1970. One without a zone is in UTC.

use std::{borrow::Cow, str::FromStr};

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, Utc};

use super::decimal::Decimal;

/// What a number counts when it goes into a timestamp column.
#[derive(Clone, Copy, Debug, Default)]
pub enum EpochUnit {
    /// Told from the number's size, which is right for times from 1974 to 5137.
    #[default]
    Auto,
    Seconds,
    Milliseconds,
    Microseconds,
    Nanoseconds,
}

impl FromStr for EpochUnit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            "s" => Ok(Self::Seconds),
            "ms" => Ok(Self::Milliseconds),
            "us" => Ok(Self::Microseconds),
            "ns" => Ok(Self::Nanoseconds),
            _ => Err("expected auto, s, ms, us or ns"),
        }
    }
}

pub fn from_epoch(number: &Decimal, unit: EpochUnit) -> Option<String> {
    let power = match unit {
        EpochUnit::Seconds => 9,
        EpochUnit::Milliseconds => 6,
        EpochUnit::Microseconds => 3,
        EpochUnit::Nanoseconds => 0,
        EpochUnit::Auto => match number.shifted(0)?.unsigned_abs().checked_ilog10().unwrap_or(0) {
            ..11 => 9,
            11..14 => 6,
            14..17 => 3,
            17.. => 0,
        },
    };
    let nanos = number.shifted(power)?;
    let seconds = nanos.div_euclid(1_000_000_000).try_into().ok()?;
    written(DateTime::from_timestamp(seconds, nanos.rem_euclid(1_000_000_000) as u32)?)
}

pub fn from_milliseconds(milliseconds: i64) -> Option<String> {
    written(DateTime::from_timestamp_millis(milliseconds)?)
}

/// Text that a column reads as the same moment, whatever the session's zone. A column that is not `zoned` ignores offsets.
pub fn from_text(text: Cow<str>, zoned: bool) -> Option<Cow<str>> {
    if let Ok(time) = DateTime::parse_from_rfc3339(&text) {
        let is_understood = zoned || time.offset().local_minus_utc() == 0;
        return if is_understood { Some(text) } else { written(time.to_utc()).map(Cow::Owned) };
    }
    let (date, rest) = (date(text.get(..10)?)?, &text[10..]);
    let (time, zone) = match rest {
        "" => (NaiveTime::MIN, ""),
        _ => NaiveTime::parse_and_remainder(rest.strip_prefix(['T', 't', ' '])?, "%H:%M:%S%.f").ok()?,
    };
    let local = NaiveDateTime::new(date, time);
    match zone.trim_start() {
        "" if !zoned => Some(text),
        "" | "UTC" => written(local.and_utc()).map(Cow::Owned),
        zone => {
            written(DateTime::parse_from_str(&format!("{local}{zone}"), "%F %T%.f%#z").ok()?.to_utc()).map(Cow::Owned)
        }
    }
}

pub fn date(text: &str) -> Option<NaiveDate> {
    let is_padded = matches!(text.as_bytes(), [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _]);
    text.parse().ok().filter(|_| is_padded)
}

fn written(time: DateTime<Utc>) -> Option<String> {
    (1..=9999).contains(&time.year()).then(|| time.to_rfc3339_opts(SecondsFormat::AutoSi, true))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_read_in_the_unit_of_its_size_unless_one_is_given() {
        let read = |text, unit| from_epoch(&Decimal::parse(text).unwrap(), unit);
        for text in ["1700000000.25", "1700000000250", "1700000000250000", "1.70000000025e18"] {
            assert_eq!(read(text, EpochUnit::Auto).unwrap(), "2023-11-14T22:13:20.250Z", "{text}");
        }
        assert_eq!(read("-1", EpochUnit::Milliseconds).unwrap(), "1969-12-31T23:59:59.999Z");
        assert_eq!([read("1700000000250", EpochUnit::Seconds), read("1e99", EpochUnit::Auto)], [None, None]);
    }

    #[test]
    fn an_offset_is_never_dropped_and_a_word_is_no_time() {
        for text in ["2024-03-01T01:30:00+02:00", "2024-03-01 01:30:00+02", "2024-03-01T01:30:00.000+0200"] {
            assert_eq!(from_text(text.into(), false).unwrap(), "2024-02-29T23:30:00Z", "{text}");
        }
        assert_eq!(from_text("2024-03-01 01:30:00".into(), true).unwrap(), "2024-03-01T01:30:00Z");
        assert_eq!(from_text("2024-03-01".into(), true).unwrap(), "2024-03-01T00:00:00Z");
        for text in ["now", "tomorrow", "01/02/2003", "2023-02-29T00:00:00Z", "2024-03-01T01:30:00 PST", "2024-03-0é"]
        {
            assert_eq!(from_text(text.into(), true), None, "{text}");
        }
    }
}
