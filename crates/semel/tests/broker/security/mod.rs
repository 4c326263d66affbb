//! TLS, SASL, users, and who may be a node. Each broker has a plain listener too, for setting the scene.

mod commands;
mod https;
#[cfg(target_os = "linux")]
mod nodes;
mod refusals;
mod sasl;
mod stock_client;
mod tls;
mod users;

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::support::*;

const AUTHORIZER: &str = "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer";
const ALL_MECHANISMS: &str = "sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512";
const PLAIN_MODULE: &str = "org.apache.kafka.common.security.plain.PlainLoginModule required";

/// With a second listener, named SECURE.
fn with_listener(protocol: &str) -> Launcher {
    Launcher::new()
        .set("listeners=PLAINTEXT://127.0.0.1:0,SECURE://127.0.0.1:0")
        .set(&format!("listener.security.protocol.map=SECURE:{protocol}"))
}

fn secure_address(broker: &Semel) -> String {
    broker.process.word_after("the listener SECURE is at ").unwrap()
}

#[track_caller]
fn await_log(broker: &Semel, phrase: &str) {
    eventually(&format!("the log says {phrase:?}"), || broker.process.log().contains(phrase));
}

/// A folder with `ca.crt`, and what it has issued: `NAME.pem` holds a key and its certificate.
struct Authority(TempDir);

impl Authority {
    const NEW_KEY: &str = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";

    /// The broker's certificate is the first.
    fn new() -> Self {
        let authority = Self(TempDir::new().unwrap());
        authority.run(&format!("openssl req -x509 {} -keyout ca.key -out ca.crt -subj /CN=ca", Self::NEW_KEY));
        authority.issue("broker", "/CN=broker");
        authority
    }

    fn issue(&self, name: &str, subject: &str) {
        self.run(&format!(
            "echo subjectAltName=IP:127.0.0.1 > names
             openssl req {} -keyout {name}.key -subj {subject} |
                 openssl x509 -req -CA ca.crt -CAkey ca.key -set_serial 7 -extfile names -out {name}.crt
             cat {name}.key {name}.crt > new && mv new {name}.pem",
            Self::NEW_KEY
        ));
    }

    fn run(&self, script: &str) {
        let output = Command::new("sh").args(["-ec", script]).current_dir(&self.0).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn path(&self, file: &str) -> String {
        self.0.path().join(file).to_str().unwrap().into()
    }

    fn text(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    fn equip(&self, launcher: Launcher, name: &str) -> Launcher {
        launcher
            .set("ssl.keystore.type=PEM")
            .set(&format!("ssl.keystore.location={}", self.path(&format!("{name}.pem"))))
            .set(&format!("ssl.truststore.location={}", self.path("ca.crt")))
    }
}
