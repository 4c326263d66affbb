//! How a broker is given its settings, and what they do.

mod changes;
mod connection_limits;
mod files;
#[cfg(target_os = "linux")]
mod kraft;
mod listeners;
mod variables;

use crate::support::*;

/// Writes a `server.properties` beside the data directory, and returns its path.
fn file_of(launcher: &Launcher, contents: impl AsRef<[u8]>) -> String {
    let path = launcher.data().with_file_name("server.properties");
    std::fs::write(&path, contents).unwrap();
    path.to_str().unwrap().into()
}

fn launcher_on(contents: impl AsRef<[u8]>) -> Launcher {
    let launcher = Launcher::new();
    let file = file_of(&launcher, contents);
    launcher.argument(&file)
}

fn start_on(contents: impl AsRef<[u8]>) -> Semel {
    launcher_on(contents).start()
}

/// Of a start on this file, which must have created nothing.
fn refusal_of(contents: impl AsRef<[u8]>) -> Exit {
    let launcher = launcher_on(contents);
    let exit = launcher.spawn().await_exit();
    assert!(!launcher.data().exists(), "{}", exit.log);
    exit
}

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
