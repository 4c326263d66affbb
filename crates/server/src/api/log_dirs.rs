//! DescribeLogDirs and AlterReplicaLogDirs. A node has one data directory.

use std::{collections::BTreeSet, path::Path};

use node::{Command, TopicView, View};
use store::GroupId;
use wire::{
    ErrorCode,
    messages::{alter_replica_log_dirs::*, describe_log_dirs::*},
};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    nodes::replica_nodes,
    partitions::off_thread,
};

impl Call<'_> {
    /// Its group, if a replica of it belongs on this node.
    fn replica_of(&self, view: &View, topic: &TopicView, index: i32) -> Option<GroupId> {
        let placed = topic.topic.partition(index)?;
        replica_nodes(view, placed).contains(&self.broker().node_id).then_some(GroupId(placed.group))
    }
}

impl Serve for DescribeLogDirsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DescribeLogDirsResponse, Close> {
        if let Err(denial) = call.peer.authorize(Operation::Describe, Resource::Cluster) {
            return Ok(DescribeLogDirsResponse { error_code: denial.code, ..Default::default() });
        }
        let (engine, view) = (call.engine(), call.engine().view());
        let named = self.topics.as_ref().map(|topics| {
            BTreeSet::from_iter(
                topics.iter().flat_map(|asked| asked.partitions.iter().map(|index| (&asked.topic, *index))),
            )
        });
        let mut by_topic = Vec::new();
        for topic in view.topics() {
            let name = &topic.topic.name;
            let wanted = (0..topic.topic.partitions.len() as i32)
                .filter(|index| named.as_ref().is_none_or(|named| named.contains(&(name, *index))))
                .filter_map(|index| Some((index, engine.ask(call.replica_of(&view, topic, index)?, Command::Measure))));
            by_topic.push((name, Vec::from_iter(wanted)));
        }
        let mut topics = Vec::new();
        for (name, sizes) in by_topic {
            let mut partitions = Vec::new();
            for (partition_index, size) in sizes {
                if let Ok(bytes) = size.await {
                    let partition_size = bytes as i64;
                    partitions.push(DescribeLogDirsPartition { partition_index, partition_size, ..Default::default() });
                }
            }
            if !partitions.is_empty() {
                topics.push(DescribeLogDirsTopic { name: name.clone(), partitions });
            }
        }
        let (log_dir, path) = (call.broker().data_dir.clone(), call.broker().data_dir.clone());
        let disk = off_thread(move || rustix::fs::statvfs(path)).await;
        let (total_bytes, usable_bytes) = disk
            .map_or((-1, -1), |disk| ((disk.f_blocks * disk.f_frsize) as i64, (disk.f_bavail * disk.f_frsize) as i64));
        let is_cordoned = view.catalog.is_draining(call.broker().node_id);
        let error_code = ErrorCode::NONE;
        let directory = DescribeLogDirsResult { error_code, log_dir, topics, total_bytes, usable_bytes, is_cordoned };
        Ok(DescribeLogDirsResponse { results: vec![directory], ..Default::default() })
    }
}

/// A reassignment's plan may name the directory in which the replica is, or will be, anyway.
impl Serve for AlterReplicaLogDirsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<AlterReplicaLogDirsResponse, Close> {
        let view = call.engine().view();
        let allowed = call.peer.authorize(Operation::Alter, Resource::Cluster);
        let mut results = Vec::new();
        for AlterReplicaLogDir { path, topics } in self.dirs {
            let is_ours = Path::new(&path) == Path::new(&call.broker().data_dir);
            for AlterReplicaLogDirTopic { name, partitions } in topics {
                let partitions = partitions.into_iter().map(|partition_index| {
                    let error_code = match view
                        .topic_named(&name)
                        .and_then(|topic| call.replica_of(&view, topic, partition_index))
                    {
                        _ if allowed.is_err() => ErrorCode::CLUSTER_AUTHORIZATION_FAILED,
                        _ if !is_ours => ErrorCode::LOG_DIR_NOT_FOUND,
                        Some(_) => ErrorCode::NONE,
                        None => ErrorCode::REPLICA_NOT_AVAILABLE,
                    };
                    AlterReplicaLogDirPartitionResult { partition_index, error_code }
                });
                results.push(AlterReplicaLogDirTopicResult { partitions: partitions.collect(), topic_name: name });
            }
        }
        Ok(AlterReplicaLogDirsResponse { results, throttle_time_ms: 0 })
    }
}
