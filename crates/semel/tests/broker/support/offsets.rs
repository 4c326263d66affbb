//! A group's offsets, committed plainly or staged in a transaction.

use wire::messages::add_offsets_to_txn::AddOffsetsToTxnRequest;
use wire::messages::offset_commit::{OffsetCommitRequest, OffsetCommitRequestPartition, OffsetCommitRequestTopic};
use wire::messages::offset_delete::{OffsetDeleteRequest, OffsetDeleteRequestPartition, OffsetDeleteRequestTopic};
use wire::messages::offset_fetch::{
    OffsetFetchRequest, OffsetFetchRequestGroup, OffsetFetchRequestTopic, OffsetFetchRequestTopics,
};
use wire::messages::txn_offset_commit::{
    TxnOffsetCommitRequest, TxnOffsetCommitRequestPartition, TxnOffsetCommitRequestTopic,
};

use super::{Answer, Client, Member, Partition, Protocol, Transactor, answer};

pub fn staging_request(
    transactor: &Transactor,
    by: &Member,
    partition: &Partition,
    offset: i64,
) -> TxnOffsetCommitRequest {
    let Partition { topic: name, topic_id, index: partition_index } = partition.clone();
    let partitions =
        vec![TxnOffsetCommitRequestPartition { partition_index, committed_offset: offset, ..Default::default() }];
    TxnOffsetCommitRequest {
        transactional_id: transactor.name.clone(),
        group_id: by.group.clone(),
        producer_id: transactor.producer.id,
        producer_epoch: transactor.producer.epoch,
        generation_id_or_member_epoch: by.generation,
        member_id: by.id.clone(),
        group_instance_id: by.instance_id.clone(),
        topics: vec![TxnOffsetCommitRequestTopic { name, topic_id, partitions }],
    }
}

/// Fills in both the form for one group and the form for many.
pub fn offset_fetch_request(group: &str, partition: &Partition, require_stable: bool) -> OffsetFetchRequest {
    let Partition { topic: name, topic_id, index } = partition.clone();
    let topics = Some(vec![OffsetFetchRequestTopics { name: name.clone(), topic_id, partition_indexes: vec![index] }]);
    OffsetFetchRequest {
        group_id: group.into(),
        topics: Some(vec![OffsetFetchRequestTopic { name, partition_indexes: vec![index] }]),
        groups: vec![OffsetFetchRequestGroup { group_id: group.into(), topics, ..Default::default() }],
        require_stable,
    }
}

impl Client {
    pub fn commit_offset(&self, by: &Member, partition: &Partition, offset: i64) -> Answer {
        self.commit_offset_with(
            by,
            partition,
            OffsetCommitRequestPartition { committed_offset: offset, ..Default::default() },
        )
    }

    pub fn commit_offset_with(
        &self,
        by: &Member,
        partition: &Partition,
        commit: OffsetCommitRequestPartition,
    ) -> Answer {
        let Partition { topic: name, topic_id, index: partition_index } = partition.clone();
        let partitions = vec![OffsetCommitRequestPartition { partition_index, ..commit }];
        let request = OffsetCommitRequest {
            group_id: by.group.clone(),
            generation_id_or_member_epoch: by.generation,
            member_id: by.id.clone(),
            group_instance_id: by.instance_id.clone(),
            topics: vec![OffsetCommitRequestTopic { name, topic_id, partitions }],
            ..Default::default()
        };
        answer(self.call(&request).topics[0].partitions[0].error_code, ())
    }

    pub fn add_group(&self, transactor: &Transactor, group: &str) -> Answer {
        let request = AddOffsetsToTxnRequest {
            transactional_id: transactor.name.clone(),
            producer_id: transactor.producer.id,
            producer_epoch: transactor.producer.epoch,
            group_id: group.into(),
        };
        self.patiently(|| answer(self.call(&request).error_code, ()))
    }

    /// Stages an offset as a correct client would.
    pub fn stage(&self, transactor: &Transactor, by: &Member, partition: &Partition, offset: i64) -> Answer {
        if transactor.protocol == Protocol::First {
            self.add_group(transactor, &by.group)?;
        }
        self.stage_without_adding(transactor, by, partition, offset)
    }

    pub fn stage_without_adding(
        &self,
        transactor: &Transactor,
        by: &Member,
        partition: &Partition,
        offset: i64,
    ) -> Answer {
        let request = staging_request(transactor, by, partition, offset);
        self.patiently(|| answer(self.under(transactor.protocol).call(&request).topics[0].partitions[0].error_code, ()))
    }

    pub fn committed_offset(&self, of: &Member, partition: &Partition) -> Answer<i64> {
        self.fetch_offset(&offset_fetch_request(&of.group, partition, false))
    }

    /// With require-stable.
    pub fn settled_offset(&self, of: &Member, partition: &Partition) -> Answer<i64> {
        self.fetch_offset(&offset_fetch_request(&of.group, partition, true))
    }

    fn fetch_offset(&self, request: &OffsetFetchRequest) -> Answer<i64> {
        let response = self.call(request);
        let (code, offset) = if let Some(group) = response.groups.first() {
            let found = &answer(group.error_code, group)?.topics[0].partitions[0];
            (found.error_code, found.committed_offset)
        } else {
            let found = &answer(response.error_code, &response)?.topics[0].partitions[0];
            (found.error_code, found.committed_offset)
        };
        answer(code, offset).inspect_err(|_| assert_eq!(offset, -1, "an offset came with {code}"))
    }

    pub fn delete_offset(&self, of: &Member, partition: &Partition) -> Answer {
        let partitions = vec![OffsetDeleteRequestPartition { partition_index: partition.index }];
        let topics = vec![OffsetDeleteRequestTopic { name: partition.topic.clone(), partitions }];
        let response = self.call(&OffsetDeleteRequest { group_id: of.group.clone(), topics });
        answer(response.error_code, ())?;
        answer(response.topics[0].partitions[0].error_code, ())
    }
}
