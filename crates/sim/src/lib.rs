//! Runs the shipped code with everything around it drawn from one seed.
//!
//! Never starts a thread, reads a clock or holds a second copy of a rule.

pub mod disk;
mod seeds;

pub use seeds::for_seeds;
