//! How many connections there may be, from where, and how fast.

use std::time::{Duration, Instant};

use wire::messages::metadata::MetadataRequest;

use super::{through, with_two_listeners};
use crate::support::*;

fn is_served(client: &Client) -> bool {
    client.try_call(&MetadataRequest::default()).is_some()
}

#[test]
fn a_full_listener_holds_up_only_its_own_clients() {
    let semel = with_two_listeners(Launcher::new()).set("listener.name.outer.max.connections=1").start();
    let first = through(&semel.process, "OUTER");
    assert!(is_served(&first));
    let second = first.new_connection();
    let pending = second.send(&MetadataRequest::default());
    assert!(is_served(&semel.new_connection()) && second.is_silent());
    eventually("the log names the limit", || semel.process.log().contains("listener.name.outer.max.connections"));
    drop(first);
    assert_eq!(second.receive(pending).brokers.len(), 1);
}

#[test]
fn the_brokers_limit_counts_all_listeners() {
    let semel = with_two_listeners(Launcher::new()).set("max.connections=2").start();
    let second = semel.new_connection();
    assert!(is_served(&second));
    let third = through(&semel.process, "OUTER");
    let pending = third.send(&MetadataRequest::default());
    assert!(third.is_silent());
    drop(second);
    assert_eq!(third.receive(pending).brokers.len(), 1);
}

#[test]
fn connections_past_the_limit_of_their_address_are_closed() {
    for (limit, overrides) in [(2, ""), (0, "::1:9, 127.0.0.1:2"), (9, "localhost:2")] {
        let limit = format!("max.connections.per.ip={limit}");
        let semel = Launcher::new().set(&limit).set(&format!("max.connections.per.ip.overrides={overrides}")).start();
        let second = semel.new_connection();
        assert!(is_served(&second) && !is_served(&semel.new_connection()) && is_served(&semel), "{limit}");
        assert!(semel.process.log().contains("Raise max.connections.per.ip"));
        drop(second);
        eventually("the place is free again", || is_served(&semel.new_connection()));
    }
}

#[test]
fn connections_that_come_too_fast_wait() {
    for name in ["max.connection.creation.rate", "listener.name.plaintext.max.connection.creation.rate"] {
        let semel = Launcher::new().set(&format!("{name}=20")).start();
        let start = Instant::now();
        assert!((0..30).all(|_| is_served(&semel.new_connection())));
        assert!(start.elapsed() >= Duration::from_millis(500), "{name}");
    }
}
