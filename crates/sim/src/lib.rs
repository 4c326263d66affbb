//! Runs whole clusters of the shipped `node` and `store`, with clock, scheduling, disk, network and clients all drawn
//! from one seed, and checks each [`Invariant`] against what the clients are told.
//!
//! Never starts a thread, reads a clock or holds a second copy of a rule. It stands in for the
//! server's threads and sockets, so Kafka's wire format is not part of what it tests.
//!
//! ```text
//! cargo run --release -p semel-sim -- seeds 0 100000     many seeds
//! cargo run -p semel-sim -- replay 17                    one seed, with its trace
//! cargo run --release -p semel-sim -- crash-points 0     every pair of crashes in one run
//! ```

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod audit;
mod clients;
mod crash_points;
pub mod disk;
mod faults;
mod history;
mod invariant;
mod ledger;
mod machine;
mod report;
mod runtime;
mod scenario;
mod seeds;
mod simulation;
mod world;

pub use crash_points::{CrashPoints, SecondCrash, crash_at_every_operation};
pub use invariant::{Invariant, Violation};
pub use report::{Milestone, Report};
pub use scenario::{Hazards, Scenario};
pub use seeds::for_seeds;
pub use simulation::simulate;
