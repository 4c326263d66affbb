//! Taking the port, and what is not a request that it serves.

use std::io::Read;
use std::net::{TcpListener, TcpStream};

use crate::support::*;

#[test]
fn a_port_that_was_asked_for_and_is_taken_stops_the_start() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    Launcher::new().http(Some(&address)).spawn().await_exit().assert(1, &[&address, "--http"]);
    Launcher::new().http(Some("no-port")).spawn().await_exit().assert(2, &["HOST:PORT"]);
}

#[test]
fn two_brokers_start_though_only_one_can_have_the_default_port() {
    let brokers = [(); 2].map(|()| Launcher::new().http(None).start());
    for semel in &brokers {
        assert_eq!(semel.produce(&semel.partition(), batch(&["a"])), Ok(0));
    }
    let warning = "running without health checks and metrics: cannot listen on 127.0.0.1:9644";
    assert!(brokers.iter().any(|semel| semel.process.log().contains(warning)));
}

#[test]
fn other_requests_are_refused() {
    let semel = Semel::start();
    let (status, body) = semel.process.get("/healthz");
    assert!(status == 404 && body.contains("/health/ready"), "{status} {body}");
    assert!(semel.process.http(b"POST /health/live HTTP/1.1\r\n\r\n").starts_with("HTTP/1.1 405"));
    assert!(semel.process.http(b"\0\0\0\x0a\0\x12\0\0\0\0\0\x01\xff\xff").starts_with("HTTP/1.1 400"));
    assert_eq!(semel.process.get("/health/live").0, 200);
}

#[test]
fn silent_connections_lose_their_places_and_hold_up_neither_clients_nor_a_stop() {
    let mut semel = Semel::start();
    let connect = || TcpStream::connect(semel.process.http_address()).unwrap();
    let mut silent = [(); 30].map(|()| connect());
    assert_eq!(semel.produce(&semel.partition(), batch(&["a"])), Ok(0));
    assert_eq!(semel.process.get("/health/live").0, 200);
    silent[0].set_read_timeout(Some(PATIENCE)).unwrap();
    assert_eq!(silent[0].read(&mut [0]).unwrap(), 0);
    semel.stop();
}
