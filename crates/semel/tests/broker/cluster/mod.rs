//! Clusters of real processes, which are killed, frozen, cut off, wiped and grown.

mod catching_up;
mod failover;
mod faults;
mod growth;
mod load;
mod majority;
mod refusals;
mod start;
