//! The kinds of value that a setting can take, to and from Kafka's text.

use std::{fmt::Debug, ops::RangeInclusive, str::FromStr};

use wire::batch::Codec;

use crate::{
    controller::MAX_RACK_BYTES,
    dedup::{IdSource, Partitioner},
    groups::Assignor,
};

/// Numbered as in DescribeConfigs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(i8)]
pub enum ValueType {
    Boolean = 1,
    String = 2,
    Int = 3,
    Short = 4,
    Long = 5,
    Double = 6,
    List = 7,
    Password = 9,
}

/// What a setting accepts.
pub trait Accepts<T> {
    fn value_type(&self) -> ValueType;
    fn parse(&self, text: &str) -> Result<T, String>;
    fn show(&self, value: &T) -> String;
}

/// Shown by `Debug`, which unlike `Display` gives a huge `f64` an exponent.
pub trait Number: FromStr + PartialOrd + Debug {
    const TYPE: ValueType;
}

impl Number for i16 {
    const TYPE: ValueType = ValueType::Short;
}
impl Number for i32 {
    const TYPE: ValueType = ValueType::Int;
}
impl Number for i64 {
    const TYPE: ValueType = ValueType::Long;
}
impl Number for f64 {
    const TYPE: ValueType = ValueType::Double;
}

impl<T: Number> Accepts<T> for RangeInclusive<T> {
    fn value_type(&self) -> ValueType {
        T::TYPE
    }

    fn parse(&self, text: &str) -> Result<T, String> {
        let number = text.parse().ok().filter(|number| self.contains(number));
        number.ok_or_else(|| format!("a number from {:?} to {:?}", self.start(), self.end()))
    }

    fn show(&self, value: &T) -> String {
        format!("{value:?}")
    }
}

/// A choice of words, in any letter case.
pub struct OneOf<T: 'static>(pub ValueType, pub &'static [(&'static str, T)]);

impl<T: Copy + PartialEq> Accepts<T> for OneOf<T> {
    fn value_type(&self) -> ValueType {
        self.0
    }

    fn parse(&self, text: &str) -> Result<T, String> {
        let text = text.split(',').map(str::trim).collect::<Vec<_>>().join(",");
        let found = self.1.iter().find(|(word, _)| word.eq_ignore_ascii_case(&text));
        found
            .map(|(_, value)| *value)
            .ok_or_else(|| self.1.iter().map(|(word, _)| format!("{word:?}")).collect::<Vec<_>>().join(" or "))
    }

    fn show(&self, value: &T) -> String {
        let (word, _) = self.1.iter().find(|(_, known)| known == value).expect("it was parsed from this list");
        (*word).to_owned()
    }
}

/// The one value under which Kafka does what Semel always does, and what that is.
pub struct Only(pub ValueType, pub &'static str, pub &'static str);

impl Accepts<()> for Only {
    fn value_type(&self) -> ValueType {
        self.0
    }

    fn parse(&self, text: &str) -> Result<(), String> {
        let Self(_, word, reason) = self;
        if word.eq_ignore_ascii_case(text) { Ok(()) } else { Err(format!("{word:?}, because {reason}")) }
    }

    fn show(&self, (): &()) -> String {
        self.1.to_owned()
    }
}

/// A short name of the operator's choosing. Empty means none.
pub struct Label;

impl Accepts<Option<String>> for Label {
    fn value_type(&self) -> ValueType {
        ValueType::String
    }

    fn parse(&self, text: &str) -> Result<Option<String>, String> {
        match text.len() {
            0 => Ok(None),
            1..=MAX_RACK_BYTES => Ok(Some(text.to_owned())),
            _ => Err(format!("at most {MAX_RACK_BYTES} bytes long")),
        }
    }

    fn show(&self, value: &Option<String>) -> String {
        value.clone().unwrap_or_default()
    }
}

/// Any text. Empty means none.
pub struct Text;

impl Accepts<Option<String>> for Text {
    fn value_type(&self) -> ValueType {
        ValueType::String
    }

    fn parse(&self, text: &str) -> Result<Option<String>, String> {
        Ok((!text.is_empty()).then(|| text.to_owned()))
    }

    fn show(&self, value: &Option<String>) -> String {
        value.clone().unwrap_or_default()
    }
}

/// Any texts, with commas between them.
pub struct List;

impl Accepts<Vec<String>> for List {
    fn value_type(&self) -> ValueType {
        ValueType::List
    }

    fn parse(&self, text: &str) -> Result<Vec<String>, String> {
        Ok(entries(text).map(String::from).collect())
    }

    fn show(&self, value: &Vec<String>) -> String {
        value.join(",")
    }
}

pub fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|entry| !entry.is_empty())
}

pub const BOOLEAN: OneOf<bool> = OneOf(ValueType::Boolean, &[("true", true), ("false", false)]);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum TimestampType {
    #[default]
    CreateTime,
    LogAppendTime,
}

pub const CODEC: OneOf<Option<Codec>> = OneOf(
    ValueType::String,
    &[
        ("producer", None),
        ("uncompressed", Some(Codec::None)),
        ("gzip", Some(Codec::Gzip)),
        ("snappy", Some(Codec::Snappy)),
        ("lz4", Some(Codec::Lz4)),
        ("zstd", Some(Codec::Zstd)),
    ],
);

pub const TIMESTAMP_TYPE: OneOf<TimestampType> = OneOf(
    ValueType::String,
    &[("CreateTime", TimestampType::CreateTime), ("LogAppendTime", TimestampType::LogAppendTime)],
);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CleanupPolicy {
    pub delete: bool,
    pub compact: bool,
}

pub const CLEANUP_POLICY: OneOf<CleanupPolicy> = OneOf(
    ValueType::List,
    &[
        ("delete", CleanupPolicy { delete: true, compact: false }),
        ("compact", CleanupPolicy { delete: false, compact: true }),
        ("compact,delete", CleanupPolicy { delete: true, compact: true }),
        ("delete,compact", CleanupPolicy { delete: true, compact: true }),
        ("", CleanupPolicy { delete: false, compact: false }),
    ],
);

pub struct Assignors;

impl Accepts<Vec<Assignor>> for Assignors {
    fn value_type(&self) -> ValueType {
        ValueType::List
    }

    fn parse(&self, text: &str) -> Result<Vec<Assignor>, String> {
        let assignors: Option<_> = text.split(',').map(|entry| Assignor::from_setting(entry.trim())).collect();
        assignors.ok_or_else(|| r#"a list of "uniform" and "range""#.into())
    }

    fn show(&self, value: &Vec<Assignor>) -> String {
        value.iter().map(|assignor| assignor.name()).collect::<Vec<_>>().join(",")
    }
}

pub const PARTITIONER: OneOf<Partitioner> = OneOf(ValueType::String, Partitioner::NAMES);

pub struct IdSources;

impl Accepts<IdSource> for IdSources {
    fn value_type(&self) -> ValueType {
        ValueType::String
    }

    fn parse(&self, text: &str) -> Result<IdSource, String> {
        text.parse().map_err(|()| r#""key", or "header:" and a header's name"#.into())
    }

    fn show(&self, value: &IdSource) -> String {
        value.to_string()
    }
}
