//! Runs a test once for each seed, and says how to replay the one that fails.

use std::{env, thread};

use fastrand::Rng;

/// Tries the first `count` seeds. `SEEDS=N` in the environment changes the count, and `SEED=N` picks one.
pub fn for_seeds(count: u64, mut test: impl FnMut(&mut Rng)) {
    let number = |name| env::var(name).ok().map(|text| text.parse::<u64>().expect("a whole number"));
    for seed in number("SEED").map_or(0..number("SEEDS").unwrap_or(count), |seed| seed..seed + 1) {
        let _hint = ReplayHint(seed);
        test(&mut Rng::with_seed(seed));
    }
}

struct ReplayHint(u64);

impl Drop for ReplayHint {
    fn drop(&mut self) {
        if thread::panicking() {
            let test = thread::current();
            eprintln!("replay with: SEED={} cargo test -p semel-sim {}", self.0, test.name().unwrap_or_default());
        }
    }
}
