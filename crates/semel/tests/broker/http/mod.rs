//! The HTTP port.

mod duplicates;
mod guards;
mod health;
mod port;
mod records;
