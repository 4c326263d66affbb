use rules::settings::SettingError;

/// Stops the node, because it cannot carry on from what it stored.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(
        "the manifest's checkpoint of group {group} cannot be decoded: {cause}. Restore the data directory from a backup"
    )]
    BadCheckpoint { group: u64, cause: postcard::Error },
    #[error(
        "the journal holds entry {found} of group {group} where entry {expected} should be. \
         Restore the whole data directory from one backup"
    )]
    MissingEntries { group: u64, expected: u64, found: u64 },
    #[error(
        "group {group} is stored, but the controller never made it. Restore the whole data directory from one backup"
    )]
    UnknownGroup { group: u64 },
    #[error("the settings of the topic {topic} do not fit the broker's: {cause}")]
    TopicSettings { topic: String, cause: SettingError },
}
