//! A `server.properties`, as people save one.

use std::fs;

use super::{file_of, refusal_of, start_on};
use crate::support::*;

const EVERY_DEFAULT: &str = include_str!("../../../../rules/tests/kafka_broker.properties");

#[test]
fn a_file_is_read_however_it_was_saved() {
    let plain = "num.partitions=3\nlog.cleanup.policy=compact,delete\nbroker.rack=Zürich\n";
    let utf16 = [0xfeff].into_iter().chain(plain.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let latin1 = |text: &str| Vec::from_iter(text.chars().map(|one| one as u8));
    let saved: [Vec<u8>; 10] = [
        plain.into(),
        format!("\u{feff}{plain}").replace('\n', "\r\n").into(),
        plain.replace('\n', "\r").into(),
        utf16,
        latin1(&format!("# Réglages\n{plain}")),
        plain.replace('=', " : ").replace('\n', " \t\n\n").into(),
        plain.replace('=', "\t ").replace('ü', r"\u00fc").into(),
        plain.replace(',', ",\\\r\n    ").replace("Zürich\n", "Zürich\\").into(),
        format!("# See C:\\users\\\n! num.partitions=9\n  {plain}").into(),
        format!("num.partitions=9\n{plain}").into(),
    ];
    for bytes in saved {
        let semel = start_on(&bytes);
        let read = ["num.partitions", "log.cleanup.policy", "broker.rack"].map(|name| semel.setting_of(1, name));
        assert_eq!(read, ["3", "compact,delete", "Zürich"], "{}", bytes.escape_ascii());
        assert!(!semel.process.log().contains("WARN"), "{}", semel.process.log());
    }
}

#[test]
fn every_default_of_kafkas_is_honoured_or_named_once_in_the_log() {
    // To name this default is to ask for Kerberos.
    let is_fit = |line: &&str| line.contains('=') && *line != "sasl.enabled.mechanisms=GSSAPI";
    let given = Vec::from_iter(EVERY_DEFAULT.lines().filter(is_fit));
    let semel = start_on(given.join("\n"));
    let (log, described) = (semel.process.log(), semel.described(BROKER, "1").unwrap());
    for (name, _) in given.iter().filter_map(|line| line.split_once('=')) {
        let times = log.matches(&format!(" {name} has no effect, because ")).count();
        let documentation = described.iter().find(|one| one.name == name).and_then(|one| one.documentation.as_ref());
        let is_honoured = documentation.is_some_and(|text| !text.starts_with("Has no effect"));
        assert!(
            times == 1 || times == 0 && (is_honoured || name == "config.providers"),
            "{name} is logged {times} times"
        );
    }
    assert!(!log.contains("passed over"), "{log}");
}

#[test]
fn what_kafka_starts_with_is_logged_and_passed_over() {
    let semel = start_on(
        "num.partitons=3\nMIIEvQIBADANBgkq\ncompression.lz4.level=12\nunclean.leader.election.enable=true\n\
         socket.request.max.bytes=2147483647\nlistener.name.gone.max.connections=1\n\
         log.retention.hours=1\nlog.retention.ms=-1\n",
    );
    let log = semel.process.log();
    for phrase in [
        "server.properties, line 1: passed over, since there is no setting \"num.partitons\". The nearest is num.partitions",
        "line 2: passed over, since it names no setting",
        "compression.lz4.level has no effect, because each codec has one level",
        "line 4: unclean.leader.election.enable has no effect",
        "line 5: socket.request.max.bytes has no effect",
        "listener.name.gone.max.connections has no effect",
        "log.retention.hours has no effect, because log.retention.ms is given too",
    ] {
        assert!(log.contains(phrase), "{phrase:?} is not in:\n{log}");
    }
    assert!(!log.contains("MIIE"));
    assert_eq!(semel.setting_of(1, "unclean.leader.election.enable"), "false");
    assert_eq!(semel.setting_of(1, "log.retention.ms"), "-1");
}

#[test]
fn a_bad_value_is_named_with_its_line() {
    for (text, phrase) in [
        ("# One\n\nnum.partitions=\\\n  many", "server.properties, line 3: num.partitions cannot be \"many\""),
        ("num.partitions=\"3\"", "2147483647, without the quotation marks"),
        ("\nlisteners=localhost:9092", "line 2: listeners cannot be"),
        ("advertised.listeners=OUTER://outer.example:7", "line 1: advertised.listeners names OUTER"),
        ("num.partitions=5\nsemel.max.partitions=4", "line 2: num.partitions must not be above"),
        ("node.id=1\nbroker.id=2", "line 2: broker.id differs from node.id"),
        ("semel.dedup.windows.ms=5", "The nearest is semel.dedup.window.ms"),
        ("a=b\nlog.dirs=C:\\users", "line 2 has a \\u that names no character"),
        ("a\0=\0b\0", "it is not text"),
        (&"#".repeat(2 << 20), "it is over 1048576 bytes long"),
    ] {
        refusal_of(text).assert(2, &[phrase]);
    }
    let missing = Launcher::new().spawn_with("127.0.0.1:0", &["absent.properties".into()]).await_exit();
    missing.assert(2, &["cannot read \"absent.properties\""]);
}

#[test]
fn a_protection_that_cannot_be_given_stops_the_start_and_its_value_stays_secret() {
    for name in [
        "create.topic.policy.class.name",
        "delegation.token.secret.key",
        "listener.name.plaintext.plain.sasl.server.callback.handler.class",
        "principal.builder.class",
        "sasl.kerberos.service.name",
        "sasl.oauthbearer.jwks.endpoint.url",
        "ssl.client.auht",
        "SSL.CLIENT.AUTH",
        "ssl.protocol",
    ] {
        let exit = refusal_of(format!("{name}=hunter2"));
        exit.assert(2, &[&format!("line 1: {name} ")]);
        assert!(!exit.log.contains("hunter2"), "{}", exit.log);
    }
}

#[test]
fn a_secret_is_described_without_its_value() {
    let names =
        ["ssl.key.password", "listener.name.plaintext.plain.sasl.jaas.config", "zookeeper.ssl.keystore.password"];
    let semel = start_on(names.map(|name| format!("{name}=hunter2\n")).concat());
    let described = semel.described(BROKER, "1").unwrap();
    for name in names {
        let found = described.iter().find(|one| one.name == name).unwrap();
        assert_eq!((found.is_sensitive, &found.value, found.config_source), (true, &None, 4), "{name}");
    }
    assert!(!format!("{described:?} {}", semel.process.log()).contains("hunter2"));
}

#[test]
fn values_come_from_kafkas_own_providers() {
    let launcher = Launcher::new().variable("RACK", "east");
    let folder = launcher.data().with_file_name("provided");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("partitions"), "4\n").unwrap();
    fs::write(folder.join("more.properties"), "row=7").unwrap();
    let package = "org.apache.kafka.common.config.provider";
    let providers = format!(
        "config.providers=e, d, f\nconfig.providers.e.class={package}.EnvVarConfigProvider\n\
         config.providers.d.class={package}.DirectoryConfigProvider\n\
         config.providers.f.class={package}.FileConfigProvider\n"
    );
    let folder = folder.display();
    let uses = format!(
        "num.partitions=${{d:{folder}:partitions}}\nbroker.rack=${{e:RACK}}-${{f:{folder}/more.properties:row}}-${{x}}"
    );
    let file = file_of(&launcher, providers.clone() + &uses);
    let semel = launcher.argument(&file).start();
    assert_eq!(["num.partitions", "broker.rack"].map(|name| semel.setting_of(1, name)), ["4", "east-7-${x}"]);
    refusal_of(providers + "broker.rack=${e:ABSENT}").assert(2, &["line 5: broker.rack refers to \"e:ABSENT\""]);
}

#[test]
fn kafkas_data_is_refused_untouched_wherever_it_is_listed() {
    for (file, is_first) in
        [("meta.properties", true), ("orders-0/00000000000000000000.log", true), ("meta.properties", false)]
    {
        let launcher = Launcher::new();
        let kafkas = launcher.data().with_file_name("kafka");
        fs::create_dir_all(kafkas.join(file).parent().unwrap()).unwrap();
        fs::write(kafkas.join(file), "").unwrap();
        let modified = || fs::metadata(&kafkas).unwrap().modified().unwrap();
        let before = modified();
        let [first, second] =
            if is_first { [kafkas.clone(), launcher.data()] } else { [launcher.data(), kafkas.clone()] };
        let text = format!("listeners=PLAINTEXT://127.0.0.1:0\nlog.dirs={},{}", first.display(), second.display());
        launcher.spawn_only(&[file_of(&launcher, text)]).await_exit().assert(1, &["Apache Kafka's data", "log.dirs"]);
        assert_eq!((fs::read_dir(&kafkas).unwrap().count(), modified()), (1, before));
        assert!(!launcher.data().exists());
    }
}
