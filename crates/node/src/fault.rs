use rules::{NodeId, settings::SettingError};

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
    #[error("the settings that were changed while the cluster ran do not fit this release: {0}")]
    BrokerSettings(SettingError),
    #[error("the settings of the topic {topic} do not fit the broker's: {cause}")]
    TopicSettings { topic: String, cause: SettingError },
    #[error("this node has acknowledged entries of group {group} that its disk no longer holds")]
    LostEntries { group: u64 },
    #[error("{}", retirement(*node, *is_replaced))]
    Retired { node: NodeId, is_replaced: bool },
    #[error("this node belongs to a cluster of several. Start it with --peer-listen")]
    NoPeerAddress,
}

impl Fault {
    /// Whether the directory is of no more use, though peers could fill a new one.
    pub fn needs_rebuild(&self) -> bool {
        matches!(
            self,
            Self::BadCheckpoint { .. }
                | Self::MissingEntries { .. }
                | Self::UnknownGroup { .. }
                | Self::LostEntries { .. }
        )
    }
}

fn retirement(node: NodeId, is_replaced: bool) -> String {
    let cause =
        if is_replaced { "has joined again with another data directory" } else { "was removed from the cluster" };
    format!("node {node} {cause}, so this directory is of no more use. To join anew, start with an empty one")
}
