use uuid::Uuid;

use super::{Authorizer, Operation, Resource};
use crate::groups::{TopicInfo, TopicLookup};

/// Lets a pattern match only the topics that a caller may describe. Names that were given are checked before.
pub struct VisibleTopics<'a> {
    pub all: &'a dyn TopicLookup,
    pub authorizer: Authorizer<'a>,
    /// Of the catalog that the ACLs are from.
    pub generation: u64,
}

impl TopicLookup for VisibleTopics<'_> {
    fn by_name(&self, name: &str) -> Option<TopicInfo> {
        self.all.by_name(name)
    }

    fn name_of(&self, id: Uuid) -> Option<&str> {
        self.all.name_of(id)
    }

    fn names(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        let is_visible = |name: &&str| self.authorizer.allowed(Resource::Topic(name)).contains(Operation::Describe);
        Box::new(self.all.names().filter(is_visible))
    }

    fn version(&self) -> u64 {
        self.all.version()
    }

    fn visibility_version(&self) -> u64 {
        self.generation
    }
}
