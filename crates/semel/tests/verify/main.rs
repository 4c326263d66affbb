//! `semel verify` and `semel bench` as a user runs them.
#![cfg(target_os = "linux")]

mod bench;
mod bootstrap;
mod host;
mod own_cluster;
mod refusals;
mod support;
