//! What the clients of one run share.

use std::{
    fmt::Display,
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rdkafka::ClientConfig;
use semel_client::Settings;

use super::PRODUCERS;
use crate::{
    Workload,
    history::{ClientId, Event, LogId, Recorder},
};

pub const PARTITIONS: i32 = 3;
const STEP: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct Topic {
    pub name: String,
    pub workload: Workload,
    pub first_log: LogId,
}

impl Topic {
    pub fn partitions() -> Range<i32> {
        0..PARTITIONS
    }

    pub fn any_partition() -> i32 {
        fastrand::i32(Self::partitions())
    }

    pub fn log(&self, partition: i32) -> LogId {
        self.first_log + partition as LogId
    }
}

#[derive(Default)]
pub struct Counters {
    /// By workload.
    pub acknowledged: [AtomicU64; Workload::ALL.len()],
    pub processed: AtomicU64,
    pub latest_error: Mutex<Option<String>>,
    pub stopping: AtomicBool,
    clients: AtomicU32,
    numbers: AtomicU64,
}

pub struct Stage {
    /// The group's name, which also begins that of every topic and transactional id.
    pub name: String,
    pub recorder: Recorder,
    pub through_proxy: Settings,
    pub direct: Settings,
    pub length: Duration,
    /// Records a second, in each workload.
    pub rate: u32,
    pub counters: Counters,
}

impl Stage {
    /// For a record, a message or a transaction. They rise.
    pub fn new_number(&self) -> u64 {
        self.counters.numbers.fetch_add(1, Relaxed) + 1
    }

    pub fn rate_per_producer(&self) -> f64 {
        f64::from(self.rate) / f64::from(PRODUCERS)
    }

    pub fn trouble(&self, text: impl Display) {
        self.recorder.record(&Event::Trouble { text: self.direct.redact(&text.to_string()) });
    }
}

/// One client's way into the history.
#[derive(Clone)]
pub struct Witness {
    pub stage: Arc<Stage>,
    pub client: ClientId,
    is_final: bool,
}

impl Witness {
    fn new(stage: &Arc<Stage>, is_final: bool) -> Self {
        Self { stage: Arc::clone(stage), client: stage.counters.clients.fetch_add(1, Relaxed) + 1, is_final }
    }

    /// It is heard after the seal, and goes round the proxy.
    pub fn final_reader(stage: &Arc<Stage>) -> Self {
        let witness = Self::new(stage, true);
        witness.record(&Event::FinalReader { client: witness.client });
        witness
    }

    pub fn config(&self) -> ClientConfig {
        if self.is_final { &self.stage.direct } else { &self.stage.through_proxy }.config()
    }

    /// After a `false` the caller must not do what it has announced.
    pub fn record(&self, event: &Event) -> bool {
        if self.is_final {
            self.stage.recorder.record(event);
        }
        self.is_final || self.stage.recorder.record_unless_sealed(event)
    }

    pub fn describe(&self, error: impl Display) -> String {
        let text = self.stage.direct.redact(&error.to_string());
        *self.stage.counters.latest_error.lock() = Some(text.clone());
        text
    }

    pub fn remark(&self, doing: &str, error: impl Display) {
        self.record(&Event::Remark { client: self.client, text: self.describe(format_args!("{doing}: {error}")) });
    }
}

/// One worker's term of duty.
pub struct Job {
    pub stage: Arc<Stage>,
    last_heard: Mutex<Instant>,
    dismissed: AtomicBool,
}

impl Job {
    pub fn new(stage: Arc<Stage>) -> Self {
        Self { stage, last_heard: Mutex::new(Instant::now()), dismissed: AtomicBool::new(false) }
    }

    pub fn new_client(&self) -> Witness {
        Witness::new(&self.stage, false)
    }

    /// Whether to start something new.
    pub fn goes_on(&self) -> bool {
        self.may_finish() && !self.stage.counters.stopping.load(Relaxed)
    }

    /// Whether to keep waiting for an outcome.
    pub fn may_finish(&self) -> bool {
        *self.last_heard.lock() = Instant::now();
        !self.dismissed.load(Relaxed) && !self.stage.recorder.is_sealed()
    }

    /// Wakes early if the job ends, and says whether it goes on.
    pub fn sleep(&self, time: Duration) -> bool {
        let until = Instant::now() + time;
        while self.goes_on() {
            match until.checked_duration_since(Instant::now()) {
                Some(left) => thread::sleep(left.min(STEP)),
                None => return true,
            }
        }
        false
    }

    pub fn silence(&self) -> Duration {
        self.last_heard.lock().elapsed()
    }

    pub fn dismiss(&self) {
        self.dismissed.store(true, Relaxed);
    }
}
