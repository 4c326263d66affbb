//! Finding the partitions that a request names, and what to say when one is not there.

use std::sync::Arc;

use node::{Command, Isolation, PartitionCommand, TopicView, View};
use rules::{Refusal, controller::TopicRef};
use store::{GroupId, ReadFailure};
use uuid::Uuid;
use wire::ErrorCode;

use crate::engine::{Engine, Pending};

pub type Found<'a> = Result<&'a Arc<TopicView>, Refusal>;

/// Finds a topic by name, or by id in the versions that have no names.
pub fn find_topic<'a>(view: &'a View, name: &str, id: Option<Uuid>) -> Found<'a> {
    match id {
        Some(id) => view.topic(id).ok_or_else(|| TopicRef::Id(id).unknown()),
        None => view.topic_named(name).ok_or_else(unknown),
    }
}

pub fn find_partition(topic: &Found<'_>, index: i32) -> Result<GroupId, Refusal> {
    topic.clone()?.group(index).ok_or_else(unknown)
}

pub fn unknown() -> Refusal {
    Refusal::new(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, "there is no such topic or partition")
}

pub fn not_leader() -> Refusal {
    Refusal::new(ErrorCode::NOT_LEADER_OR_FOLLOWER, "this node does not lead the partition")
}

/// What a partition answered. One that drops the question is led elsewhere, or was deleted meanwhile.
pub async fn outcome<T>(asked: Result<Pending<Result<T, Refusal>>, Refusal>) -> Result<T, Refusal> {
    asked?.await.map_err(|_| not_leader())?
}

/// Keeps those that this node still leads, by the word of a majority. A deposed leader's offsets may be behind,
/// and a client that believed them would repeat or skip work.
pub async fn confirmed(
    engine: &Engine,
    groups: impl IntoIterator<Item = Result<GroupId, Refusal>>,
) -> Vec<Result<GroupId, Refusal>> {
    let ask = |group| (group, engine.ask(group, |reply| Command::Partition(PartitionCommand::Confirm(reply))));
    let mut confirmed = Vec::new();
    for asked in Vec::from_iter(groups.into_iter().map(|group| group.map(ask))) {
        confirmed.push(match asked {
            Ok((group, pending)) => pending.await.map(|()| group).map_err(|_| not_leader()),
            Err(refusal) => Err(refusal),
        });
    }
    confirmed
}

/// Versions that are older than KAFKA_STORAGE_ERROR would take it as final.
pub fn retriable_if_unknown(code: ErrorCode, knows_storage_error: bool) -> ErrorCode {
    match code {
        ErrorCode::KAFKA_STORAGE_ERROR if !knows_storage_error => ErrorCode::NOT_LEADER_OR_FOLLOWER,
        code => code,
    }
}

pub fn isolation(level: i8) -> Isolation {
    if level == 0 { Isolation::ReadUncommitted } else { Isolation::ReadCommitted }
}

/// `Ok` if the records had only moved, so that a new plan will find them.
pub async fn report_failure(engine: &Engine, group: GroupId, failure: ReadFailure) -> Result<(), Refusal> {
    outcome(Ok(engine.ask(group, |reply| Command::Partition(PartitionCommand::ReadFailed(Box::new(failure), reply)))))
        .await
}

/// Runs work that waits for the disk, or may take long, away from the workers.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(done) => done,
        // The runtime is shutting down, and is about to drop this task too.
        Err(_) => std::future::pending().await,
    }
}
