//! DescribeLogDirs, which Kafka's reassignment tool asks first. Only a leader answers questions, so a node lists the
//! partitions that it leads.

use std::collections::BTreeSet;

use node::PartitionState;
use wire::messages::describe_log_dirs::*;

use super::{Call, Close, Serve};

impl Serve for DescribeLogDirsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DescribeLogDirsResponse, Close> {
        let (engine, view) = (call.engine(), call.engine().view());
        let named = self.topics.as_ref().map(|topics| {
            BTreeSet::from_iter(
                topics.iter().flat_map(|asked| asked.partitions.iter().map(|index| (&asked.topic, *index))),
            )
        });
        let mut topics = Vec::new();
        for topic in view.topics() {
            let name = &topic.topic.name;
            let wanted = (0..).zip(topic.groups()).filter(|(index, group)| {
                named.as_ref().is_none_or(|named| named.contains(&(name, *index)))
                    && call.peer.leader_of(*group) == Some(call.broker().node_id)
            });
            let mut partitions = Vec::new();
            for (partition_index, size) in
                Vec::from_iter(wanted.map(|(index, group)| (index, engine.inspect(group, batch_bytes))))
            {
                if let Ok(partition_size) = size.await {
                    partitions.push(DescribeLogDirsPartition { partition_index, partition_size, ..Default::default() });
                }
            }
            if !partitions.is_empty() {
                topics.push(DescribeLogDirsTopic { name: name.clone(), partitions });
            }
        }
        let directory = DescribeLogDirsResult { log_dir: call.broker().data_dir.clone(), topics, ..Default::default() };
        Ok(DescribeLogDirsResponse { results: vec![directory], ..Default::default() })
    }
}

fn batch_bytes(partition: PartitionState<'_>) -> i64 {
    partition.log.segments().map(|segment| segment.batch_bytes as i64).sum()
}
