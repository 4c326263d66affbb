use std::{fmt, io, path::PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {path}: {cause}")]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("the disk is full, writing {path}: {cause}. Free some space, or delete topics or records")]
    DiskFull { path: PathBuf, cause: io::Error },
    #[error(
        "the sync of {path} failed: {cause}. Nothing that depended on it was acknowledged. \
         Check the disk, then start the node again"
    )]
    SyncFailed { path: PathBuf, cause: io::Error },
    #[error("{0}. Restore the data directory from a backup, or move it aside to start empty")]
    Damaged(Damage),
    #[error("{dir} is locked, because another broker is using it. Stop that one, or choose another --data-dir")]
    Locked { dir: PathBuf },
    #[error(
        "{dir} holds data format {found}, and this release reads up to {newest}. \
         Nothing was changed. Start the release that wrote it, or a later one"
    )]
    FormatTooNew { dir: PathBuf, found: u32, newest: u32 },
    #[error(
        "{dir} holds Apache Kafka's data, which Semel cannot read. Nothing was changed. Choose an empty directory, with --data-dir or log.dirs"
    )]
    KafkaData { dir: PathBuf },
    #[error(
        "{dir} belongs to node {stored}, not to node {asked}. Start with --node-id {stored}, or choose another --data-dir"
    )]
    WrongNode { dir: PathBuf, stored: i32, asked: i32 },
}

/// Stored bytes that were once durable and no longer read back as written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Damage {
    pub path: PathBuf,
    pub position: u64,
    pub finding: &'static str,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, position, finding } = self;
        write!(f, "{} is damaged at byte {position}: {finding}", path.display())
    }
}

impl Error {
    pub(crate) fn io(action: &'static str, path: PathBuf, cause: io::Error) -> Self {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        match cause.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => Self::DiskFull { path, cause },
            _ => Self::Io { action, path, cause },
        }
    }
}
