//! Tests whether a cluster keeps the exactly-once promises.

pub mod html;
pub mod local;
