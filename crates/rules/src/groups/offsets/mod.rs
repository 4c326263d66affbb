//! Committed offsets, plain and transactional: writing, reading and forgetting them.

mod commit;
mod fencing;
mod fetch;
pub mod ledger;
mod retention;

use uuid::Uuid;
use wire::ErrorCode;

use super::{TopicInfo, TopicLookup};

/// How a request names a topic, which depends on its version.
#[derive(Clone, Copy)]
enum TopicRef<'a> {
    Name(&'a str),
    Id(Uuid),
}

impl<'a> TopicRef<'a> {
    fn new(by_id: bool, name: &'a str, id: Uuid) -> Self {
        if by_id { Self::Id(id) } else { Self::Name(name) }
    }

    fn find(self, topics: &dyn TopicLookup) -> Result<TopicInfo, ErrorCode> {
        match self {
            Self::Name(name) => topics.by_name(name).ok_or(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION),
            Self::Id(id) => {
                let topic = topics.name_of(id).and_then(|name| topics.by_name(name));
                topic.ok_or(ErrorCode::UNKNOWN_TOPIC_ID)
            }
        }
    }
}
