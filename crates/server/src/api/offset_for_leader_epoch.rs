//! OffsetForLeaderEpoch.

use rules::Refusal;
use wire::messages::offset_for_leader_epoch::*;

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    partitions::{confirmed, find_partition, find_topic, outcome},
};

impl Serve for OffsetForLeaderEpochRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<OffsetForLeaderEpochResponse, Close> {
        let (engine, view) = (call.engine(), call.engine().view());
        let is_like_broker = call.peer.may(Operation::ClusterAction, Resource::Cluster);
        let groups = Vec::from_iter(self.topics.iter().flat_map(|OffsetForLeaderTopic { topic, partitions }| {
            let topic = match is_like_broker {
                true => find_topic(&view, topic, None),
                false => call.peer.authorize_topic(Operation::Describe, &view, topic, None),
            };
            partitions.iter().map(move |asked| find_partition(&topic, asked.partition))
        }));
        let groups = confirmed(engine, groups).await;
        let mut ends = Vec::with_capacity(groups.len());
        for (asked, group) in self.topics.iter().flat_map(|topic| &topic.partitions).zip(groups) {
            let &OffsetForLeaderPartition { current_leader_epoch, leader_epoch, .. } = asked;
            ends.push(group.map(|group| {
                engine.inspect(group, move |state| {
                    state.check_leader_epoch(current_leader_epoch)?;
                    Ok::<_, Refusal>(state.committed.epochs().end_of(leader_epoch, state.committed.high_watermark()))
                })
            }));
        }
        let (mut ends, mut topics) = (ends.into_iter(), Vec::new());
        for OffsetForLeaderTopic { topic: name, partitions: asked } in self.topics {
            let mut partitions = Vec::new();
            for (OffsetForLeaderPartition { partition, .. }, end) in asked.into_iter().zip(&mut ends) {
                let unknown = EpochEndOffset { partition, ..Default::default() };
                partitions.push(match outcome(end).await {
                    Ok(Some((leader_epoch, end_offset))) => EpochEndOffset { leader_epoch, end_offset, ..unknown },
                    Ok(None) => unknown,
                    Err(refusal) => EpochEndOffset { error_code: refusal.code, ..unknown },
                });
            }
            topics.push(OffsetForLeaderTopicResult { topic: name, partitions });
        }
        Ok(OffsetForLeaderEpochResponse { topics, ..Default::default() })
    }
}
