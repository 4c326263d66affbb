//! Durations in fixed buckets, without a lock.

use std::time::Duration;

use node::Counter;
use wire::observations;

const BOUNDS_MICROS: [u64; 16] = [
    100, 250, 500, 1_000, 2_500, 5_000, 10_000, 25_000, 50_000, 100_000, 250_000, 500_000, 1_000_000, 2_500_000,
    5_000_000, 10_000_000,
];

#[derive(Default)]
pub struct Histogram {
    counts: [Counter; BOUNDS_MICROS.len() + 1],
    sum_micros: Counter,
}

impl Histogram {
    pub fn add(&self, duration: Duration) {
        let micros = duration.as_micros() as u64;
        self.counts[BOUNDS_MICROS.partition_point(|bound| *bound < micros)].add(1);
        self.sum_micros.add(micros);
    }

    pub fn read(&self) -> observations::Histogram {
        let seconds = |micros: u64| micros as f64 / 1e6;
        observations::Histogram {
            bounds_seconds: BOUNDS_MICROS.map(seconds).into(),
            counts: self.counts.iter().map(Counter::get).collect(),
            sum_seconds: seconds(self.sum_micros.get()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_belongs_to_its_bucket() {
        let histogram = Histogram::default();
        [100, 101, 10_000_001].into_iter().for_each(|micros| histogram.add(Duration::from_micros(micros)));
        let read = histogram.read();
        assert_eq!([read.counts[0], read.counts[1], read.counts[16], read.counts.iter().sum()], [1, 1, 1, 3]);
        assert_eq!((read.bounds_seconds[0], read.sum_seconds), (0.0001, 10.000202));
    }
}
