//! Where Semel departs from Apache Kafka 4.4.0 on purpose. What it does better across a restart is
//! in `restarts`.

mod aborts;
mod limits;
mod records;
mod settings;
mod transactions;
