//! A map and a count that forget.

use std::collections::{BTreeMap, VecDeque};

pub const WINDOW_MS: i64 = 10 * 60_000;
/// A count is forgotten in steps of this length.
const STEP_MS: i64 = 10_000;

/// When it is full, the key that was touched longest ago goes.
pub struct Recent<Key, Value, const CAPACITY: usize> {
    entries: BTreeMap<Key, Entry<Value>>,
    by_serial: BTreeMap<u64, Key>,
}

#[derive(Default)]
struct Entry<Value> {
    serial: u64,
    touched_ms: i64,
    value: Value,
}

impl<Key, Value, const CAPACITY: usize> Default for Recent<Key, Value, CAPACITY> {
    fn default() -> Self {
        Self { entries: BTreeMap::new(), by_serial: BTreeMap::new() }
    }
}

impl<Key: Ord + Clone, Value: Default, const CAPACITY: usize> Recent<Key, Value, CAPACITY> {
    pub fn touch(&mut self, key: Key, now_ms: i64) -> &mut Value {
        if self.entries.len() == CAPACITY
            && !self.entries.contains_key(&key)
            && let Some((_, oldest)) = self.by_serial.pop_first()
        {
            self.entries.remove(&oldest);
        }
        let serial = self.by_serial.last_key_value().map_or(1, |(last, _)| last + 1);
        let entry = self.entries.entry(key.clone()).or_default();
        self.by_serial.remove(&entry.serial);
        self.by_serial.insert(serial, key);
        (entry.serial, entry.touched_ms) = (serial, now_ms);
        &mut entry.value
    }

    /// However old it is.
    pub fn get(&self, key: &Key) -> Option<&Value> {
        self.entries.get(key).map(|entry| &entry.value)
    }

    /// Those of the window, the latest first, each with its age.
    pub fn latest(&self, now_ms: i64) -> impl Iterator<Item = (&Key, &Value, i64)> {
        let aged = self.by_serial.values().rev().map(move |key| {
            let entry = &self.entries[key];
            (key, &entry.value, now_ms - entry.touched_ms)
        });
        aged.take_while(|(.., age_ms)| *age_ms < WINDOW_MS)
    }
}

/// How often something has happened within the window, by the start of each step.
#[derive(Default)]
pub struct RecentCount(VecDeque<(i64, u64)>);

impl RecentCount {
    pub fn add(&mut self, now_ms: i64) {
        while self.0.pop_front_if(|(start_ms, _)| is_past(*start_ms, now_ms)).is_some() {}
        match self.0.back_mut().filter(|(start_ms, _)| now_ms < *start_ms + STEP_MS) {
            Some((_, count)) => *count += 1,
            None => self.0.push_back((now_ms, 1)),
        }
    }

    pub fn get(&self, now_ms: i64) -> u64 {
        self.0.iter().filter(|(start_ms, _)| !is_past(*start_ms, now_ms)).map(|(_, count)| count).sum()
    }
}

fn is_past(step_start_ms: i64, now_ms: i64) -> bool {
    now_ms >= step_start_ms + STEP_MS + WINDOW_MS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_touched_longest_ago_goes_and_old_ones_do_not_show() {
        let mut recent = Recent::<char, u32, 2>::default();
        (0..).zip("abac".chars()).for_each(|(now_ms, key)| *recent.touch(key, now_ms) += 1);
        assert_eq!(Vec::from_iter(recent.latest(3)), [(&'c', &1, 0), (&'a', &2, 1)]);
        assert_eq!(recent.get(&'b'), None);
        assert_eq!(recent.latest(WINDOW_MS + 2).count(), 1);
        assert_eq!(recent.latest(WINDOW_MS + 3).count(), 0);
    }

    #[test]
    fn a_steady_trickle_counts_as_one_window_of_it() {
        let mut count = RecentCount::default();
        (0..3600).for_each(|second| count.add(second * 1000));
        assert_eq!(count.get(3_600_000), 600);
        assert!(count.0.len() <= 61);
        assert_eq!(count.get(3_600_000 + WINDOW_MS), 0);
    }
}
