//! DeleteTopics and DeleteRecords. Both free space, so both work on a full disk.

use node::{Command, PartitionCommand};
use rules::{
    Refusal,
    controller::{Request, TopicRef},
};
use wire::{
    ErrorCode,
    messages::{delete_records::*, delete_topics::*},
};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    controller::Asked,
    distinct,
    partitions::{find_partition, find_topic, outcome},
    repeated,
};

const HIGH_WATERMARK: i64 = -1;

impl Serve for DeleteTopicsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DeleteTopicsResponse, Close> {
        let by_name = self.topic_names.into_iter().map(|name| (Some(name), Default::default()));
        let asked: Vec<_> = by_name.chain(self.topics.into_iter().map(|topic| (topic.name, topic.topic_id))).collect();
        let repeated = repeated(asked.iter().cloned());
        let deletions = distinct(asked, Clone::clone).map(|asked| {
            let invalid = |message| Err(Refusal::new(ErrorCode::INVALID_REQUEST, message));
            let topic = match &asked {
                _ if repeated.contains(&asked) => invalid("the request names this topic twice"),
                (Some(name), id) if id.is_nil() => Ok(TopicRef::Name(name.clone())),
                (None, id) if !id.is_nil() => Ok(TopicRef::Id(*id)),
                _ => invalid("a topic is named either by its name or by its id"),
            };
            let allowed = topic.and_then(|topic| authorize_deletion(call, &topic).map(|()| topic));
            (asked, Asked::new(call.engine(), allowed.map(Request::DeleteTopic)))
        });
        let mut responses = Vec::new();
        for (asked, deletion) in deletions.collect::<Vec<_>>() {
            responses.push(match deletion.topic().await {
                Ok(topic) => {
                    tracing::info!(topic = topic.name, "deleted");
                    DeletableTopicResult { name: Some(topic.name.clone()), topic_id: topic.id, ..Default::default() }
                }
                Err(Refusal { code, message }) => DeletableTopicResult {
                    name: asked.0,
                    topic_id: asked.1,
                    error_code: code,
                    error_message: Some(message.into()),
                },
            });
        }
        Ok(DeleteTopicsResponse { responses, ..Default::default() })
    }
}

/// Only a caller that may describe a name learns that there is no such topic.
fn authorize_deletion(call: &Call, topic: &TopicRef) -> Result<(), Refusal> {
    let (peer, view) = (call.peer, call.engine().view());
    match topic {
        _ if peer.may(Operation::Delete, Resource::Cluster) => Ok(()),
        TopicRef::Id(id) => peer.authorize_topic(Operation::Delete, &view, "", Some(*id)).map(drop),
        TopicRef::Name(name) => {
            peer.authorize(Operation::Describe, Resource::Topic(name))?;
            let allowed = peer.authorize(Operation::Delete, Resource::Topic(name));
            allowed.or_else(|denial| find_topic(&view, name, None).and(Err(denial)))
        }
    }
}

impl Serve for DeleteRecordsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DeleteRecordsResponse, Close> {
        let (engine, view) = (call.engine(), call.engine().view());
        // All are asked before any is awaited, so that they share a sync.
        let mut by_topic = Vec::new();
        for DeleteRecordsTopic { name, partitions } in self.topics {
            let topic = call.peer.authorize_topic(Operation::Delete, &view, &name, None);
            let ask = |DeleteRecordsPartition { partition_index, offset }| {
                let offset = Some(offset).filter(|offset| *offset != HIGH_WATERMARK);
                let delete = |reply| Command::Partition(PartitionCommand::DeleteRecords(offset, reply));
                (partition_index, find_partition(&topic, partition_index).map(|group| engine.ask(group, delete)))
            };
            let deletions = Vec::from_iter(partitions.into_iter().map(ask));
            by_topic.push((name, deletions));
        }
        let mut topics = Vec::new();
        for (name, deletions) in by_topic {
            let mut results = Vec::new();
            for (partition_index, asked) in deletions {
                let (low_watermark, error_code) = match outcome(asked).await {
                    Ok(start) => (start, ErrorCode::NONE),
                    Err(refusal) => (-1, refusal.code),
                };
                results.push(DeleteRecordsPartitionResult { partition_index, low_watermark, error_code });
            }
            topics.push(DeleteRecordsTopicResult { name, partitions: results });
        }
        Ok(DeleteRecordsResponse { topics, ..Default::default() })
    }
}
