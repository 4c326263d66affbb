//! The steps that a group has taken since its checkpoint, for as long as they weigh less than its whole state did.
//!
//! So the bytes written follow the work done, not the state's size, and a restart reads at most twice the state.

use std::mem;

use bytes::Bytes;
use rules::{controller::ReplicaId, partition::compaction::Milestone};
use serde::Serialize;

use super::{Checkpoint, Step};
use crate::consensus::{DurableEntry, Standing};

/// What a handover does to the stored checkpoint.
pub struct Sequel {
    /// Zero replaces it.
    pub kept_bytes: usize,
    pub added: Bytes,
}

/// None if the next checkpoint is to be whole.
#[derive(Default)]
pub struct Trail(Option<Steps>);

struct Steps {
    encoded: Vec<u8>,
    /// The length of the checkpoint that they follow.
    position: usize,
    /// Whether the manifest is known to hold that much. A handover may fail, and may then be there or not.
    is_stored: bool,
    /// How much of `encoded` the latest handover took.
    handed_bytes: usize,
    most_bytes: usize,
}

impl Steps {
    fn after(whole_bytes: usize) -> Self {
        Self {
            encoded: Vec::new(),
            position: whole_bytes,
            is_stored: false,
            handed_bytes: 0,
            most_bytes: 2 * whole_bytes,
        }
    }
}

impl Trail {
    pub(super) fn stored(whole_bytes: usize, step_bytes: usize) -> Self {
        Self(Some(Steps { position: whole_bytes + step_bytes, is_stored: true, ..Steps::after(whole_bytes) }))
    }

    pub fn applied(&mut self, entry: &DurableEntry) {
        self.add(|| Step::Applied { term: entry.term, head: entry.payload.head.clone() });
    }

    pub fn compacted(&mut self, milestone: Milestone) {
        self.add(|| Step::Compacted(milestone));
    }

    /// After a change that is no step, or that would cost as much to take again as the whole state.
    pub fn break_off(&mut self) {
        self.0 = None;
    }

    fn add(&mut self, step: impl FnOnce() -> Step) {
        let Some(steps) = &mut self.0 else { return };
        steps.encoded = postcard::to_extend(&step(), mem::take(&mut steps.encoded)).expect("a step encodes");
        if steps.position + steps.encoded.len() > steps.most_bytes {
            self.break_off();
        }
    }

    pub fn hand_over(&mut self, member: ReplicaId, standing: &Standing, state: &impl Serialize) -> Sequel {
        self.add(|| Step::Stood(standing.clone()));
        if let Some(steps) = self.0.as_mut().filter(|steps| steps.is_stored) {
            steps.handed_bytes = steps.encoded.len();
            return Sequel { kept_bytes: steps.position, added: Bytes::copy_from_slice(&steps.encoded) };
        }
        let whole = Checkpoint::encode(member, standing.clone(), state);
        self.0 = Some(Steps::after(whole.len()));
        Sequel { kept_bytes: 0, added: whole }
    }

    /// The latest handover is durable.
    pub fn moved(&mut self) {
        if let Some(steps) = &mut self.0 {
            let handed_bytes = mem::take(&mut steps.handed_bytes);
            steps.encoded = steps.encoded.split_off(handed_bytes);
            (steps.position, steps.is_stored) = (steps.position + handed_bytes, true);
        }
    }
}
