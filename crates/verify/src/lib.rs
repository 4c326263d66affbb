//! Tests whether a cluster keeps the exactly-once promises.
