//! Clusters of real processes, which are killed, frozen, cut off, wiped and grown.

mod administration;
mod catching_up;
mod commands;
mod deduplication;
mod disks;
mod failover;
mod faults;
mod growth;
mod inspection;
mod load;
mod majority;
mod refusals;
mod start;
