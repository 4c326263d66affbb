use std::{fs, process::Command};

use semel_security::tls::{Error, Identity, Material, Trust};
use tempfile::TempDir;

pub const NEW_KEY: &str = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";

/// A folder with an authority named `ca`.
pub struct Workshop(TempDir);

impl Workshop {
    pub fn new() -> Self {
        let workshop = Self(TempDir::new().unwrap());
        workshop.self_signed("ca", "/CN=ca", "");
        workshop
    }

    pub fn run(&self, script: &str) {
        let output = Command::new("sh").args(["-ec", script]).current_dir(&self.0).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// An authority, unless `more` says otherwise.
    pub fn self_signed(&self, name: &str, subject: &str, more: &str) {
        self.run(&format!("openssl req -x509 {NEW_KEY} -keyout {name}.key -out {name}.crt -subj '{subject}' {more}"));
    }

    /// Without extensions it is of version 1, if openssl is older than 3.2.
    pub fn issue(&self, name: &str, subject: &str, issuer: &str, extensions: &str, days: i32) {
        fs::write(self.0.path().join("extensions"), extensions).unwrap();
        let extensions = if extensions.is_empty() { "" } else { "-extfile extensions" };
        self.run(&format!(
            "openssl req {NEW_KEY} -keyout {name}.key -subj '{subject}' |
             openssl x509 -req -CA {issuer}.crt -CAkey {issuer}.key -set_serial 7 -days {days} {extensions} -out {name}.crt"
        ));
    }

    pub fn text(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    pub fn read(&self, file: &str) -> Result<Material, Error> {
        Material::read(self.0.path().join(file))
    }

    pub fn identity(&self, name: &str) -> Identity {
        let [key, chain] = ["key", "crt"].map(|kind| self.read(&format!("{name}.{kind}")).unwrap());
        Identity::load(&key, Some(&chain), None).unwrap()
    }

    pub fn trust(&self, name: &str) -> Trust {
        Trust::load(&self.read(&format!("{name}.crt")).unwrap(), None).unwrap()
    }
}
