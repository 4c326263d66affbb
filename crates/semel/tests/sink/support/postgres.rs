//! A PostgreSQL server of the tests' own, which goes with its files however they end.

use std::{
    env, fs,
    io::Write,
    os::unix::{fs::chown, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use relay::Port;
use rustix::process::geteuid;
use semel_sink::postgres::{Client, NoTls};

use super::{Database, eventually};

const MISSING: &str = "PostgreSQL is missing. Install the package postgresql (apt-get install postgresql), \
                       or put the directory that has its initdb and pg_ctl in PATH";

/// Obeys `start` and `crash` from its input, which ends when the tests do.
const KEEPER: &str = r#"
    crash() { "$1/pg_ctl" stop -D data -m immediate; }
    while read -r order; do
        if [ "$order" = start ]; then "$1/pg_ctl" start -W -D data -l log </dev/null; else crash "$1"; fi
    done
    crash "$1"; rm -rf -- "$2""#;

const CERTIFICATE: &str = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
                           -keyout data/server.key -out data/server.crt";

/// The far zone shows up any time that is left to the session's zone.
const SETTINGS: &str = "
    listen_addresses = '127.0.0.1'
    unix_socket_directories = ''
    shared_buffers = 16MB
    dynamic_shared_memory_type = mmap
    max_connections = 300
    fsync = off
    ssl = on
    timezone = 'Pacific/Auckland'";

const ACCESS: &str = "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n";

pub struct Server {
    port: Port,
    directory: PathBuf,
    keeper: Child,
}

impl Server {
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Option<Server>> = LazyLock::new(|| programs().map(|_| Server::create()));
        SHARED.as_ref().expect(MISSING)
    }

    pub fn create() -> Self {
        let (programs, port) = (programs().expect(MISSING), Port::reserve().unwrap());
        let directory = tempfile::TempDir::with_prefix("semel-postgres-").unwrap().keep();
        // PostgreSQL refuses to run as root.
        let owner = geteuid().is_root().then(|| ["-u", "-g"].map(id_of_nobody));
        let command = |program: &Path| {
            let mut command = Command::new(program);
            if let Some([user, group]) = owner {
                chown(&directory, Some(user), Some(group)).unwrap();
                command.uid(user).gid(group);
            }
            command.current_dir(&directory).env_clear().env("PATH", "/usr/bin:/bin");
            command
        };
        let mut keeper = command(Path::new("/bin/sh"));
        keeper.args(["-c", KEEPER, "keeper"]).args([&programs, &directory]).process_group(0);
        let keeper = keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        output(command(&programs.join("initdb")).args(["-D", "data", "-U", "postgres", "-E", "UTF8", "--no-sync"]));
        output(command(Path::new("openssl")).args(CERTIFICATE.split(' ')));
        let (_, number) = port.address.split_once(':').unwrap();
        fs::write(directory.join("data/postgresql.conf"), format!("{SETTINGS}\nport = {number}\n")).unwrap();
        fs::write(directory.join("data/pg_hba.conf"), ACCESS).unwrap();
        let server = Self { port, directory, keeper };
        server.start();
        server
    }

    pub fn address(&self) -> &str {
        &self.port.address
    }

    /// Signed by itself, for `localhost`.
    pub fn certificate(&self) -> PathBuf {
        self.directory.join("data/server.crt")
    }

    pub fn create_database(&self) -> Database {
        static CREATED: AtomicUsize = AtomicUsize::new(0);
        let name = format!("test_{}", CREATED.fetch_add(1, Relaxed));
        self.database("postgres").run(&format!("CREATE DATABASE {name}"));
        self.database(&name)
    }

    pub fn start(&self) {
        self.order("start");
        eventually("PostgreSQL answers", || Client::connect(&self.database("postgres").url(), NoTls).is_ok());
    }

    /// With no checkpoint and no word to its clients.
    pub fn crash(&self) {
        self.order("crash");
        eventually("PostgreSQL is gone", || !self.directory.join("data/postmaster.pid").exists());
    }

    fn database(&self, name: &str) -> Database {
        Database::Postgres { address: self.address().into(), name: name.into() }
    }

    fn order(&self, order: &str) {
        writeln!(self.keeper.stdin.as_ref().unwrap(), "{order}").unwrap();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // It closes the keeper's input first.
        let _ = self.keeper.wait();
    }
}

/// Debian keeps them out of `PATH`.
fn programs() -> Option<PathBuf> {
    let debian = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let path = env::var_os("PATH").unwrap_or_default();
    let mut places = debian.map(|version| version.path().join("bin")).chain(env::split_paths(&path));
    places.find(|place| place.join("initdb").exists())
}

fn id_of_nobody(flag: &str) -> u32 {
    output(Command::new("id").args([flag, "nobody"])).trim().parse().unwrap()
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
