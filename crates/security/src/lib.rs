//! Certificates and SASL mechanisms, for the broker and for its command line.
//!
//! Never lets a secret into an error.
