//! How far a sink has come, for another thread to read.

use std::fmt;

use parking_lot::Mutex;

use crate::record::{Offsets, distance};

/// What this run has committed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub stored: u64,
    pub dead_letters: u64,
    /// Dropped by the inbox.
    pub duplicates: u64,
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "stored {}, dead letters {}, duplicates {}", self.stored, self.dead_letters, self.duplicates)
    }
}

#[derive(Default)]
pub struct Progress(Mutex<State>);

#[derive(Default)]
struct State {
    tally: Tally,
    stored: Offsets,
    ends: Offsets,
}

impl Progress {
    pub fn tally(&self) -> Tally {
        self.0.lock().tally
    }

    /// Offsets between the database and the topic's stable end, once both are known.
    pub fn lag(&self) -> Option<u64> {
        let state = self.0.lock();
        (!state.ends.is_empty()).then(|| distance(&state.stored, &state.ends))
    }

    pub(crate) fn aim_at(&self, ends: &Offsets) {
        self.0.lock().ends.clone_from(ends);
    }

    pub(crate) fn advance(&self, stored: Offsets, more: Tally) {
        let mut state = self.0.lock();
        state.stored = stored;
        state.tally.stored += more.stored;
        state.tally.dead_letters += more.dead_letters;
        state.tally.duplicates += more.duplicates;
    }
}
