//! Certificates come from the `openssl` command, in the forms that people make with it.

mod handshakes;
mod jaas;
mod logins;
mod names;
mod stores;
mod workshop;
