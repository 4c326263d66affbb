//! The store on a simulated disk, with no rules above it.

mod bulk;
mod carrying;
mod catching_up;
mod crashes;
mod damage;
mod directory;
mod forgeries;
mod full_disk;
mod merging;
mod owner;
mod reads;
mod written;
