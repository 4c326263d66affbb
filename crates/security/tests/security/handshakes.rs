use std::ops::DerefMut;

use semel_security::{
    rustls::{
        CertificateError, ClientConfig, ClientConnection, ConnectionCommon, Error, ServerConfig, ServerConnection,
    },
    tls::{ClientAuth, HostCheck, Protocols, client_config, server_config, subject_of},
};

use crate::workshop::Workshop;

const HOST: &str = "broker.example";
const FOR_HOST: &str = "subjectAltName=DNS:broker.example";

fn pass<A, B>(
    from: &mut impl DerefMut<Target = ConnectionCommon<A>>,
    to: &mut impl DerefMut<Target = ConnectionCommon<B>>,
) -> Result<(), Error> {
    let mut bytes = Vec::new();
    while from.wants_write() {
        from.write_tls(&mut bytes).unwrap();
    }
    let mut unread = &bytes[..];
    while !unread.is_empty() {
        to.read_tls(&mut unread).unwrap();
        to.process_new_packets()?;
    }
    Ok(())
}

/// Gives the client's subject.
fn shake(client: ClientConfig, server: ServerConfig) -> Result<Option<String>, Error> {
    let mut client = ClientConnection::new(client.into(), HOST.try_into().unwrap()).unwrap();
    let mut server = ServerConnection::new(server.into()).unwrap();
    while client.is_handshaking() || server.is_handshaking() {
        pass(&mut client, &mut server)?;
        pass(&mut server, &mut client)?;
    }
    Ok(server.peer_certificates().and_then(|chain| subject_of(&chain[0])))
}

/// The outcome under both versions of TLS, which must agree.
fn visit(shop: &Workshop, client: Option<&str>, trusted: &str) -> Result<Option<String>, String> {
    let [older, newer] = ["TLSv1.2", "TLSv1.3"].map(|version| {
        let protocols = Protocols::new(&[version.into()], &[]).unwrap();
        let own = client.map(|name| shop.identity(name));
        let client = client_config(&shop.trust("ca"), own.as_ref(), HostCheck::On, &protocols);
        let server = server_config(&shop.identity("broker"), ClientAuth::Required(&shop.trust(trusted)), &protocols);
        shake(client, server).map_err(|error| format!("{error:?}").split(" {").next().unwrap().to_owned())
    });
    assert_eq!(older, newer);
    newer
}

#[track_caller]
fn assert_refused(outcome: Result<Option<String>, String>, causes: &[&str]) {
    assert!(outcome.as_ref().is_err_and(|error| causes.iter().any(|cause| error.contains(cause))), "{outcome:?}");
}

#[test]
fn a_client_needs_a_current_certificate_from_a_trusted_authority_in_any_version() {
    let shop = Workshop::new();
    shop.issue("broker", "/CN=broker", "ca", FOR_HOST, 1);
    shop.self_signed("namesake", "/CN=ca", "");
    assert_refused(visit(&shop, None, "ca"), &["NoCertificatesPresented"]);
    for extensions in ["", "extendedKeyUsage=clientAuth"] {
        shop.issue("ada", "/O=Shop/CN=ada", "ca", extensions, 1);
        assert_eq!(visit(&shop, Some("ada"), "ca"), Ok(Some("CN=ada,O=Shop".into())));
        shop.issue("ada", "/CN=ada", "ca", extensions, -1);
        assert_refused(visit(&shop, Some("ada"), "ca"), &["Expired", "NotValidYet", "BadEncoding", "Validity"]);
        shop.issue("ada", "/CN=ada", "namesake", extensions, 1);
        assert_refused(visit(&shop, Some("ada"), "ca"), &["UnknownIssuer", "BadSignature"]);
    }
    shop.issue("ada", "/CN=ada", "ca", "extendedKeyUsage=serverAuth", 1);
    assert_refused(visit(&shop, Some("ada"), "ca"), &["InvalidPurpose"]);
}

#[test]
fn a_listed_certificate_vouches_for_itself_but_for_others_only_if_it_is_an_authority() {
    let shop = Workshop::new();
    shop.issue("broker", "/CN=broker", "ca", FOR_HOST, 1);
    assert_eq!(visit(&shop, Some("ca"), "ca"), Ok(Some("CN=ca".into())));
    shop.issue("ada", "/CN=ada", "ca", "basicConstraints=CA:FALSE", 1);
    assert_eq!(visit(&shop, Some("ada"), "ada"), Ok(Some("CN=ada".into())));
    for extensions in ["", "extendedKeyUsage=clientAuth"] {
        shop.issue("admin", "/CN=admin", "ada", extensions, 1);
        assert_refused(visit(&shop, Some("admin"), "ada"), &["UnknownIssuer"]);
        shop.run("cat ada.crt >> admin.crt");
        assert_refused(visit(&shop, Some("admin"), "ca"), &["UnknownIssuer", "EndEntityUsedAsCa"]);
    }
}

#[test]
fn a_key_store_used_as_a_trust_store_does_not_trust_its_keys_issuer() {
    let shop = Workshop::new();
    shop.issue("broker", "/CN=broker", "ca", FOR_HOST, 1);
    shop.issue("ada", "/CN=ada", "ca", FOR_HOST, 1);
    shop.run("openssl pkcs12 -export -inkey broker.key -in broker.crt -certfile ca.crt -passout pass: -out keys.crt");
    assert_eq!(visit(&shop, Some("broker"), "keys"), Ok(Some("CN=broker".into())));
    assert_refused(visit(&shop, Some("ada"), "keys"), &["UnknownIssuer"]);
}

#[test]
fn a_chain_is_sent_in_order_however_it_is_stored() {
    let shop = Workshop::new();
    shop.issue("middle", "/CN=middle", "ca", "basicConstraints=CA:TRUE", 1);
    shop.issue("broker", "/CN=broker", "middle", FOR_HOST, 1);
    shop.run("cat middle.crt broker.crt > both; mv both broker.crt");
    assert_eq!(visit(&shop, Some("broker"), "ca"), Ok(Some("CN=broker".into())));
    shop.run("openssl pkcs12 -export -inkey broker.key -in broker.crt -passout pass: -out p12; mv p12 broker.crt");
    assert_eq!(visit(&shop, Some("broker"), "ca"), Ok(Some("CN=broker".into())));
}

#[test]
fn the_common_name_counts_as_a_host_only_without_other_names() {
    let (shop, protocols) = (Workshop::new(), Protocols::default());
    for (subject, extensions, fits) in [
        ("/CN=other", FOR_HOST, true),
        ("/CN=Broker.Example", "", true),
        ("/CN=*.example", "extendedKeyUsage=serverAuth", true),
        ("/CN=other", "", false),
        ("/CN=broker.example", "subjectAltName=DNS:other", false),
    ] {
        shop.issue("broker", subject, "ca", extensions, 1);
        let [checked, unchecked] = [HostCheck::On, HostCheck::Off].map(|check| {
            let server = server_config(&shop.identity("broker"), ClientAuth::Requested(&shop.trust("ca")), &protocols);
            shake(client_config(&shop.trust("ca"), None, check, &protocols), server)
        });
        assert_eq!((checked.is_ok(), unchecked), (fits, Ok(None)), "{subject} {extensions}: {checked:?}");
    }
    shop.self_signed("stranger", "/CN=broker.example", "");
    let server = server_config(&shop.identity("broker"), ClientAuth::None, &protocols);
    let outcome = shake(client_config(&shop.trust("stranger"), None, HostCheck::Off, &protocols), server);
    assert_eq!(outcome, Err(CertificateError::UnknownIssuer.into()));
}

#[test]
fn a_common_name_does_not_get_round_an_authoritys_limits() {
    const LIMITED: &str = "nameConstraints=critical,permitted;DNS:shop.example";
    let (shop, protocols) = (Workshop::new(), Protocols::default());
    shop.self_signed("root", "/CN=root", &format!("-addext '{LIMITED}'"));
    shop.issue("middle", "/CN=middle", "ca", &format!("basicConstraints=CA:TRUE\n{LIMITED}"), 1);
    shop.issue("free", "/CN=free", "ca", "basicConstraints=CA:TRUE", 1);
    shop.run("cat ca.crt root.crt > both.crt");
    for (issuer, fits) in [("root", false), ("middle", false), ("free", true)] {
        shop.issue("broker", "/CN=broker.example", issuer, "extendedKeyUsage=serverAuth", 1);
        shop.run(&format!("cat {issuer}.crt >> broker.crt"));
        let [checked, unchecked] = [HostCheck::On, HostCheck::Off].map(|check| {
            let server = server_config(&shop.identity("broker"), ClientAuth::None, &protocols);
            shake(client_config(&shop.trust("both"), None, check, &protocols), server).is_ok()
        });
        assert_eq!((checked, unchecked), (fits, true), "{issuer}");
    }
}

#[test]
fn a_key_serves_only_for_what_its_certificate_allows() {
    let shop = Workshop::new();
    for (of_issuer, of_holder, refusal) in [
        ("keyCertSign", "digitalSignature", None),
        ("keyCertSign", "keyEncipherment", Some("InvalidPurpose")),
        ("cRLSign", "digitalSignature", Some("UnknownIssuer")),
    ] {
        shop.issue("broker", "/CN=broker", "ca", FOR_HOST, 1);
        shop.issue("middle", "/CN=middle", "ca", &format!("basicConstraints=CA:TRUE\nkeyUsage={of_issuer}"), 1);
        shop.issue("ada", "/CN=ada", "middle", &format!("{FOR_HOST}\nkeyUsage={of_holder}"), 1);
        shop.run("cat middle.crt >> ada.crt");
        let as_client = ["ca", "middle"].map(|trusted| visit(&shop, Some("ada"), trusted));
        shop.run("cp ada.crt broker.crt; cp ada.key broker.key");
        for outcome in as_client.into_iter().chain([visit(&shop, Some("ca"), "ca")]) {
            match refusal {
                Some(cause) => assert_refused(outcome, &[cause]),
                None => assert!(outcome.is_ok(), "{outcome:?}"),
            }
        }
    }
}

#[test]
fn only_what_is_asked_for_is_offered() {
    let shop = Workshop::new();
    let list = |names: &str| Vec::from_iter(names.split_whitespace().map(String::from));
    let offer = |versions, suites| Protocols::new(&list(versions), &list(suites));
    let agree = |client: Result<_, _>, server: Result<_, _>| {
        let client = client_config(&shop.trust("ca"), None, HostCheck::Off, &client.unwrap());
        shake(client, server_config(&shop.identity("ca"), ClientAuth::None, &server.unwrap())).is_ok()
    };
    let (small, large) = ("TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384");
    assert!(agree(offer("", ""), offer("", small)));
    assert!(!agree(offer("", large), offer("", small)));
    assert!(!agree(offer("TLSv1.2", ""), offer("TLSv1.3", "")));
    let left_out =
        offer("TLSv1.2 TLSv1", "TLS_RSA_WITH_NULL_SHA TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256").unwrap().left_out;
    assert_eq!(left_out, ["TLSv1", "TLS_RSA_WITH_NULL_SHA"]);
    assert!(offer("TLSv1.2", small).unwrap_err().1.contains("TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"));
    assert!(offer("TLSv1.1", "").is_err() && offer("1.3", "").is_err());
}
