//! The HTTP port under TLS.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use security::rustls::{ClientConnection, StreamOwned};
use security::tls::{HostCheck, Material, Protocols, Trust, client_config};

use super::*;

const HTTPS: &str = "semel.http.tls.enable=true";

fn get(mut socket: impl Read + Write, path: &str) -> io::Result<String> {
    let mut reply = String::new();
    socket.write_all(format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").as_bytes())?;
    socket.read_to_string(&mut reply).map(|_| reply)
}

#[test]
fn it_shows_a_listeners_certificate_and_asks_for_none() {
    let authority = Authority::new();
    let broker = authority.equip(with_listener("SSL"), "broker").set("ssl.client.auth=required").set(HTTPS).start();
    let connect = || {
        let socket = TcpStream::connect(broker.process.http_address()).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).map(|()| socket).unwrap()
    };
    let trust = Trust::load(&Material::read(authority.path("ca.crt")).unwrap(), None).unwrap();
    for (path, text) in [("/health/live", "live\n"), ("/", "<title>Semel</title>")] {
        let config = client_config(&trust, None, HostCheck::On, &Protocols::default());
        let session = ClientConnection::new(config.into(), "127.0.0.1".try_into().unwrap()).unwrap();
        let reply = get(StreamOwned::new(session, connect()), path).unwrap();
        assert!(reply.starts_with("HTTP/1.1 200") && reply.contains(text), "{reply}");
    }
    assert!(!get(connect(), "/").is_ok_and(|reply| reply.contains("HTTP")));
}

#[test]
fn it_is_refused_where_no_listener_has_a_certificate() {
    Launcher::new().set(HTTPS).spawn().await_exit().assert(2, &["semel.http.tls.enable", "SASL_SSL"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_console_asks_other_nodes_over_the_peers_tls() {
    let authority = Authority::new();
    let secure = |launcher| authority.equip(launcher, "broker").set("semel.peer.security.protocol=SSL");
    let mut nodes = [1, 2].map(|id| Node::launched_by(id, secure));
    let peers = nodes.each_ref().map(|node| format!("{}@{}", node.id, node.peer_port.address)).join(",");
    nodes.iter_mut().for_each(|node| _ = node.spawn_with(&["--peers", &peers]));
    eventually("node 1 has heard node 2", || nodes[0].process().get("/api/activity").1.contains("\"node_id\":2"));
}
