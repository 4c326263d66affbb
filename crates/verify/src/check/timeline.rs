//! Acknowledgements and their latencies over time.

use std::collections::BTreeMap;

use crate::{Workload, html};

const INTERVALS_PER_RUN: u64 = 600;
const SHORTEST_INTERVAL_MICROS: u64 = 250_000;
/// A run outlasts its planned seconds, but a time far beyond them must not cost memory.
const MOST_INTERVALS: u64 = 4 * INTERVALS_PER_RUN;

pub struct Timeline {
    interval_micros: u64,
    latencies_micros: BTreeMap<Workload, Vec<Vec<u32>>>,
}

impl Default for Timeline {
    fn default() -> Self {
        Self::new(0)
    }
}

impl Timeline {
    pub fn new(seconds: u64) -> Self {
        let interval_micros = (seconds.saturating_mul(1_000_000) / INTERVALS_PER_RUN).max(SHORTEST_INTERVAL_MICROS);
        Self { interval_micros, latencies_micros: BTreeMap::new() }
    }

    pub fn add(&mut self, workload: Workload, sent_micros: u64, acknowledged_micros: u64) {
        let interval = acknowledged_micros / self.interval_micros;
        if interval < MOST_INTERVALS {
            let intervals = self.latencies_micros.entry(workload).or_default();
            intervals.resize(intervals.len().max(interval as usize + 1), Vec::new());
            let latency = acknowledged_micros.saturating_sub(sent_micros);
            intervals[interval as usize].push(latency.try_into().unwrap_or(u32::MAX));
        }
    }

    pub fn series(&self) -> Vec<html::Series> {
        let seconds = self.interval_micros as f64 / 1e6;
        let sample = |(interval, latencies): (usize, &Vec<u32>)| {
            let mut sorted = latencies.clone();
            sorted.sort_unstable();
            let percentile = |percent| sorted.get(sorted.len() * percent / 100).map(|&micros| f64::from(micros) / 1e3);
            html::Sample {
                at_seconds: interval as f64 * seconds,
                per_second: sorted.len() as f64 / seconds,
                median_ms: percentile(50),
                p99_ms: percentile(99),
            }
        };
        let series = self.latencies_micros.iter().map(|(workload, intervals)| html::Series {
            name: workload.to_string(),
            samples: intervals.iter().enumerate().map(sample).collect(),
        });
        series.collect()
    }
}
