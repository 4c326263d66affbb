//! The group coordinator, as its clients and its followers see it.

mod admin;
mod assignors;
mod classic;
mod classic_churn;
mod consumer;
mod consumer_churn;
mod limits;
mod offsets;
mod requests;
mod retention;
mod shard;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(848), failure_persistence: None, ..Config::default() }
}
