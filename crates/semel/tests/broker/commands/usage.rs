//! What all the commands have in common.

use std::{fs, io};

use super::*;

const EACH: [&str; 10] = [
    "topic list",
    "produce t",
    "consume t",
    "group list",
    "txn list",
    "cluster status",
    "doctor",
    "user list",
    "acl list",
    "quota list",
];

#[test]
fn an_unreachable_broker_is_named_with_the_cure() {
    let closed = relay::Port::reserve().unwrap();
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let addresses = [closed.address.clone(), silent.local_addr().unwrap().to_string()];
    let start = |address| EACH.map(|line| (address, Running::start(&mut command(address, line))));
    for (address, running) in Vec::from_iter(addresses.iter().map(String::as_str).flat_map(start)) {
        running.end().says(1, &[&format!("cannot reach a broker at {address}"), "--bootstrap"]);
    }
}

#[test]
fn a_wrong_advertised_address_is_named_with_the_cure() {
    let closed = relay::Port::reserve().unwrap();
    let broker = Launcher::new().flag("--advertise", &closed.address).start();
    let topic = broker.partition().topic;
    let running =
        ["group list".into(), format!("consume {topic}"), format!("produce {topic}")].map(|line| broker.begin(&line));
    for running in running {
        running.end_with("a\n").says(1, &[&closed.address, "advertised.listeners"]);
    }
}

#[test]
fn wrong_usage_has_status_2_and_needs_no_broker() {
    let closed = relay::Port::reserve().unwrap();
    for (line, phrase) in [
        ("topic create t --partitions 0", "--partitions"),
        ("topic create t --set retention.ms", "NAME=VALUE"),
        ("topic alter t", "--set"),
        ("group seek g --to yesterday", "an age such as 15m"),
        ("consume t --group g --from end", "cannot be used with"),
        ("consume t -X group.id=g", "--group"),
        ("produce t -X enable.idempotence=false", "a retry could store a record twice"),
        ("doctor --open-for soon", "such as 90s"),
        ("txn list -X sasl.pasword=hunter2", "\"sasl.pasword\" is not a client setting"),
        ("txn list -X sasl.password=hunter2", "no effect while security.protocol is plaintext"),
        ("txn list --user alice", "SEMEL_PASSWORD"),
        ("txn list --tls-ca /no/such/file", "/no/such/file cannot be read"),
        ("txn list --tls -X ssl.crl.location=revoked", "cannot honour"),
        ("user set alice", "SEMEL_NEW_PASSWORD"),
        ("acl allow alice read", "--topic"),
        ("quota set producer_byte_rate=1", "--for-user"),
    ] {
        let ran = Running::start(command(&closed.address, line).env_remove("SEMEL_PASSWORD")).end().says(2, &[phrase]);
        assert!(!ran.errors.contains("hunter2"), "{}", ran.errors);
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let broker = Semel::start();
    let partition = broker.partition();
    broker.append(&partition, &["a"]);
    for line in ["topic list".into(), "txn list --json".into(), format!("consume {}", partition.topic)] {
        let (_, closed) = io::pipe().unwrap();
        assert_eq!(Running::start(command(&broker.address, &line).stdout(closed)).end().says(0, &[]).errors, "");
    }
}

#[test]
fn names_stay_text_in_a_terminal_and_exact_in_json() {
    let broker = Semel::start();
    let (partition, name) = (broker.partition(), "red\u{1b}[31m\nline\u{9b}");
    broker.commit_offset(&Member { group: name.into(), ..broker.new_group() }, &partition, 0).unwrap();
    broker.init_producer(Some(name), 60_000, Producer::NONE).unwrap();
    for line in ["group list", "txn list", &format!("group describe {name}"), &format!("topic describe {name}")] {
        let ran = broker.run(line);
        let printed = ran.text() + &ran.errors;
        assert!(printed.contains(r"red\u{1b}[31m\nline") && !printed.contains('\u{1b}'), "{printed}");
    }
    assert_eq!(broker.run("group list --json").says(0, &[r"\u009b"]).json()["groups"][0]["id"], name);
}

#[test]
fn the_file_that_the_environment_names_can_give_the_address() {
    let (broker, file) = (Semel::start(), tempfile::NamedTempFile::new().unwrap());
    fs::write(&file, format!("bootstrap.servers = PLAINTEXT://{}\r\nlinger.ms=5\r\n", broker.address)).unwrap();
    let mut semel = Command::new(env!("CARGO_BIN_EXE_semel"));
    semel
        .args(["cluster", "status"])
        .env("SEMEL_CLIENT_CONFIG", file.path())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    Running::start(&mut semel).end().says(0, &[&broker.address, "no use for linger.ms"]);
}

#[test]
fn bash_completes_commands_and_flags() {
    let script = r#"source <("$0" completions bash)
        complete_after() { COMP_WORDS=(semel "$@"); COMP_CWORD=$#; _semel semel "${!#}" ""; echo "${COMPREPLY[@]}"; }
        complete_after doc; complete_after txn ab; complete_after consume --unt"#;
    let output = Command::new("bash").args(["-c", script, env!("CARGO_BIN_EXE_semel")]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "doctor\nabort\n--until-end\n", "{output:?}");
}
