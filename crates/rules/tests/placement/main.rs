//! Where the controller puts groups as nodes come and go.

mod balance;
mod cluster;
mod moves;
mod nodes;
