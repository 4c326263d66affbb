//! What operators' tools ask about producers and transactions, and their abort.

use wire::messages::describe_producers::{DescribeProducersRequest, ProducerState, TopicRequest};
use wire::messages::describe_transactions::{DescribeTransactionsRequest, TransactionState};
use wire::messages::list_transactions::ListTransactionsRequest;
use wire::messages::update_features::{FeatureUpdateKey, UpdateFeaturesRequest};
use wire::messages::write_txn_markers::{WritableTxnMarker, WritableTxnMarkerTopic, WriteTxnMarkersRequest};

use super::{Answer, Client, Outcome, Partition, Producer, answer};

impl Client {
    /// In order of id.
    pub fn producers(&self, partition: &Partition) -> Answer<Vec<ProducerState>> {
        let topics = vec![TopicRequest { name: partition.topic.clone(), partition_indexes: vec![partition.index] }];
        let mut found = self.call(&DescribeProducersRequest { topics }).topics.remove(0).partitions.remove(0);
        found.active_producers.sort_by_key(|producer| producer.producer_id);
        answer(found.error_code, found.active_producers)
    }

    pub fn describe_transaction(&self, name: &str) -> Answer<TransactionState> {
        let request = DescribeTransactionsRequest { transactional_ids: vec![name.into()] };
        let found = self.call(&request).transaction_states.remove(0);
        answer(found.error_code, found)
    }

    /// The state under which it is listed, if it is.
    pub fn listed_transaction(&self, name: &str, request: &ListTransactionsRequest) -> Answer<Option<String>> {
        self.patiently(|| {
            let listed = self.call(request);
            let found = listed.transaction_states.into_iter().find(|each| each.transactional_id == name);
            answer(listed.error_code, found.map(|found| found.transaction_state))
        })
    }

    pub fn write_marker(&self, producer: Producer, partition: &Partition, outcome: Outcome) -> Answer {
        let topic = WritableTxnMarkerTopic { name: partition.topic.clone(), partition_indexes: vec![partition.index] };
        let marker = WritableTxnMarker {
            producer_id: producer.id,
            producer_epoch: producer.epoch,
            transaction_result: outcome == Outcome::Commit,
            topics: vec![topic],
            ..Default::default()
        };
        let response = self.call(&WriteTxnMarkersRequest { markers: vec![marker] });
        answer(response.markers[0].topics[0].partitions[0].error_code, ())
    }

    pub fn update_feature(&self, name: &str, level: i16) -> Answer {
        let update = FeatureUpdateKey { feature: name.into(), max_version_level: level, ..Default::default() };
        answer(self.call(&UpdateFeaturesRequest { feature_updates: vec![update], ..Default::default() }).error_code, ())
    }

    pub fn move_to_directory(&self, partition: &Partition, path: &str) -> Answer {
        use wire::messages::alter_replica_log_dirs::*;
        let topics = vec![AlterReplicaLogDirTopic { name: partition.topic.clone(), partitions: vec![partition.index] }];
        let request = AlterReplicaLogDirsRequest { dirs: vec![AlterReplicaLogDir { path: path.into(), topics }] };
        answer(self.call(&request).results[0].partitions[0].error_code, ())
    }
}
