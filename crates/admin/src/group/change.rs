//! Moves a group's offsets, or deletes it.

use std::collections::BTreeMap;

use wire::{
    ErrorCode,
    messages::{delete_groups::DeleteGroupsRequest, offset_commit::*},
};

use super::{
    Move, Moves,
    members::{committed, membership},
};
use crate::{
    Client, Error, TopicPartition,
    error::Subject,
    layout::by_topic,
    offsets::{self, Target},
    words::{count, some_of},
};

pub struct Seek {
    pub to: Target,
    /// If empty, the partitions that the group has offsets for.
    pub topics: Vec<String>,
    /// If empty, all.
    pub partitions: Vec<i32>,
    pub is_dry_run: bool,
}

pub fn seek(client: &mut Client, id: &str, seek: &Seek) -> Result<Moves, Error> {
    let before = match membership(client, id) {
        Ok(group) if !group.members.is_empty() && !seek.is_dry_run => {
            let clients = some_of(group.members.iter().map(|member| &member.client_id));
            let members = count(group.members.len(), "member");
            return Err(Error::Impossible(format!(
                "the group {id:?} has {members} ({clients}). Stop its consumers first"
            )));
        }
        Ok(_) => settled_offsets(client, id)?,
        Err(Error::Missing { .. }) if !seek.topics.is_empty() => BTreeMap::new(),
        Err(error) => return Err(error),
    };
    let partitions = chosen(client, id, seek, &before)?;
    let after = offsets::resolve(client, &partitions, seek.to)?;
    if !seek.is_dry_run {
        commit(client, id, &after)?;
    }
    let partitions = after.into_iter().map(|(at, to)| Move { from: before.get(&at).copied(), at, to }).collect();
    Ok(Moves { group: id.into(), applied: !seek.is_dry_run, partitions })
}

fn settled_offsets(client: &mut Client, id: &str) -> Result<BTreeMap<TopicPartition, i64>, Error> {
    committed(client, id, true).map_err(|error| match error.is(ErrorCode::UNSTABLE_OFFSET_COMMIT) {
        true => Error::Impossible(format!(
            "an open transaction holds offsets of the group {id:?}. Wait for it, or see `semel txn list --open`"
        )),
        false => error,
    })
}

fn chosen(
    client: &mut Client,
    id: &str,
    seek: &Seek,
    before: &BTreeMap<TopicPartition, i64>,
) -> Result<Vec<TopicPartition>, Error> {
    let mut partitions = Vec::from_iter(before.keys().filter(|_| seek.topics.is_empty()).cloned());
    for topic in &seek.topics {
        partitions.extend(client.layout(topic)?.chosen(&seek.partitions)?);
    }
    if partitions.is_empty() {
        return Err(Error::Impossible(format!("the group {id:?} has no offsets. Name a topic with --topic")));
    }
    Ok(partitions)
}

fn commit(client: &mut Client, id: &str, offsets: &BTreeMap<TopicPartition, i64>) -> Result<(), Error> {
    let topics = by_topic(
        &Vec::from_iter(offsets.keys().cloned()),
        |at| OffsetCommitRequestPartition {
            partition_index: at.partition,
            committed_offset: offsets[at],
            ..Default::default()
        },
        |name, partitions| OffsetCommitRequestTopic { name, partitions, ..Default::default() },
    );
    let (subject, request) =
        (Subject::Group(id), OffsetCommitRequest { group_id: id.into(), topics, ..Default::default() });
    client.persist(|client| {
        let topics = client.call_coordinator(subject, &request)?.topics;
        topics.iter().flat_map(|topic| &topic.partitions).try_for_each(|stored| subject.check(stored.error_code, &None))
    })
}

pub fn delete(client: &mut Client, id: &str) -> Result<String, Error> {
    let (subject, request) = (Subject::Group(id), DeleteGroupsRequest { groups_names: vec![id.into()] });
    client.persist(|client| {
        let results = client.call_coordinator(subject, &request)?.results;
        results.iter().try_for_each(|deleted| subject.check(deleted.error_code, &deleted.error_message))
    })?;
    Ok(format!("Deleted the group {id}, with its offsets."))
}
