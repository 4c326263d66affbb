//! One partition's rules, as its producers, its readers and its followers see them.

mod epochs;
mod gaps;
mod limits;
mod log;
mod retention;
mod sequences;
mod transactions;
