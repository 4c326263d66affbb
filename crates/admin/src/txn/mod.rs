//! `semel txn`.

mod abort;
mod describe;
mod report;
mod text;

pub use abort::abort;
pub use describe::{describe, list, of_producers};
pub use report::{Transaction, Transactions};
