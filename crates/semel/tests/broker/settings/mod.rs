//! How a broker is given its settings, and what they do.

mod connection_limits;
mod listeners;

use crate::support::*;

/// A new connection to the listener of this name.
fn through(process: &Process, listener: &str) -> Client {
    Client::of_semel(&process.word_after(&format!("the listener {listener} is at ")).unwrap())
}

/// With the listeners `INNER` and `OUTER`.
fn with_two_listeners(launcher: Launcher) -> Launcher {
    launcher
        .set("listeners=INNER://127.0.0.1:0,outer://127.0.0.1:0")
        .set("listener.security.protocol.map=INNER:PLAINTEXT, Outer:plaintext")
}
