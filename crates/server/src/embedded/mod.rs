//! A real broker inside a test's process.
//!
//! Never touches what the whole process shares: signals, the logger, the allocator, the panic hook or limits.

mod life;
mod lost_acks;
mod port;

use std::{env, path::Path, thread};

use life::Life;
pub use lost_acks::LostAcks;
use port::KeptPort;
use rules::settings::{Given, SettingError};
use tempfile::TempDir;

use crate::{Config, Error, Http, Ports};

/// Where the usual value would only make a test slower or larger.
const DEFAULTS: [(&str, &str); 3] =
    [("group.initial.rebalance.delay.ms", "0"), ("semel.journal.bytes", "16777216"), ("semel.workers", "1")];
/// The test broker chooses its port and its directory.
const CHOSEN: [&str; 3] = ["listeners", "log.dir", "log.dirs"];

/// A lone broker on a free loopback port, with a temporary directory. Both go when it is dropped.
///
/// ```
/// let mut broker = semel_server::TestBroker::start();
/// let bootstrap_servers = broker.bootstrap();
/// broker.crash();
/// broker.restart();
/// assert_eq!(broker.bootstrap(), bootstrap_servers);
/// ```
pub struct TestBroker {
    /// None while it is down.
    life: Option<Life>,
    lost_in_earlier_lives: u64,
    config: Config,
    port: KeptPort,
    http: Option<KeptPort>,
    _directory: TempDir,
}

/// What a [`TestBroker`] is started with.
#[must_use]
pub struct TestBrokerBuilder {
    settings: Given,
    has_http: bool,
}

impl TestBrokerBuilder {
    /// A broker's setting, as `semel serve --set` takes it.
    pub fn set(mut self, name: &str, value: impl ToString) -> Self {
        self.settings.insert(name.into(), value.to_string());
        self
    }

    /// Also serves health, metrics and the console, on another free port.
    pub fn http(self) -> Self {
        Self { has_http: true, ..self }
    }

    /// Panics where [`Self::try_start`] fails.
    #[track_caller]
    pub fn start(self) -> TestBroker {
        expect(self.try_start(), "did not start")
    }

    /// Returns once clients are served.
    pub fn try_start(self) -> Result<TestBroker, Error> {
        if let Some(name) = CHOSEN.into_iter().find(|name| self.settings.contains_key(*name)) {
            let cause = "is chosen by the test broker. Leave it out, or use semel_server::serve";
            return Err(SettingError::unfit(name, cause).into());
        }
        let no_directory = |cause| store::Error::Io { action: "make a directory in", path: env::temp_dir(), cause };
        let directory = TempDir::with_prefix("semel-").map_err(no_directory)?;
        let (port, http) = (KeptPort::take()?, self.has_http.then(KeptPort::take).transpose()?);
        let config = Config {
            data_dir: directory.path().into(),
            listen: port.address.clone(),
            advertise: None,
            node_id: 1,
            settings: self.settings,
        };
        let mut broker = TestBroker { life: None, lost_in_earlier_lives: 0, config, port, http, _directory: directory };
        broker.come_up()?;
        Ok(broker)
    }
}

impl TestBroker {
    /// Returns once clients are served, and panics if it cannot start.
    #[track_caller]
    pub fn start() -> Self {
        Self::builder().start()
    }

    pub fn builder() -> TestBrokerBuilder {
        let settings = DEFAULTS.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        TestBrokerBuilder { settings, has_http: false }
    }

    /// What clients take as `bootstrap.servers`. It never changes.
    pub fn bootstrap(&self) -> String {
        self.port.address.to_string()
    }

    /// `HOST:PORT`, if it was built with [`TestBrokerBuilder::http`].
    pub fn http(&self) -> Option<String> {
        self.http.as_ref().map(|port| port.address.to_string())
    }

    pub fn data_dir(&self) -> &Path {
        &self.config.data_dir
    }

    /// As `kill -9`: connections close unanswered, and what waits to be written never is. Does nothing if it is down.
    ///
    /// Panics if a fault, such as a failed sync, had already stopped the broker. So does dropping it.
    #[track_caller]
    pub fn crash(&mut self) {
        expect(self.go_down(), "failed");
    }

    /// Recovers on the same ports and data, after a crash if it is still up.
    #[track_caller]
    pub fn restart(&mut self) {
        self.crash();
        expect(self.come_up(), "did not start again");
    }

    /// The next Produce that succeeds is stored, and then its connection closes in place of the reply.
    ///
    /// Each call loses one more, until the next crash. Panics if the broker is down.
    #[track_caller]
    pub fn lose_next_ack(&self) {
        self.life.as_ref().expect("the test broker is down: restart it first").lost_acks.order_one();
    }

    /// How many acknowledgements have been lost on request.
    pub fn lost_acks(&self) -> u64 {
        self.lost_in_earlier_lives + self.life.as_ref().map_or(0, |life| life.lost_acks.count())
    }

    fn come_up(&mut self) -> Result<(), Error> {
        let http = self.http.as_ref().map(|port| Http { listen: port.address.clone(), is_required: true });
        self.life = Some(Life::start(self.config.clone(), Ports { http, peering: None })?);
        Ok(())
    }

    fn go_down(&mut self) -> Result<(), Error> {
        let Some(life) = self.life.take() else { return Ok(()) };
        let lost_acks = life.lost_acks.clone();
        let outcome = life.crash(&self.config);
        self.lost_in_earlier_lives += lost_acks.count();
        outcome
    }
}

impl Drop for TestBroker {
    fn drop(&mut self) {
        match self.go_down() {
            // A second panic would abort every test of the process.
            Err(error) if thread::panicking() => eprintln!("the test broker failed: {error}"),
            outcome => expect(outcome, "failed"),
        }
    }
}

/// Shows the error's message, where `unwrap` would show its fields.
#[track_caller]
fn expect<T>(outcome: Result<T, Error>, what: &str) -> T {
    match outcome {
        Ok(value) => value,
        Err(error) => panic!("the test broker {what}: {error}"),
    }
}
