//! Tells a directory that Apache Kafka has written.

use crate::disk::Directory;

const FILES: [&str; 5] = [
    "meta.properties",
    "bootstrap.checkpoint",
    "log-start-offset-checkpoint",
    "recovery-point-offset-checkpoint",
    "replication-offset-checkpoint",
];
const OFFSET_DIGITS: usize = 20;

/// `names` are the directory's own.
pub(crate) fn is_among(names: &[String], directory: &Directory) -> bool {
    names.iter().any(|name| FILES.contains(&name.as_str()) || is_partition(name, directory))
}

/// A folder `TOPIC-NUMBER`, with files that are named after an offset.
fn is_partition(name: &str, directory: &Directory) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_of_partition = |file: &String| {
        let is_of_segment = |(offset, _): (&str, &str)| offset.len() == OFFSET_DIGITS && is_number(offset);
        file == "partition.metadata" || file.split_once('.').is_some_and(is_of_segment)
    };
    name.rsplit_once('-').is_some_and(|(_, number)| is_number(number))
        && directory.list(name).is_ok_and(|files| files.iter().any(is_of_partition))
}
