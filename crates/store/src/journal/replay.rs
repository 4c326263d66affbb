//! Reads the journal back after a stop, and finds where to go on writing.

use std::sync::Arc;

use super::{FOLDER, Journal, JournalFiles, Place, file_name};
use crate::{
    blocks::BLOCK_BYTES,
    disk::{Access, Directory},
    error::Error,
    frame::{FrameView, Kind},
    write::{self, End},
};

/// Visits every durable frame from file `oldest` on. Changes nothing unless all of it is sound.
pub fn replay(
    directory: &Directory,
    salt: u64,
    budget_bytes: u64,
    oldest: u64,
    mut visit: impl FnMut(Place, FrameView<'_>),
) -> Result<(Journal, Arc<JournalFiles>), Error> {
    // A process that was killed may have renamed a file without syncing the folder.
    directory.sync_folder(FOLDER)?;
    let mut numbers: Vec<u64> =
        directory.list(FOLDER)?.iter().filter_map(|name| name.strip_suffix(".journal")?.parse().ok()).collect();
    numbers.sort_unstable();
    let (freed, needed) = numbers.split_at(numbers.partition_point(|number| *number < oldest));
    let existing = oldest..needed.last().map_or(oldest, |last| last + 1);
    if let Some((missing, _)) = existing.clone().zip(needed).find(|(expected, found)| expected != *found) {
        return Err(directory.damage(&file_name(missing), 0, "the file is missing"));
    }
    let files = Arc::new(JournalFiles::new(directory.clone(), salt, budget_bytes, existing.clone()));

    let mut number = oldest;
    let mut end = replay_file(&files, number, &mut visit)?;
    while end.closed {
        number += 1;
        end = replay_file(&files, number, &mut visit)?;
    }
    let name = file_name(number);
    if existing.contains(&(number + 1)) {
        let next = directory.open(&file_name(number + 1), Access::Blocks)?.read(0..BLOCK_BYTES as u64)?;
        if write::starts_with_write(files.salt(number + 1), &next) {
            return Err(directory.damage(&name, end.position, "a later file follows an unreadable write"));
        }
    }
    if let Some(bytes) = end.torn_bytes {
        tracing::warn!(
            file = %directory.path(&name).display(),
            position = end.position,
            bytes,
            "dropping the journal's last write, which is incomplete"
        );
    }
    for &number in freed {
        files.recycle(number)?;
    }
    files.begin(number)?;
    // Going on in the same file means that no number of restarts can use up a full disk's journal.
    Ok((Journal::resume(files.clone(), number, end.position, end.sealed)?, files))
}

fn replay_file(files: &JournalFiles, number: u64, visit: &mut impl FnMut(Place, FrameView<'_>)) -> Result<End, Error> {
    let file = files.directory.open(&file_name(number), Access::Blocks)?;
    let end = write::scan(files.salt(number), &file, |position, frame| {
        if frame.kind != Kind::Padding {
            visit(Place { file: number, position: position as u32, length: frame.bytes.len() as u32 }, frame);
        }
    })?;
    // Space is allocated ahead of every write, so no crash leaves one at the file's end.
    if end.position + end.torn_bytes.unwrap_or(0) >= end.file_bytes {
        return Err(file.damage(end.file_bytes, "the file was cut short"));
    }
    Ok(end)
}
