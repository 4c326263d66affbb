//! What a leader has to say, until it is sure to be true.
//!
//! That takes the commit of all that was proposed before. Unless one of those entries is newer than
//! the request, it also takes a round of heartbeats, or a deposed leader would answer from the past.

use std::collections::VecDeque;

use crate::{Answer, consensus::Consensus, context::Surroundings, note::Addressed};

pub enum Outgoing {
    Answer(Answer),
    Note(Addressed),
    Copied(Copied),
}

/// An answer that needs more replicas than a majority.
pub struct Copied {
    pub index: u64,
    pub replicas: usize,
    /// Told whether that many hold the entry.
    pub answer: Box<dyn FnOnce(bool) + Send>,
}

#[derive(Default)]
pub struct Waiting {
    /// By the index that must be applied, with the round that must be confirmed.
    queue: VecDeque<(u64, u64, Outgoing)>,
    copying: Vec<Copied>,
    last_round: u64,
    wants_round: bool,
}

impl Waiting {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty() && self.copying.is_empty()
    }

    pub fn add(&mut self, index: u64, needs_round: bool, outgoing: Outgoing) {
        self.wants_round |= needs_round;
        let round = if needs_round { self.last_round + 1 } else { 0 };
        let position = self.queue.partition_point(|(earlier, ..)| *earlier <= index);
        self.queue.insert(position, (index, round, outgoing));
    }

    /// One round serves all that came since the last. Returns whether it started one.
    pub fn start_round(&mut self, consensus: &mut Consensus) -> bool {
        let is_wanted = std::mem::take(&mut self.wants_round);
        if is_wanted {
            self.last_round += 1;
            consensus.confirm(self.last_round);
        }
        is_wanted
    }

    pub fn release(&mut self, consensus: &Consensus, in_sync: usize, node: &mut Surroundings) {
        let (applied, confirmed) = (consensus.applied_index(), consensus.confirmed_round());
        while let Some((.., outgoing)) =
            self.queue.pop_front_if(|(index, round, _)| *index <= applied && *round <= confirmed)
        {
            match outgoing {
                Outgoing::Answer(answer) => node.effects.answers.push(answer),
                Outgoing::Note(note) => node.outbox.push(note),
                Outgoing::Copied(copied) => self.copying.push(copied),
            }
        }
        let is_copied = |copied: &Copied| {
            consensus.members().voters.iter().filter(|voter| consensus.matched(**voter) >= copied.index).count()
                >= copied.replicas
        };
        for copied in self.copying.extract_if(.., |copied| is_copied(copied) || in_sync < copied.replicas) {
            let is_copied = is_copied(&copied);
            node.effects.answers.push(Box::new(move || (copied.answer)(is_copied)));
        }
    }

    /// Its entries may yet commit, under this leader or the next, or may not.
    pub fn abandon(&mut self) {
        *self = Self { last_round: self.last_round, ..Self::default() };
    }
}
