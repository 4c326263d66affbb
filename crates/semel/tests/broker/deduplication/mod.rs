//! Topics that store a message id once. Kafka has nothing like it.

mod memory;
mod records;
mod refusals;
mod transactions;

use std::ops::Range;

use crate::support::*;

pub const LASTING: &str = "dedup.window.ms=86400000";

/// Records that each have an id of their own.
pub fn numbered(numbers: Range<u32>) -> Vec<String> {
    numbers.map(|number| format!("#{number}")).collect()
}

fn start() -> (Semel, Partition) {
    let semel = Semel::start();
    let partition = semel.partition_with(&[LASTING]);
    (semel, partition)
}
