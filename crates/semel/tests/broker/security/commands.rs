//! The client commands over TLS and SASL, and those that manage users, ACLs and quotas.

use super::*;
use crate::commands::{Ran, Running, command};

fn run(address: &str, password: &str, input: &str, line: &str) -> Ran {
    let ran = Running::start(command(address, line).env("SEMEL_PASSWORD", password)).end_with(input);
    assert!(!(ran.text() + &ran.errors).contains(password), "{}", ran.errors);
    ran
}

#[test]
fn every_mechanism_works_over_tls_and_each_mistake_names_its_cure() {
    let authority = Authority::new();
    let broker = authority.equip(with_listener("SASL_SSL").set(ALL_MECHANISMS), "broker").start();
    let (secure, tls) = (secure_address(&broker), format!("--tls-ca {}", authority.path("ca.crt")));
    run(&broker.address, "pâté", "pâté\r\n", "user set alice").says(0, &[]);
    for mechanism in ["", " --sasl-mechanism scram-sha-512", " --sasl-mechanism PLAIN"] {
        run(&secure, "pâté", "a\n", &format!("produce t {tls} --user alice{mechanism}")).says(0, &["Stored 1 record"]);
    }
    let file = authority.path("client.properties");
    let settings = "security.protocol=SASL_SSL\nsasl.username=alice\nsasl.password=stale\nssl.ca.location=";
    fs::write(&file, settings.to_owned() + &authority.path("ca.crt")).unwrap();
    let as_alice = |line: &str| run(&secure, "pâté", "", &format!("{line} --client-config {file}"));
    assert_eq!(as_alice("consume t --until-end --group g").lines(), ["a"; 3]);
    as_alice("group list").says(0, &["g Empty 0 0 t"]);
    as_alice("user list").says(0, &["alice SCRAM-SHA-256,SCRAM-SHA-512"]);

    let stranger = Authority::new();
    for (address, flags, phrase) in [
        (&secure, format!("{tls} --user alice"), "the login of \"alice\" by SCRAM-SHA-256 failed"),
        (&secure, tls.clone(), "it needs a login by"),
        (&secure, "--user alice".into(), "--tls"),
        (&secure, format!("--tls-ca {} --user alice", stranger.path("ca.crt")), "--tls-ca"),
        (&broker.address, tls.clone(), "a port for TLS?"),
        (&broker.address, "--user alice".into(), "Leave out --user"),
    ] {
        run(address, "hunter2", "", &format!("topic list {flags}")).says(1, &[address, phrase]);
    }
    as_alice("user delete alice").says(0, &[]);
    as_alice("topic list").says(1, &["the login of \"alice\""]);
}

#[test]
fn a_client_certificate_is_shown_when_it_is_given() {
    let authority = Authority::new();
    authority.issue("alice", "/CN=alice");
    let broker = authority.equip(with_listener("SSL").set("ssl.client.auth=required"), "broker").start();
    let [ca, both, certificate, key] =
        ["ca.crt", "alice.pem", "alice.crt", "alice.key"].map(|file| authority.path(file));
    let secured = |input, line: &str| run(&secure_address(&broker), "unused", input, &format!("{line} --tls-ca {ca}"));
    secured("a\n", &format!("produce t --tls-cert {both}")).says(0, &["Stored 1 record"]);
    assert_eq!(secured("", &format!("consume t --until-end --tls-cert {certificate} --tls-key {key}")).lines(), ["a"]);
    secured("", "topic list").says(1, &["--tls-cert"]);
}

#[test]
fn acls_and_quotas_are_added_obeyed_and_removed() {
    let launcher =
        with_listener("SASL_PLAINTEXT").set(ALL_MECHANISMS).set(AUTHORIZER).set("super.users=User:ANONYMOUS");
    let broker = launcher.start();
    broker.add_user("alice", "hunter2");
    let as_root = |line: &str| run(&broker.address, "unused", "", line);
    let as_alice = |line: &str| run(&secure_address(&broker), "hunter2", "a\n", &format!("{line} --user alice"));
    as_root("topic create payments --set dedup.window.ms=60000").says(0, &[]);
    as_alice("produce payments").says(1, &["topic \"payments\": no ACL allows this user that"]);
    as_root("acl allow alice write,describe-configs --topic pay --prefixed").says(0, &["Added 2 ACLs"]);
    as_alice("produce payments --id 1")
        .says(0, &["cannot tell which records were duplicates", "acknowledged 1 record"]);
    as_alice("consume payments --until-end").says(1, &["no ACL allows"]);
    as_root("acl allow * read --topic *").says(0, &[]);
    assert_eq!(as_alice("consume payments --until-end").lines(), ["a"]);
    as_alice("consume payments --until-end --group g").says(1, &["no ACL allows"]);
    as_alice("doctor").says(0, &["Not checked:", "writes without idempotence", "no ACL allows"]);
    let mut hidden = broker.transactor(Protocol::First);
    broker.write(&mut hidden, &broker.partition(), &["open"]);
    assert!(!as_alice("doctor --open-for 0s").says(1, &["which no coordinator lists"]).text().contains(&hidden.name));

    as_root("acl deny alice WRITE --topic payments").says(0, &[]);
    as_alice("produce payments").says(1, &["ACL allows"]);
    let rows = ["User:alice allow write topic pay prefixed *", "User:alice deny write topic payments literal *"];
    assert_eq!(as_root("acl list alice").says(0, &rows).lines().len(), 4);
    as_root("acl delete alice write --topic payments").says(0, &["Deleted 1 ACL."]);
    as_root("acl delete alice write --topic payments").says(1, &["there is no ACL exactly like that"]);

    as_root("quota set --for-user * producer_ids_rate=1000").says(0, &[]);
    as_root("quota set --for-user alice --for-client app producer_byte_rate=5000000").says(0, &[]);
    as_root("quota list").says(0, &["* - producer_ids_rate 1000\nalice app producer_byte_rate 5000000\n"]);
    as_root("quota unset --for-user * producer_ids_rate").says(0, &[]);
    assert_eq!(as_root("quota list --json").json()["quotas"].as_array().unwrap().len(), 1);
    as_root("quota set --for-user alice speed=1").says(1, &["speed"]);
}
