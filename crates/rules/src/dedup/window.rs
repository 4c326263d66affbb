//! When ids are forgotten.
//!
//! A partition has a clock of its own, which its leaders advance by the time that they have led, and
//! log. No jump of a wall clock reaches it, and it stands still while there is no leader. Ids carry
//! no time: now and then the leader marks how far the log has committed, and a window later it
//! forgets all below that mark.

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::{MessageIds, Policy};

/// So an id outlives its window by at most this part of it.
const MARKS_PER_WINDOW: i64 = 32;
const SHORTEST_MARK_GAP_MS: i64 = 50;
/// The most time that the clock loses with its leader.
const LONGEST_TICK_GAP_MS: i64 = 300_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Mark {
    clock_ms: i64,
    end_offset: i64,
}

/// The fact that moves the clock.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tick {
    policy: Option<Policy>,
    generation: u64,
    clock_ms: i64,
    /// All below this offset had committed by then.
    marks: Option<i64>,
    forgets_below: Option<i64>,
}

/// What a fact does to the set of ids.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum IdChange {
    Added {
        ids: MessageIds,
        base_offset: i64,
        claim: Option<i64>,
    },
    /// With the offset of the marker, if it commits.
    ClaimEnded {
        claim: i64,
        committed_at: Option<i64>,
    },
    ForgottenBelow(i64),
}

/// What has committed. Empty when zero, as older checkpoints have it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    policy: Option<Policy>,
    /// Of the catalog that the policy came from.
    generation: u64,
    clock_ms: i64,
    marks: VecDeque<Mark>,
    /// After the last batch or marker that made ids count, unless a mark covers it.
    unmarked_end: Option<i64>,
    /// The first offsets of the open transactions that have ids.
    claims: BTreeSet<i64>,
}

impl Window {
    pub(crate) fn add(&mut self, ids: &MessageIds, offsets: std::ops::Range<i64>, claim: Option<i64>) -> IdChange {
        match claim {
            Some(claim) => drop(self.claims.insert(claim)),
            None => self.unmarked_end = Some(offsets.end),
        }
        IdChange::Added { ids: ids.clone(), base_offset: offsets.start, claim }
    }

    pub(crate) fn end_transaction(&mut self, claim: i64, committed_at: Option<i64>) -> Option<IdChange> {
        self.claims.take(&claim)?;
        self.unmarked_end = committed_at.map(|offset| offset + 1).or(self.unmarked_end);
        Some(IdChange::ClaimEnded { claim, committed_at })
    }

    pub(crate) fn tick(&mut self, tick: &Tick) -> Option<IdChange> {
        (self.policy, self.generation, self.clock_ms) = (tick.policy.clone(), tick.generation, tick.clock_ms);
        if let Some(end_offset) = tick.marks {
            self.marks.push_back(Mark { clock_ms: tick.clock_ms, end_offset });
            self.unmarked_end.take_if(|end| *end <= end_offset);
        }
        let offset = tick.forgets_below?;
        self.marks.retain(|mark| mark.end_offset > offset);
        Some(IdChange::ForgottenBelow(offset))
    }

    /// Whether an earlier leader knew of a later policy. One that acted on its own could forget early.
    pub fn is_ahead_of(&self, policy: &Option<Policy>, generation: u64) -> bool {
        generation < self.generation && *policy != self.policy
    }

    fn next_mark_ms(&self, window_ms: i64) -> Option<i64> {
        let gap_ms = (window_ms / MARKS_PER_WINDOW).max(SHORTEST_MARK_GAP_MS);
        self.unmarked_end.map(|_| self.marks.back().map_or(self.clock_ms, |last| last.clock_ms + gap_ms))
    }
}

/// A leader's hold on the clock. `steady_ms` is always a time that never jumps.
pub struct Timekeeper {
    clock_minus_steady_ms: i64,
    has_tick_in_flight: bool,
}

fn window_ms(policy: &Option<Policy>) -> i64 {
    policy.as_ref().map_or(0, |policy| policy.window_ms)
}

impl Timekeeper {
    pub fn new(committed: &Window, steady_ms: i64) -> Self {
        Self { clock_minus_steady_ms: committed.clock_ms - steady_ms, has_tick_in_flight: false }
    }

    /// How long until the next tick, if any is to come.
    pub fn wait_ms(&self, window: &Window, policy: &Option<Policy>, generation: u64, steady_ms: i64) -> Option<i64> {
        if self.has_tick_in_flight || window.is_ahead_of(policy, generation) {
            return None;
        }
        if *policy != window.policy {
            return Some(0);
        }
        let forgets_ms = window
            .marks
            .front()
            .map(|first| first.clock_ms.saturating_add(window_ms(policy)).min(window.clock_ms + LONGEST_TICK_GAP_MS));
        let due_ms = forgets_ms.into_iter().chain(window.next_mark_ms(window_ms(policy))).min()?;
        Some((due_ms - (steady_ms + self.clock_minus_steady_ms)).max(0))
    }

    /// The tick to propose, if one is due.
    pub fn tick(&mut self, window: &Window, policy: Option<Policy>, generation: u64, steady_ms: i64) -> Option<Tick> {
        self.wait_ms(window, &policy, generation, steady_ms).filter(|wait_ms| *wait_ms == 0)?;
        self.has_tick_in_flight = true;
        let (clock_ms, window_ms) = (steady_ms + self.clock_minus_steady_ms, window_ms(&policy));
        let is_mark_due = window_ms == 0 || window.next_mark_ms(window_ms) <= Some(clock_ms);
        let marks = window.unmarked_end.filter(|_| is_mark_due);
        let new_mark = marks.map(|end_offset| Mark { clock_ms, end_offset });
        let expired = window.marks.iter().chain(&new_mark).take_while(|mark| clock_ms - mark.clock_ms >= window_ms);
        let generation = if policy == window.policy { window.generation } else { generation };
        Some(Tick { policy, generation, clock_ms, marks, forgets_below: expired.last().map(|mark| mark.end_offset) })
    }

    /// Call when a tick has committed.
    pub fn settle(&mut self) {
        self.has_tick_in_flight = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dedup::{IdSource, Partitioner};

    fn policy(window_ms: i64) -> Option<Policy> {
        Some(Policy { window_ms, source: IdSource::Key, partitioner: Partitioner::Any })
    }

    /// Leads for a span of steady time. Returns the moments at which it forgot, and below which offset.
    fn lead(window: &mut Window, window_ms: i64, generation: u64, span: std::ops::Range<i64>) -> Vec<(i64, i64)> {
        let (mut timekeeper, mut now_ms, mut forgotten) = (Timekeeper::new(window, span.start), span.start, Vec::new());
        while let Some(wait_ms) = timekeeper.wait_ms(window, &policy(window_ms), generation, now_ms) {
            now_ms += wait_ms;
            if now_ms >= span.end {
                break;
            }
            let tick = timekeeper.tick(window, policy(window_ms), generation, now_ms).unwrap();
            if let Some(IdChange::ForgottenBelow(offset)) = window.tick(&tick) {
                forgotten.push((now_ms, offset));
            }
            timekeeper.settle();
        }
        forgotten
    }

    fn window_with_ids(claim: Option<i64>) -> Window {
        let mut window = Window::default();
        window.add(&MessageIds::default(), 0..5, claim);
        window
    }

    #[test]
    fn only_time_under_a_leader_counts() {
        let mut window = window_with_ids(None);
        assert_eq!(lead(&mut window, 1_000_000, 1, 0..700_000), []);
        // The last tick was at 600,000, and the next leader's steady time has nothing to do with the first's.
        assert_eq!(lead(&mut window, 1_000_000, 1, 9_000_000..i64::MAX), [(9_400_000, 5)]);
    }

    #[test]
    fn the_window_of_a_claim_begins_with_its_commit() {
        let mut window = window_with_ids(Some(0));
        assert_eq!(lead(&mut window, 1000, 1, 0..50_000), []);
        window.end_transaction(0, Some(9));
        assert_eq!(lead(&mut window, 1000, 1, 50_000..i64::MAX), [(51_000, 10)]);
    }

    #[test]
    fn a_leader_that_knows_only_an_older_and_shorter_window_forgets_nothing() {
        let mut window = window_with_ids(None);
        lead(&mut window, 1_000_000, 7, 0..1);
        assert_eq!(lead(&mut window, 1000, 6, 0..i64::MAX), []);
        assert_eq!(lead(&mut window, 1000, 8, 0..i64::MAX), [(1000, 5)]);
    }
}
