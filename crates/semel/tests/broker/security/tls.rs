//! Certificates on a listener, seen through a client that says exactly what happened.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use bytes::Buf;
use security::rustls::{ClientConnection, StreamOwned};
use security::tls::{HostCheck, Identity, Material, Protocols, Trust, client_config, subject_of};
use wire::messages::describe_user_scram_credentials::DescribeUserScramCredentialsRequest;
use wire::messages::sasl_handshake::SaslHandshakeRequest;
use wire::{Output, Request};

use super::*;

struct Visitor(StreamOwned<ClientConnection, TcpStream>);

impl Visitor {
    fn new(broker: &Semel, authority: &Authority, own: Option<String>, protocols: &Protocols) -> Self {
        let trust = Trust::load(&Material::read(authority.path("ca.crt")).unwrap(), None).unwrap();
        let own = own.map(|path| Identity::load(&Material::read(path).unwrap(), None, None).unwrap());
        let config = client_config(&trust, own.as_ref(), HostCheck::On, protocols);
        let socket = TcpStream::connect(secure_address(broker)).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(StreamOwned::new(ClientConnection::new(config.into(), "127.0.0.1".try_into().unwrap()).unwrap(), socket))
    }

    fn send<R: Request>(&mut self, request: &R) -> io::Result<()> {
        let mut output = Output::default();
        wire::encode_request(*R::VERSIONS.end(), 1, "tester", request, &mut output);
        self.0.write_all(&output.copy_to_bytes(output.remaining())).and_then(|()| self.0.flush())
    }

    fn call<R: Request>(&mut self, request: &R) -> io::Result<R::Response> {
        self.send(request)?;
        let mut length = [0; 4];
        self.0.read_exact(&mut length)?;
        let mut frame = vec![0; u32::from_be_bytes(length) as usize];
        self.0.read_exact(&mut frame)?;
        Ok(wire::decode_response::<R>(*R::VERSIONS.end(), frame.into()).unwrap().1)
    }

    /// None if the connection is refused.
    fn is_super_user(&mut self) -> Option<bool> {
        Some(self.call(&DescribeUserScramCredentialsRequest::default()).ok()?.error_code == ErrorCode::NONE)
    }

    fn brokers_subject(&mut self) -> String {
        self.is_super_user().unwrap();
        subject_of(&self.0.conn.peer_certificates().unwrap()[0]).unwrap()
    }
}

#[test]
fn a_client_is_who_its_certificate_says() {
    let (ours, foreign) = (Authority::new(), Authority::new());
    for (authority, name) in [(&ours, "Ada"), (&ours, "Bob"), (&foreign, "Ada")] {
        authority.issue(name, &format!("/O=Shop/CN={name}"));
    }
    let clients = [Some(ours.path("Ada.pem")), Some(ours.path("Bob.pem")), Some(foreign.path("Ada.pem")), None];
    for (demand, rules, super_user, expected) in [
        ("required", "DEFAULT", "CN=Ada,O=Shop", [Some(true), Some(false), None, None]),
        ("requested", "RULE:^CN=(A.*),O=Shop$/$1/L", "ada", [Some(true), None, None, Some(false)]),
        ("none", "DEFAULT", "ANONYMOUS", [Some(true); 4]),
    ] {
        let broker = (ours.equip(with_listener("SSL"), "broker").set(AUTHORIZER))
            .set(&format!("ssl.client.auth={demand}"))
            .set(&format!("listener.name.secure.ssl.principal.mapping.rules={rules}"))
            .set(&format!("super.users=User:{super_user}"))
            .start();
        let found = clients.clone().map(|own| Visitor::new(&broker, &ours, own, &Protocols::default()).is_super_user());
        assert_eq!(found, expected, "{demand}");
    }
}

#[test]
fn under_sasl_a_certificate_is_demanded_only_by_the_listeners_own_setting_and_is_no_login() {
    let authority = Authority::new();
    let handshake = SaslHandshakeRequest { mechanism: "PLAIN".into() };
    for (prefix, admits_without) in [("", true), ("listener.name.secure.", false)] {
        let launcher = authority.equip(with_listener("SASL_SSL"), "broker").set(ALL_MECHANISMS);
        let broker = launcher.set(&format!("{prefix}ssl.client.auth=required")).start();
        let visit = |own: Option<&str>| {
            Visitor::new(&broker, &authority, own.map(|it| authority.path(it)), &Protocols::default())
        };
        assert_eq!(visit(None).call(&handshake).is_ok(), admits_without);
        assert!(visit(Some("broker.pem")).call(&handshake).is_ok());
        assert_eq!(visit(Some("broker.pem")).is_super_user(), None);
    }
}

#[test]
fn changed_files_are_taken_up_and_bad_ones_are_not() {
    let (authority, other) = (Authority::new(), Authority::new());
    authority.run("cp ca.crt trusted");
    let launcher = authority.equip(with_listener("SSL"), "broker").set("ssl.client.auth=requested");
    let broker =
        launcher.set(&format!("listener.name.secure.ssl.truststore.location={}", authority.path("trusted"))).start();
    let visit = |own| Visitor::new(&broker, &authority, own, &Protocols::default());
    let mut early = visit(None);
    assert_eq!(early.brokers_subject(), "CN=broker");

    authority.run("cat ca.key broker.crt > new; mv new broker.pem");
    await_log(&broker, "broker.pem holds no certificate that belongs to the private key");
    assert_eq!(visit(None).brokers_subject(), "CN=broker");

    authority.issue("broker", "/CN=renewed");
    eventually("the new certificate is shown", || visit(None).brokers_subject() == "CN=renewed");
    assert_eq!(early.brokers_subject(), "CN=broker");

    assert_eq!(visit(Some(other.path("broker.pem"))).is_super_user(), None);
    authority.run(&format!("cp {} trusted", other.path("ca.crt")));
    eventually("the new authority is trusted", || visit(Some(other.path("broker.pem"))).is_super_user().is_some());
}

#[test]
fn only_the_enabled_versions_and_suites_are_spoken() {
    let (authority, suite) = (Authority::new(), "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256");
    let launcher = authority.equip(with_listener("SSL"), "broker").set("ssl.enabled.protocols=TLSv1.2,TLSv1.1");
    let broker = launcher.set(&format!("ssl.cipher.suites={suite},TLS_AES_128_GCM_SHA256")).start();
    await_log(&broker, "does not offer TLSv1.1");
    for offered in [suite, "TLS_AES_128_GCM_SHA256", "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"] {
        let mut visitor = Visitor::new(&broker, &authority, None, &Protocols::new(&[], &[offered.into()]).unwrap());
        assert_eq!(visitor.is_super_user().is_some(), offered == suite, "{offered}");
    }
}

#[test]
fn a_client_without_tls_or_without_a_word_is_dropped() {
    let authority = Authority::new();
    let broker = authority.equip(with_listener("SSL"), "broker").set("semel.login.timeout.ms=1000").start();
    let silent = Client::of_semel(&secure_address(&broker));
    // One that is slow to send is dropped for its silence instead.
    eventually("the log says that a client does not speak TLS", || {
        let plain = Client::of_semel(&secure_address(&broker));
        plain.send(&DescribeUserScramCredentialsRequest::default());
        !plain.is_silent() && broker.process.log().contains("it does not speak TLS")
    });
    assert!(silent.is_closed());
    await_log(&broker, "within semel.login.timeout.ms");
}

#[test]
fn a_reply_that_outgrows_every_buffer_arrives_whole_and_a_stop_is_announced() {
    let authority = Authority::new();
    let mut broker = authority.equip(with_listener("SSL"), "broker").set("socket.send.buffer.bytes=8192").start();
    let (partition, value) = (broker.partition(), "x".repeat(200_000));
    let mut visitor = Visitor::new(&broker, &authority, None, &Protocols::default());
    for offset in 0..3 {
        assert_eq!(
            first_offset(visitor.call(&produce_request(&[(&partition, batch(&[&value]))])).unwrap()),
            Ok(offset)
        );
    }
    let fetched = visitor.call(&fetch_request(&[(&partition, 0)], Uncommitted)).unwrap();
    assert_eq!(first_partition(fetched).unwrap().base_offsets(), [0, 1, 2]);
    broker.stop();
    assert_eq!(visitor.0.read(&mut [0]).map_err(|error| error.kind()), Ok(0));
}
