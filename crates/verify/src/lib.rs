//! Tests whether a cluster keeps the exactly-once promises.
//!
//! `run` lets the `workload`s write a `history`, and `check` judges it. None of them knows the broker's insides.

mod check;
mod command;
mod error;
mod history;
mod html;
mod kinds;
pub mod local;
mod report;
mod run;
mod workload;

pub use check::Verdict;
pub use command::{Outcome, Reports};
pub use error::Error;
pub use kinds::{FaultKind, Workload};
pub use run::{Plan, Target};

/// Keeps text from a file or a broker on one line, and from steering a terminal.
fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_debug().to_string() } else { c.into() }).collect()
}

/// 1,234,567
fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
