//! The store on a simulated disk, with no rules above it.

mod crashes;
mod damage;
mod forgeries;
mod full_disk;
mod owner;
mod reads;
mod written;
