//! Tests of the public API, in one binary because each one costs a link.

mod compressed;
mod forge;
mod framing;
mod hostile_batches;
mod rewritten;
mod stored;
mod validation;
