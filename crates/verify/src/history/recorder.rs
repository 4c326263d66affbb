use std::{
    fs::File,
    io::{self, BufWriter, Write},
    time::Instant,
};

use parking_lot::Mutex;

use super::Event;

/// Streams a history to its file, so that a run's memory does not grow with its length.
pub struct Recorder {
    started: Instant,
    state: Mutex<State>,
}

struct State {
    file: BufWriter<File>,
    failure: Option<io::Error>,
    sealed: bool,
}

impl Recorder {
    pub fn new(file: File) -> Self {
        let state = State { file: BufWriter::with_capacity(1 << 16, file), failure: None, sealed: false };
        Self { started: Instant::now(), state: Mutex::new(state) }
    }

    pub fn micros(&self) -> u64 {
        self.started.elapsed().as_micros() as u64
    }

    pub fn record(&self, event: &Event) {
        self.write(&mut self.state.lock(), event);
    }

    /// For the workloads. After a `false` the caller must not do what it has announced.
    pub fn record_unless_sealed(&self, event: &Event) -> bool {
        let mut state = self.state.lock();
        if !state.sealed {
            self.write(&mut state, event);
        }
        !state.sealed
    }

    /// Shuts the workloads out, so that a client which was stuck cannot act, or learn anything, behind the final read.
    pub fn seal(&self) {
        self.state.lock().sealed = true;
    }

    pub fn is_sealed(&self) -> bool {
        self.state.lock().sealed
    }

    pub fn has_failed(&self) -> bool {
        self.state.lock().failure.is_some()
    }

    /// Fails if any line was not written.
    pub fn flush(&self) -> io::Result<()> {
        let mut state = self.state.lock();
        state.failure.take().map_or_else(|| state.file.flush(), Err)
    }

    fn write(&self, state: &mut State, event: &Event) {
        if state.failure.is_none() {
            let written = serde_json::to_writer(&mut state.file, &(self.micros(), event));
            state.failure = written.map_err(io::Error::from).and_then(|()| state.file.write_all(b"\n")).err();
        }
    }
}
