//! Certificates and SASL mechanisms, for the broker and for its command line.
//!
//! Never opens a socket, and never lets a secret into an error or into `Debug`.

pub mod sasl;
pub mod tls;

pub use rustls;
