//! WriteTxnMarkers, with which tools abort a transaction. Only a coordinator writes markers, so the request goes on to it.

use std::collections::BTreeSet;

use node::{Command, Finding, Question};
use rules::transactions::{Abort, AbortRequest, Participant, ProducerIdentity, shard_of_producer};
use store::GroupId;
use wire::{ErrorCode, messages::write_txn_markers::*};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    distinct,
    partitions::{confirmed, find_partition, find_topic},
};

/// The one code after which Kafka's tools look for a leader and try again.
const TRY_AGAIN: ErrorCode = ErrorCode::NOT_LEADER_OR_FOLLOWER;

impl Serve for WriteTxnMarkersRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<WriteTxnMarkersResponse, Close> {
        let allowed = match call.peer.may(Operation::ClusterAction, Resource::Cluster) {
            true => Ok(()),
            false => call.peer.authorize(Operation::Alter, Resource::Cluster).map_err(|denial| denial.code),
        };
        let mut markers = Vec::new();
        let mut silent = BTreeSet::new();
        for marker in self.markers {
            let producer = ProducerIdentity { id: marker.producer_id, epoch: marker.producer_epoch };
            let mut topics = Vec::new();
            for WritableTxnMarkerTopic { name, partition_indexes } in marker.topics {
                let mut partitions = Vec::new();
                for partition_index in distinct(partition_indexes, |index| *index) {
                    let outcome = match marker.transaction_result {
                        _ if allowed.is_err() => allowed,
                        // It would make records visible whose transaction may yet abort.
                        true => Err(ErrorCode::INVALID_REQUEST),
                        false => call.abort(producer, &name, partition_index, &mut silent).await,
                    };
                    let error_code = outcome.err().unwrap_or(ErrorCode::NONE);
                    partitions.push(WritableTxnMarkerPartitionResult { partition_index, error_code });
                }
                topics.push(WritableTxnMarkerTopicResult { name, partitions });
            }
            markers.push(WritableTxnMarkerResult { producer_id: producer.id, topics });
        }
        Ok(WriteTxnMarkersResponse { markers })
    }
}

impl Call<'_> {
    /// `silent` has the shards that this request has waited for in vain.
    async fn abort(
        &self,
        producer: ProducerIdentity,
        name: &str,
        index: i32,
        silent: &mut BTreeSet<u64>,
    ) -> Result<(), ErrorCode> {
        let (engine, view) = (self.engine(), self.engine().view());
        let topic = find_topic(&view, name, None);
        let group =
            confirmed(engine, [find_partition(&topic, index)]).await.remove(0).map_err(|refusal| refusal.code)?;
        let participant = Participant::Partition { topic: topic.map_err(|refusal| refusal.code)?.topic.id, index };
        let shards = view.catalog.coordinator_shards();
        if let Some(shard) = shard_of_producer(producer.id).and_then(|shard| shards.get(usize::from(shard))) {
            if silent.contains(&shard.group) {
                return Err(TRY_AGAIN);
            }
            let question = Question::Abort(AbortRequest { producer, participant });
            let Ok(Finding::Abort(found)) =
                engine.ask(GroupId(shard.group), |reply| Command::Ask(question, reply)).await
            else {
                silent.insert(shard.group);
                return Err(TRY_AGAIN);
            };
            if let Abort::Aborted(id) = found.map_err(|refusal| refusal.code)? {
                tracing::info!(
                    "a client at {} asked to abort the transaction of {id:?}, which has aborted",
                    self.peer.host
                );
                return Ok(());
            }
        }
        let epoch = engine
            .inspect(group, move |state| state.committed.producers().get(&producer.id).map(|known| known.epoch()));
        let is_stale = epoch.await.map_err(|_| TRY_AGAIN)?.is_some_and(|epoch| producer.epoch < epoch);
        if is_stale { Err(ErrorCode::INVALID_PRODUCER_EPOCH) } else { Ok(()) }
    }
}
