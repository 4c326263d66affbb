//! Settings as an operator or a client would write them.

use std::collections::BTreeSet;

use semel_rules::settings::{
    COARSE_UNITS, DEFINITIONS, Given,
    Scope::{self, Broker, Topic},
    SettingError, Settings, Treatment, treatment,
};

fn given(pairs: &[(&str, &str)]) -> Given {
    pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
}

fn parse(scope: Scope, pairs: &[(&str, &str)]) -> Result<Settings, SettingError> {
    Settings::default().with(scope, &given(pairs))
}

/// The value as DescribeConfigs would show it.
fn shown(scope: Scope, name: &str, value: &str) -> Result<String, SettingError> {
    let definition = DEFINITIONS.iter().find(|definition| definition.name(scope) == Some(name)).unwrap();
    parse(scope, &[(name, value)]).map(|settings| definition.value(&settings))
}

#[test]
fn every_name_is_unique_and_every_default_reads_back_as_it_is_shown() {
    for scope in [Broker, Topic] {
        let mut names = BTreeSet::new();
        for definition in DEFINITIONS.iter() {
            let Some(name) = definition.name(scope) else { continue };
            assert!(names.insert(name), "{name} is defined twice");
            let text = definition.value(&Settings::default());
            assert_eq!(parse(scope, &[(name, &text)]), Ok(Settings::default()), "{name}");
        }
    }
}

#[test]
fn values_may_have_spaces_around_them_and_any_letter_case() {
    for (scope, name, value, expected) in [
        (Broker, "auto.create.topics.enable", " FALSE ", "false"),
        (Broker, "num.partitions", "\t12 ", "12"),
        (Broker, "num.partitions", "+3", "3"),
        (Broker, "log.cleanup.policy", "Delete , COMPACT", "compact,delete"),
        (Topic, "cleanup.policy", " ", ""),
        (Topic, "message.timestamp.type", "logappendtime", "LogAppendTime"),
        (Topic, "compression.type", " Producer", "producer"),
        (Topic, "retention.ms", "-1", "-1"),
        (Topic, "min.cleanable.dirty.ratio", ".25", "0.25"),
    ] {
        assert_eq!(shown(scope, name, value).as_deref(), Ok(expected), "{name}={value:?}");
    }
}

#[test]
fn a_bad_value_is_refused_with_what_would_do() {
    for (scope, name, value, cure) in [
        (Broker, "num.partitions", "0", "a number from 1 to 2147483647"),
        (Broker, "num.partitions", "2147483648", "a number from 1 to 2147483647"),
        (Broker, "num.partitions", "1 2", "a number from 1 to 2147483647"),
        (Broker, "num.partitions", "", "a number from 1 to 2147483647"),
        (Broker, "delete.topic.enable", "yes", r#""true" or "false""#),
        (Broker, "default.replication.factor", "0", "-1, or at least 1"),
        (Broker, "log.retention.hours", "1.5", "a whole number"),
        (Topic, "segment.bytes", "1048575", "a number from 1048576 to 2147483647"),
        (Topic, "min.cleanable.dirty.ratio", "NaN", "a number from 0.0 to 1.0"),
        (
            Topic,
            "compression.type",
            "brotli",
            r#""producer" or "uncompressed" or "gzip" or "snappy" or "lz4" or "zstd""#,
        ),
    ] {
        let message = parse(scope, &[(name, value)]).unwrap_err().to_string();
        assert_eq!(message, format!("{name} cannot be {value:?}: it must be {cure}"));
    }
}

#[test]
fn an_unknown_name_is_refused_with_the_nearest_one_of_its_scope() {
    for (scope, name, nearest) in [
        (Broker, "num.partition", "num.partitions"),
        (Broker, "NUM_PARTITIONS", "num.partitions"),
        (Broker, "num.partitions ", "num.partitions"),
        (Broker, "log.retention.hour", "log.retention.hours"),
        (Broker, "segment.ms", "log.roll.ms"),
        (Broker, "max.message.bytes", "message.max.bytes"),
        (Topic, "log.roll.ms", "segment.ms"),
        (Topic, "retension.ms", "retention.ms"),
        (Topic, "log.retention.hours", "retention.ms"),
        (Topic, "log.roll.hours", "segment.ms"),
    ] {
        assert_eq!(parse(scope, &[(name, "1")]), Err(SettingError::Unknown { name: name.into(), nearest }));
    }
}

#[test]
fn an_error_repeats_only_the_start_of_a_long_name_or_value() {
    let long = "é".repeat(10_000);
    for pair in [(&*long, "1"), ("retention.ms", &*long)] {
        assert!(parse(Topic, &[pair]).unwrap_err().to_string().len() < 400);
    }
}

#[test]
fn of_several_units_the_finest_wins() {
    let [hours, minutes, ms] =
        [("log.retention.hours", " 2"), ("log.retention.minutes", "3"), ("log.retention.ms", "4")];
    for (pairs, expected) in [
        (&[hours][..], 7_200_000),
        (&[hours, minutes], 180_000),
        (&[hours, minutes, ms], 4),
        (&[("log.retention.hours", "-1")], -1),
        (&[("log.retention.hours", "2147483647")], i64::from(i32::MAX) * 3_600_000),
    ] {
        assert_eq!(parse(Broker, pairs).unwrap().retention_ms, expected, "{pairs:?}");
    }
    assert!(COARSE_UNITS.iter().all(|unit| parse(Broker, &[(unit.name, "1")]).unwrap() != Settings::default()));
}

#[test]
fn a_topic_overrides_the_broker_only_where_it_says_so() {
    let broker = parse(Broker, &[("log.retention.ms", "5"), ("log.roll.ms", "6")]).unwrap();
    let topic = broker.with(Topic, &given(&[("segment.ms", "7")])).unwrap();
    assert_eq!(topic, Settings { segment_ms: 7, ..broker });
}

#[test]
fn a_setting_with_no_meaning_here_is_passed_over_in_its_own_scope_only() {
    for (name, scope, other_scope) in [("num.io.threads", Broker, Topic), ("flush.ms", Topic, Broker)] {
        assert_eq!(parse(scope, &[(name, "8")]), Ok(Settings::default()));
        assert!(matches!(parse(other_scope, &[(name, "8")]), Err(SettingError::Unknown { .. })));
    }
}

#[test]
fn settings_that_contradict_each_other_are_both_named() {
    let crossed = parse(Broker, &[("num.partitions", "5"), ("semel.max.partitions", "4")]);
    assert_eq!(crossed, Err(SettingError::Crossed { lower: "num.partitions", upper: "semel.max.partitions" }));
}

#[test]
fn every_setting_of_kafkas_has_a_treatment_that_takes_its_default() {
    for (scope, listed) in
        [(Broker, include_str!("kafka_broker.properties")), (Topic, include_str!("kafka_topic.properties"))]
    {
        for line in listed.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (name, default) = line.split_once('=').unwrap_or((line, ""));
            let is_taken = matches!(treatment(scope, name, default), Treatment::Honoured | Treatment::NoEffect(_));
            // Providers have done their work before settings are read.
            assert!(is_taken || name == "config.providers", "{line}");
            assert!(scope == Broker || parse(scope, &[(name, default)]).is_ok(), "{line}");
        }
    }
}

#[test]
fn a_listener_and_then_a_mechanism_override_the_broker_and_no_secret_is_shown() {
    let settings = parse(
        Broker,
        &[
            ("sasl.jaas.config", "secret of all"),
            ("listener.name.a.sasl.jaas.config", "secret of a"),
            ("listener.name.A.plain.sasl.jaas.config", "secret of plain"),
        ],
    )
    .unwrap();
    for (listener, mechanism, expected) in [("B", "PLAIN", "all"), ("A", "SCRAM-SHA-256", "a"), ("A", "PLAIN", "plain")]
    {
        let secret = settings.of_mechanism(listener, mechanism).jaas_config.unwrap();
        assert_eq!(secret.expose(), format!("secret of {expected}"));
    }
    let refused = parse(Broker, &[("semel.bootstrap.user", "secret")]).unwrap_err();
    assert!(!format!("{settings:?} {refused} {refused:?}").contains("secret"));
}
