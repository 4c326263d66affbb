//! OffsetFetch, which never shows a staged offset.

use std::collections::BTreeSet;

use wire::ErrorCode;
use wire::messages::offset_fetch::{
    OffsetFetchRequest, OffsetFetchRequestGroup, OffsetFetchRequestTopics, OffsetFetchResponse,
    OffsetFetchResponseGroup, OffsetFetchResponsePartition, OffsetFetchResponsePartitions, OffsetFetchResponseTopic,
    OffsetFetchResponseTopics,
};

use super::TopicRef;
use super::ledger::{Ledger, Position};
use crate::groups::{GroupCoordinator, Partition, RequestContext, TopicLookup};

const FIRST_VERSION_WITH_TOPIC_IDS: i16 = 10;

impl GroupCoordinator {
    /// Answers for one of the groups of a request of version 8 or later.
    pub fn offset_fetch(
        &self,
        cx: &RequestContext,
        request: &OffsetFetchRequestGroup,
        require_stable: bool,
    ) -> OffsetFetchResponseGroup {
        let group_id = request.group_id.clone();
        if let Err(error_code) = self.check_fetcher(request) {
            return OffsetFetchResponseGroup { group_id, topics: Vec::new(), error_code };
        }
        let absent = Ledger::default();
        let ledger = self.state.get(&group_id).map_or(&absent, |group| &group.offsets);
        let reader = Reader { ledger, require_stable };
        let topics = match &request.topics {
            Some(topics) => {
                let mut seen = BTreeSet::new();
                topics.iter().map(|topic| reader.named(cx, topic, &mut seen)).collect()
            }
            None => reader.everything(cx.topics),
        };
        OffsetFetchResponseGroup { group_id, topics, error_code: ErrorCode::NONE }
    }

    /// Answers a request below version 8, which has one group and a layout of its own.
    pub fn offset_fetch_single(&self, cx: &RequestContext, request: &OffsetFetchRequest) -> OffsetFetchResponse {
        let topics = request.topics.as_ref().map(|topics| {
            let topics = topics.iter().map(|topic| OffsetFetchRequestTopics {
                name: topic.name.clone(),
                partition_indexes: topic.partition_indexes.clone(),
                ..Default::default()
            });
            topics.collect()
        });
        let group = OffsetFetchRequestGroup { group_id: request.group_id.clone(), topics, ..Default::default() };
        let answer = self.offset_fetch(cx, &group, request.require_stable);
        let topics = answer.topics.into_iter().map(|topic| {
            let partitions = topic.partitions.into_iter().map(|p| OffsetFetchResponsePartition {
                partition_index: p.partition_index,
                committed_offset: p.committed_offset,
                committed_leader_epoch: p.committed_leader_epoch,
                metadata: p.metadata,
                error_code: p.error_code,
            });
            OffsetFetchResponseTopic { name: topic.name, partitions: partitions.collect() }
        });
        OffsetFetchResponse { topics: topics.collect(), error_code: answer.error_code, ..Default::default() }
    }

    /// Only the members of consumer groups say who they are.
    fn check_fetcher(&self, request: &OffsetFetchRequestGroup) -> Result<(), ErrorCode> {
        let member_id = request.member_id.as_deref().unwrap_or_default();
        let is_anonymous = member_id.is_empty() && request.member_epoch < 0;
        let Some(group) = self.state.consumer(&request.group_id).filter(|_| !is_anonymous) else {
            return Ok(());
        };
        let member = group.members.identify(member_id, None)?;
        if member.epoch == request.member_epoch { Ok(()) } else { Err(ErrorCode::STALE_MEMBER_EPOCH) }
    }
}

struct Reader<'a> {
    ledger: &'a Ledger,
    require_stable: bool,
}

impl Reader<'_> {
    /// Leaves out what is `seen` already, since each repeat would copy its metadata.
    fn named(
        &self,
        cx: &RequestContext,
        request: &OffsetFetchRequestTopics,
        seen: &mut BTreeSet<Partition>,
    ) -> OffsetFetchResponseTopics {
        let by_id = cx.version >= FIRST_VERSION_WITH_TOPIC_IDS;
        let found = TopicRef::new(by_id, &request.name, request.topic_id).find(cx.topics);
        let is_new = |&&index: &&i32| found.map_or(true, |topic| seen.insert(Partition { topic: topic.id, index }));
        let partitions = request.partition_indexes.iter().filter(is_new).map(|&index| match found {
            Ok(topic) => self.read(Partition { topic: topic.id, index }),
            Err(error) if by_id => answer(index, None, error),
            // An unknown name has no offset, which is no error.
            Err(_) => answer(index, None, ErrorCode::NONE),
        });
        OffsetFetchResponseTopics {
            name: request.name.clone(),
            topic_id: request.topic_id,
            partitions: partitions.collect(),
        }
    }

    fn everything(&self, topics: &dyn TopicLookup) -> Vec<OffsetFetchResponseTopics> {
        let stored = Partition::by_topic(self.ledger.committed().map(|(partition, _)| partition));
        let listed = stored.into_iter().filter_map(|(topic, indexes)| {
            Some(OffsetFetchResponseTopics {
                name: topics.name_of(topic)?.to_owned(),
                topic_id: topic,
                partitions: indexes.into_iter().map(|index| self.read(Partition { topic, index })).collect(),
            })
        });
        listed.collect()
    }

    fn read(&self, partition: Partition) -> OffsetFetchResponsePartitions {
        if self.require_stable && self.ledger.is_staged(&partition) {
            return answer(partition.index, None, ErrorCode::UNSTABLE_OFFSET_COMMIT);
        }
        let position = self.ledger.get(&partition).map(|entry| &entry.position);
        answer(partition.index, position, ErrorCode::NONE)
    }
}

fn answer(index: i32, position: Option<&Position>, error_code: ErrorCode) -> OffsetFetchResponsePartitions {
    OffsetFetchResponsePartitions {
        partition_index: index,
        committed_offset: position.map_or(-1, |position| position.offset),
        committed_leader_epoch: position.map_or(-1, |position| position.leader_epoch),
        metadata: Some(position.map(|position| position.metadata.clone()).unwrap_or_default()),
        error_code,
    }
}
