//! OffsetForLeaderEpoch.

use wire::messages::offset_for_leader_epoch::*;

use super::{
    Call, Close, Serve,
    partitions::{find_partition, find_topic, outcome},
};

impl Serve for OffsetForLeaderEpochRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<OffsetForLeaderEpochResponse, Close> {
        let (engine, view) = (call.engine(), call.engine().view());
        let mut topics = Vec::new();
        for OffsetForLeaderTopic { topic: name, partitions: asked } in self.topics {
            let topic = find_topic(&view, &name, None);
            let mut partitions = Vec::new();
            for OffsetForLeaderPartition { partition, current_leader_epoch, leader_epoch } in asked {
                let end = find_partition(&topic, partition).map(|group| {
                    engine.inspect(group, move |state| {
                        state.check_leader_epoch(current_leader_epoch)?;
                        Ok(state.committed.epochs().end_of(leader_epoch, state.committed.high_watermark()))
                    })
                });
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
