//! Moves a damaged directory's contents out of the way, deleting nothing.
//!
//! They gather in one folder, which gets its lasting name only at the end. While that folder
//! exists the directory counts as empty, so that no crash leaves half of it to be opened.

use std::path::PathBuf;

use crate::{disk::Directory, error::Error, identity, journal, manifest, segment};

pub const GATHERING: &str = "damaged.new";

/// Also finishes what a crash has interrupted. Returns the folder.
pub fn set_aside(directory: &Directory) -> Result<PathBuf, Error> {
    directory.create_folder(GATHERING)?;
    directory.sync_folder("")?;
    let names = directory.list("")?;
    let holds = |wanted: &str| names.iter().any(|name| name == wanted);
    for name in [manifest::NAME, journal::FOLDER, segment::FOLDER, identity::NAME] {
        if holds(name) {
            directory.rename(name, &format!("{GATHERING}/{name}"))?;
            directory.sync_folder("")?;
        }
    }
    let folder = (1..).map(|number| format!("damaged-{number}")).find(|name| !holds(name)).expect("a name is free");
    directory.rename(GATHERING, &folder)?;
    Ok(directory.path(&folder))
}
