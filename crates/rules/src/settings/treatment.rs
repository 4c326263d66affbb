//! What becomes of a setting that is given. The table comes first, so a row there ends any other treatment.

use super::{COARSE_UNITS, IGNORED, Prefixed, Scope, UNSUPPORTED, find};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Honoured,
    /// With the reason.
    NoEffect(&'static str),
    Refused(&'static str),
    Unknown,
}

pub fn treatment(scope: Scope, name: &str, value: &str) -> Treatment {
    let prefixed = Prefixed::parse(name).filter(|_| scope == Scope::Broker);
    let name = prefixed.as_ref().map_or(name, |prefixed| prefixed.setting);
    if find(scope, name).is_some() || scope == Scope::Broker && COARSE_UNITS.iter().any(|unit| unit.name == name) {
        return if prefixed.is_none_or(|prefixed| prefixed.fits()) { Treatment::Honoured } else { Treatment::Unknown };
    }
    for unsupported in UNSUPPORTED {
        let entries = in_scope(scope, unsupported.broker_entries, unsupported.topic_entries);
        let mut entries = entries.map(|entry| entry.split_once('=').unwrap_or((entry, "")));
        if let Some((_, harmless)) = entries.find(|(pattern, _)| fits(pattern, name)) {
            return match harmless.split('|').chain([""]).any(|one| one.eq_ignore_ascii_case(value.trim())) {
                true => Treatment::NoEffect(unsupported.reason),
                false => Treatment::Refused(unsupported.reason),
            };
        }
    }
    let ignored = IGNORED
        .iter()
        .find(|ignored| in_scope(scope, ignored.broker_names, ignored.topic_names).any(|pattern| fits(pattern, name)));
    ignored.map_or(Treatment::Unknown, |ignored| Treatment::NoEffect(ignored.reason))
}

/// Why a setting that is not in the table has no effect, where it is accepted.
pub fn reason_to_ignore(scope: Scope, name: &str) -> Option<&'static str> {
    match treatment(scope, name, "") {
        Treatment::NoEffect(reason) if find(scope, name).is_none() => Some(reason),
        _ => None,
    }
}

/// Those that are listed in full.
pub(super) fn ignored_names(scope: Scope) -> impl Iterator<Item = &'static str> {
    let names = IGNORED.iter().flat_map(move |ignored| in_scope(scope, ignored.broker_names, ignored.topic_names));
    names.filter(|name| !name.ends_with('*'))
}

fn in_scope(scope: Scope, of_broker: &'static str, of_topic: &'static str) -> impl Iterator<Item = &'static str> {
    let listed = match scope {
        Scope::Broker => of_broker,
        Scope::Topic => of_topic,
        Scope::Group => "",
    };
    listed.split_ascii_whitespace()
}

fn fits(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
}
