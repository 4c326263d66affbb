//! What cannot be honoured stops the start, and no secret is ever repeated.

use wire::messages::describe_configs::{DescribeConfigsRequest, DescribeConfigsResource};

use super::*;

const BROKER_RESOURCE: i8 = 4;

#[test]
fn a_setting_that_cannot_be_honoured_stops_the_start() {
    let authority = Authority::new();
    authority.run(
        r"printf '\376\355\376\355\0\0\0\2' > old.jks
          openssl pkcs12 -export -in broker.pem -passout pass:other -out locked.p12",
    );
    let store = |file| format!("ssl.keystore.location={}", authority.path(file));
    let jaas = |text: &str| format!("listener.name.secure.plain.sasl.jaas.config={text}");
    for (setting, phrase) in [
        ("ssl.keystore.location=".into(), "ssl.keystore.location does not work for the listener SECURE: it is not set"),
        (store("absent"), "absent cannot be read"),
        (store("old.jks"), "keytool -importkeystore -srckeystore"),
        (store("locked.p12"), "cannot be decrypted"),
        ("ssl.keystore.key=sesame".into(), "ssl.keystore.key is set too"),
        ("ssl.keystore.type=PKCS11".into(), "ssl.keystore.type cannot be"),
        ("listener.name.secure.ssl.client.auth=required".into(), "ssl.truststore.location does not work"),
        ("ssl.enabled.protocols=TLSv1".into(), "TLSv1.2"),
        ("ssl.cipher.suites=TLS_RSA_WITH_NULL_SHA".into(), "TLS_AES_128_GCM_SHA256"),
        ("ssl.principal.mapping.rules=RULE:a".into(), "rule 1 is neither"),
        ("sasl.enabled.mechanisms=".into(), "Kerberos"),
        ("sasl.enabled.mechanisms=PLAIN,GSSAPI".into(), "Kerberos"),
        ("sasl.enabled.mechanisms=OAUTHBEARER".into(), "OAuth"),
        (jaas("com.example.Ldap required password=\"sesame\";"), "com.example.Ldap"),
        (jaas(&format!("{PLAIN_MODULE} user_ada=\"sesame\"")), "lacks a semicolon"),
        (format!("semel.jaas.file={}", authority.path("absent")), "semel.jaas.file does not work"),
        ("semel.bootstrap.user=sesame".into(), "NAME:PASSWORD"),
        ("listener.name.secure.plain.sasl.server.callback.handler.class=a.B".into(), "callback.handler.class"),
        ("principal.builder.class=a.B".into(), "principal.builder.class"),
    ] {
        let launcher = with_listener("SASL_SSL").set(ALL_MECHANISMS).set(&store("broker.pem"));
        let launcher = launcher.set("ssl.keystore.password=sesame").set(&setting);
        let exit = launcher.spawn().await_exit();
        exit.assert(2, &[phrase]);
        assert!(!exit.log.contains("sesame") && !launcher.data().exists(), "{}", exit.log);
    }
}

#[test]
fn secrets_reach_neither_the_log_nor_describe_configs() {
    let authority = Authority::new();
    let key = authority.text("broker.key");
    let mut launcher = (with_listener("SASL_SSL").set(ALL_MECHANISMS).set("semel.bootstrap.user=admin:sesame"))
        .set(&format!("listener.name.secure.plain.sasl.jaas.config={PLAIN_MODULE} user_ada=\"sesame\";"))
        .set(&format!("ssl.keystore.certificate.chain={}", authority.text("broker.crt")));
    for prefix in ["", "listener.name.secure."] {
        launcher = launcher.set(&format!("{prefix}ssl.keystore.key={key}"));
        for name in ["ssl.key.password", "ssl.keystore.password", "ssl.truststore.password"] {
            launcher = launcher.set(&format!("{prefix}{name}=sesame"));
        }
    }
    let mut broker = launcher.start();
    let node =
        DescribeConfigsResource { resource_type: BROKER_RESOURCE, resource_name: "1".into(), configuration_keys: None };
    let request = DescribeConfigsRequest { resources: vec![node], include_synonyms: true, include_documentation: true };
    let described = broker.call(&request).results.remove(0).configs;
    let password = described.iter().find(|setting| setting.name == "ssl.key.password").unwrap();
    assert!(password.is_sensitive && password.value.is_none());
    broker.stop();
    for told in [format!("{described:?}"), broker.process.log()] {
        assert!(!told.contains("sesame") && !told.contains(key.lines().nth(2).unwrap()), "{told}");
    }
}
