use std::{
    fs,
    net::TcpListener,
    path::PathBuf,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

pub const SEMEL: &str = env!("CARGO_BIN_EXE_semel");
const PATIENCE: Duration = Duration::from_secs(120);

/// Where nothing listens any more.
pub fn closed_port() -> String {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
}

/// The working directory of some runs. Their temporary files go to `tmp` inside it.
pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        fs::create_dir(desk.path("tmp")).unwrap();
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn temporary_files(&self) -> usize {
        self.path("tmp").read_dir().unwrap().count()
    }

    pub fn verify(&self, flags: &str) -> Run<'_> {
        self.start("verify", flags)
    }

    pub fn bench(&self, flags: &str) -> Run<'_> {
        self.start("bench", flags)
    }

    fn start(&self, subcommand: &str, flags: &str) -> Run<'_> {
        let output = fs::File::create(self.path("output")).unwrap();
        let mut command = Command::new(SEMEL);
        command.arg(subcommand).args(flags.split(' ')).current_dir(&self.0).env("TMPDIR", self.path("tmp"));
        let child = command.stdin(Stdio::null()).stdout(output.try_clone().unwrap()).stderr(output).spawn().unwrap();
        Run { desk: self, child }
    }

    /// The first number of that name in `report.json`.
    pub fn reported(&self, name: &str) -> u64 {
        let report = self.read("report.json");
        let (_, rest) = report.split_once(&format!("\"{name}\": ")).unwrap_or_else(|| panic!("no {name}: {report}"));
        rest.split([',', '\n']).next().unwrap().parse().unwrap()
    }
}

pub struct Run<'a> {
    desk: &'a Desk,
    child: Child,
}

impl Run<'_> {
    /// Returns all that it has printed.
    pub fn await_text(&self, text: &str) -> String {
        self.desk.wait_for(|| Some(self.desk.read("output")).filter(|output| output.contains(text)))
    }

    pub fn interrupt(&self) {
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
    }

    #[track_caller]
    pub fn ends_with(mut self, status: i32, text: &str) {
        let ended = self.desk.wait_for(|| self.child.try_wait().unwrap());
        let output = self.desk.read("output");
        assert!(ended.code() == Some(status) && output.contains(text), "{ended}, and it printed:\n{output}");
    }
}

impl Desk {
    pub fn wait_for<T>(&self, mut look: impl FnMut() -> Option<T>) -> T {
        let started = Instant::now();
        loop {
            if let Some(found) = look() {
                return found;
            }
            assert!(started.elapsed() < PATIENCE, "it has printed:\n{}", self.read("output"));
            thread::sleep(Duration::from_millis(50));
        }
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
