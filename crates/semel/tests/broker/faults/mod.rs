//! Failing disks, damaged files, hostile bytes and wrong commands.

mod bad_input;
mod command_line;
mod damage;
mod full_disk;
mod holds;
mod limits;
pub mod shim;
mod syncs;
