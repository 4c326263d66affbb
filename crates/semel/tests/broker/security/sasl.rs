//! The login itself, and what a connection may do before it.

use std::time::{Duration, Instant};

use security::sasl::{self, Hash, Mechanism};
use wire::messages::api_versions::ApiVersionsRequest;
use wire::messages::metadata::MetadataRequest;
use wire::messages::sasl_handshake::SaslHandshakeRequest;

use super::*;

const SCRAM: Mechanism = Mechanism::Scram(Hash::Sha256);

fn start(adjust: impl FnOnce(Launcher) -> Launcher) -> Semel {
    let broker = adjust(with_listener("SASL_PLAINTEXT").set(ALL_MECHANISMS)).start();
    broker.add_user("ada", "sesame");
    broker
}

fn connect(broker: &Semel) -> Client {
    Client::of_semel(&secure_address(broker))
}

fn is_served(client: &Client) -> bool {
    client.try_call(&MetadataRequest::default()).is_some()
}

#[test]
fn a_wrong_password_and_an_unknown_user_get_the_same_late_answer() {
    let broker = start(|launcher| launcher.set("connection.failed.authentication.delay.ms=200"));
    for mechanism in Mechanism::ALL {
        let client = connect(&broker);
        assert_eq!((client.log_in(mechanism, "ada", "sesame"), is_served(&client)), (Ok(0), true));
        let [wrong, unknown] = ["ada", "barley"].map(|user| {
            let (client, started) = (connect(&broker), Instant::now());
            let message = client.log_in(mechanism, user, "barley").unwrap_err();
            assert!(started.elapsed() >= Duration::from_millis(200) && client.is_closed());
            message
        });
        assert!(wrong == unknown && wrong.starts_with("SASL_AUTHENTICATION_FAILED: Authentication failed"), "{wrong}");
        await_log(&broker, &format!("its {mechanism} login failed: the password of \"ada\" is wrong"));
        await_log(&broker, &format!("its {mechanism} login failed: there is no such user"));
    }
    assert!(!broker.process.log().contains("barley"));
}

#[test]
fn an_unknown_user_has_a_salt_that_outlasts_a_restart_and_owes_nothing_to_a_password() {
    let mut broker = start(|launcher| launcher.set("semel.bootstrap.user=root:barley"));
    let salt_of = |broker: &Semel, user| {
        let client = connect(broker);
        client.choose_mechanism(SCRAM).unwrap();
        let challenge = client.send_token(sasl::Client::start(SCRAM, user, "any").1).auth_bytes;
        str::from_utf8(&challenge).unwrap().split_once(",s=").unwrap().1.to_owned()
    };
    let [real, first, second, bootstrap] = ["ada", "bob", "eve", "root"].map(|user| salt_of(&broker, user));
    assert!(real.len() == first.len() && first != second, "{real} {first} {second}");
    broker.add_user("ada", "millet");
    broker.kill_and_resume();
    assert_eq!([salt_of(&broker, "bob"), salt_of(&broker, "root")], [first, bootstrap]);
}

#[test]
fn after_the_first_handshake_version_tokens_are_bare_frames() {
    let broker = start(|launcher| launcher);
    for (mechanism, password) in Mechanism::ALL.into_iter().flat_map(|it| [(it, "sesame"), (it, "barley")]) {
        let client = connect(&broker).at::<SaslHandshakeRequest>(0);
        client.choose_mechanism(mechanism).unwrap();
        let (mut login, first) = sasl::Client::start(mechanism, "ada", password);
        let mut token = Some(first);
        while let Some(next) = token {
            client.send_bytes(&[&(next.len() as u32).to_be_bytes(), &next[..]].concat());
            token = client.receive_frame().ok().and_then(|reply| login.step(&reply).unwrap());
        }
        assert_eq!(is_served(&client), password == "sesame", "{mechanism}");
    }
}

#[test]
fn before_login_nothing_is_served_but_api_versions() {
    let broker = start(|launcher| launcher.set("listener.name.secure.sasl.enabled.mechanisms=SCRAM-SHA-256"));
    let partition = broker.partition();
    let write = produce_request(&[(&partition, batch(&["uninvited"]))]);
    for steps in 0..=2 {
        let client = connect(&broker);
        assert_eq!(client.at::<ApiVersionsRequest>(0).call(&ApiVersionsRequest::default()).error_code, ErrorCode::NONE);
        if steps > 0 {
            client.choose_mechanism(SCRAM).unwrap();
        }
        if steps > 1 {
            client.send_token(sasl::Client::start(SCRAM, "ada", "sesame").1);
        }
        assert!(client.try_call(&write).is_none(), "after {steps} steps");
    }
    assert_eq!(broker.end_offset(&partition), 0);
    await_log(&broker, "it sent API 0 before it had logged in");

    let client = connect(&broker);
    let refusal = client.call(&SaslHandshakeRequest { mechanism: "PLAIN".into() });
    assert_eq!(
        (refusal.error_code, refusal.mechanisms),
        (ErrorCode::UNSUPPORTED_SASL_MECHANISM, vec![SCRAM.to_string()])
    );
    assert!(client.is_closed());
}

#[test]
fn before_login_frames_are_small_and_time_is_short() {
    let broker = start(|launcher| launcher);
    let (partition, client) = (broker.partition(), connect(&broker));
    client.send_bytes(&100_000u32.to_be_bytes());
    assert!(client.is_closed());
    await_log(&broker, "above sasl.server.max.receive.size");
    let client = connect(&broker);
    client.log_in(SCRAM, "ada", "sesame").unwrap();
    assert_eq!(client.produce(&partition, batch(&["x".repeat(100_000)])), Ok(0));

    // Being busy buys no time.
    let broker = start(|launcher| launcher.set("semel.login.timeout.ms=200"));
    let client = connect(&broker).at::<ApiVersionsRequest>(0);
    eventually("it is closed", || client.try_call(&ApiVersionsRequest::default()).is_none());
    await_log(&broker, "within semel.login.timeout.ms");
}

#[test]
fn a_session_ends_unless_the_same_user_logs_in_again() {
    let broker = start(|launcher| {
        launcher
            .set("listener.name.secure.plain.connections.max.reauth.ms=300")
            .set("listener.name.secure.scram-sha-256.connections.max.reauth.ms=600000")
    });
    let client = connect(&broker);
    assert_eq!(client.log_in(Mechanism::Plain, "ada", "sesame"), Ok(300));
    std::thread::sleep(Duration::from_millis(400));
    assert_eq!(client.log_in(Mechanism::Plain, "ada", "sesame"), Ok(300));
    eventually("the session ends", || !is_served(&client));
    await_log(&broker, "within connections.max.reauth.ms");

    broker.add_user("bob", "sesame");
    for (mechanism, user, is_same) in [(SCRAM, "ada", true), (SCRAM, "bob", false), (Mechanism::Plain, "ada", false)] {
        let client = connect(&broker);
        assert_eq!(client.log_in(SCRAM, "ada", "sesame"), Ok(600_000));
        assert_eq!((client.log_in(mechanism, user, "sesame").is_ok(), is_served(&client)), (is_same, is_same));
    }

    let (client, lasting) = (connect(&broker), Mechanism::Scram(Hash::Sha512));
    assert_eq!(client.log_in(lasting, "ada", "sesame"), Ok(0));
    assert_eq!(client.choose_mechanism(lasting), Err(ErrorCode::ILLEGAL_SASL_STATE));
}

#[test]
fn plain_users_come_from_the_setting_or_else_from_the_listeners_section_of_the_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let section = |name, user| {
        format!("{name} {{\r\n {PLAIN_MODULE}\r\n username=\"peer\" password=\"pw\" user_{user}=\"pw\";\r\n}};\r\n")
    };
    let inline = format!("listener.name.secure.plain.sasl.jaas.config={PLAIN_MODULE} user_inline=\"pw\";");
    let general = section("KafkaServer", "general") + &section("Client", "other");
    let both = general.clone() + &section("secure.KafkaServer", "own");
    for (text, setting, admitted) in
        [(&general, ALL_MECHANISMS, "general"), (&both, ALL_MECHANISMS, "own"), (&both, &inline, "inline")]
    {
        fs::write(&file, text).unwrap();
        let broker = start(|launcher| {
            let launcher = launcher
                .variable("KAFKA_OPTS", format!("-Xmx1g -Djava.security.auth.login.config={}", file.path().display()));
            launcher.set(setting).set("connection.failed.authentication.delay.ms=0")
        });
        for user in ["general", "own", "inline", "other", "peer"] {
            assert_eq!(connect(&broker).log_in(Mechanism::Plain, user, "pw").is_ok(), user == admitted, "{user}");
        }
        assert!(connect(&broker).log_in(Mechanism::Plain, admitted, "pw2").is_err());
    }
}
