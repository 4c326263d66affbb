//! InitProducerId, AddPartitionsToTxn, AddOffsetsToTxn and EndTxn, and the error codes of their versions.

use std::time::{Duration, Instant};

use node::{Command, Reply, ShardCommand, TransactionRequest};
use rules::{
    Refusal,
    controller::{Outcome, Request},
    transactions::{EndRequest, Ending, Participant, ProducerIdentity},
};
use wire::{
    ErrorCode,
    messages::{add_offsets_to_txn::*, add_partitions_to_txn::*, end_txn::*, init_producer_id::*},
};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    controller::Asked,
    throttling::{Allowance, ProducerName},
};

const INIT_FIRST_WITH_FENCED: i16 = 4;
const FIRST_WITH_FENCED: i16 = 2;
const FIRST_TO_RAISE_EPOCH: i16 = 5;
/// For a client that is past its rate of producer ids. Its other producers may share the connection.
const LONGEST_MUTE: Duration = Duration::from_secs(1);

/// What the versions of a request that writes within a transaction understand.
pub struct WriteVersions {
    pub abortable: i16,
    pub adds_itself: i16,
    /// The code that makes every version try again.
    pub retry: ErrorCode,
}

impl WriteVersions {
    pub fn code_for(&self, code: ErrorCode, version: i16) -> ErrorCode {
        match code {
            ErrorCode::PRODUCER_FENCED => ErrorCode::INVALID_PRODUCER_EPOCH,
            ErrorCode::TRANSACTION_ABORTABLE if version < self.abortable => ErrorCode::INVALID_TXN_STATE,
            ErrorCode::CONCURRENT_TRANSACTIONS if version < self.adds_itself => self.retry,
            ErrorCode::COORDINATOR_NOT_AVAILABLE => self.retry,
            code => code,
        }
    }
}

impl Call<'_> {
    pub(super) fn authorize_transaction(&self, id: &str) -> Result<(), ErrorCode> {
        self.peer.authorize(Operation::Write, Resource::TransactionalId(id)).map_err(|refusal| refusal.code)
    }

    fn authorize_idempotence(&self) -> Result<(), ErrorCode> {
        if self.peer.rights().is_none_or(|rights| rights.authorizer().may_write_somewhere()) {
            return Ok(());
        }
        self.peer.authorize(Operation::IdempotentWrite, Resource::Cluster).map_err(|refusal| refusal.code)
    }

    async fn admit_producer(&self, allowance: Allowance<'_>, transactional_id: Option<&str>) -> Result<(), Duration> {
        let Some(id) = transactional_id else { return allowance.admit_unnamed() };
        let is_live = async {
            let (shard, id) = (self.shard_of(id), id.to_owned());
            self.look_at_transactions(shard, move |transactions, _| transactions.state().get(&id).is_some()).await.ok()
        };
        allowance.admit(ProducerName::TransactionalId(id), is_live).await
    }

    /// Asks the coordinator of `id`, and gives a refusal the code that this request's version knows.
    async fn coordinate<T: Send + 'static>(
        &self,
        id: &str,
        first_with_fenced: i16,
        request: impl FnOnce(Reply<Result<T, Refusal>>) -> TransactionRequest,
    ) -> Result<T, ErrorCode> {
        let (engine, connection) = (self.engine(), self.peer.connection.clone());
        let shard = engine.view().coordinator_of(id);
        let command =
            |reply| Command::Shard(ShardCommand::Transaction { id: id.into(), connection, request: request(reply) });
        engine.ask(shard, command).await.map_err(|_| ErrorCode::NOT_COORDINATOR)?.map_err(|refusal| {
            match refusal.code {
                ErrorCode::PRODUCER_FENCED if self.version() < first_with_fenced => ErrorCode::INVALID_PRODUCER_EPOCH,
                code => code,
            }
        })
    }

    async fn add(&self, id: &str, producer: ProducerIdentity, participants: Vec<Participant>) -> ErrorCode {
        if self.engine().room().await.is_err() {
            return ErrorCode::COORDINATOR_NOT_AVAILABLE;
        }
        let added =
            self.coordinate(id, FIRST_WITH_FENCED, |reply| TransactionRequest::Add { producer, participants, reply });
        let code = added.await.err().unwrap_or(ErrorCode::NONE);
        self.caller().witness().answered(id, producer, code);
        code
    }
}

impl Serve for InitProducerIdRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<InitProducerIdResponse, Close> {
        let sent =
            Some(ProducerIdentity { id: self.producer_id, epoch: self.producer_epoch }).filter(|sent| sent.id != -1);
        let allowed = match &self.transactional_id {
            Some(id) => call.authorize_transaction(id),
            None => call.authorize_idempotence(),
        };
        let refused = |error_code, throttle_time_ms| {
            Ok(InitProducerIdResponse { error_code, producer_id: -1, producer_epoch: -1, throttle_time_ms })
        };
        if let Err(code) = allowed {
            return refused(code, 0);
        }
        let allowance = call.peer.producer_allowance(&call.engine().view());
        if let Some(allowance) = allowance
            && let Err(wait) = call.admit_producer(allowance, self.transactional_id.as_deref()).await
        {
            // The one code on which every client asks again.
            return refused(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS, call.peer.hold_off(wait.min(LONGEST_MUTE)));
        }
        let outcome = match &self.transactional_id {
            _ if sent.is_some() != (self.producer_epoch != -1) => Err(ErrorCode::INVALID_REQUEST),
            None => match Asked::new(call.engine(), Ok(Request::NewProducerId)).outcome().await {
                Ok(Outcome::ProducerId(id)) => Ok(ProducerIdentity { id, epoch: 0 }),
                // As Kafka says while it waits for a block of ids.
                _ => Err(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS),
            },
            Some(_) if call.engine().room().await.is_err() => Err(ErrorCode::COORDINATOR_NOT_AVAILABLE),
            Some(id) => {
                let initialize =
                    |reply| TransactionRequest::Initialize { sent, timeout_ms: self.transaction_timeout_ms, reply };
                call.coordinate(id, INIT_FIRST_WITH_FENCED, initialize).await
            }
        };
        call.caller().witness().initialized(self.transactional_id.as_deref(), sent, outcome);
        if let (Some(allowance), Ok(producer)) = (allowance, outcome) {
            allowance.remember(producer.id);
        }
        let (error_code, producer_id, producer_epoch) = spread(outcome);
        Ok(InitProducerIdResponse { error_code, producer_id, producer_epoch, throttle_time_ms: 0 })
    }
}

fn spread(outcome: Result<ProducerIdentity, ErrorCode>) -> (ErrorCode, i64, i16) {
    outcome.map_or_else(|code| (code, -1, -1), |producer| (ErrorCode::NONE, producer.id, producer.epoch))
}

impl Serve for AddPartitionsToTxnRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<AddPartitionsToTxnResponse, Close> {
        let (view, topics) = (call.engine().view(), &self.v3_and_below_topics);
        let allowed = call.authorize_transaction(&self.v3_and_below_transactional_id);
        let found = Vec::from_iter(topics.iter().flat_map(|AddPartitionsToTxnTopic { name, partitions }| {
            let topic = allowed.and_then(|()| {
                call.peer.authorize_topic(Operation::Write, &view, name, None).map_err(|refusal| refusal.code)
            });
            partitions.iter().map(move |&index| {
                let placed = topic?.group(index).ok_or(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION);
                placed.and(Ok(Participant::Partition { topic: topic?.topic.id, index }))
            })
        }));
        let producer = ProducerIdentity { id: self.v3_and_below_producer_id, epoch: self.v3_and_below_producer_epoch };
        let code = match allowed.and_then(|()| found.iter().copied().collect()) {
            Ok(participants) => call.add(&self.v3_and_below_transactional_id, producer, participants).await,
            Err(_) => ErrorCode::OPERATION_NOT_ATTEMPTED,
        };
        let mut found = found.into_iter();
        let results = topics.iter().map(|AddPartitionsToTxnTopic { name, partitions }| {
            let results = partitions.iter().zip(&mut found).map(|(&partition_index, found)| {
                AddPartitionsToTxnPartitionResult { partition_index, partition_error_code: found.err().unwrap_or(code) }
            });
            AddPartitionsToTxnTopicResult { name: name.clone(), results_by_partition: results.collect() }
        });
        Ok(AddPartitionsToTxnResponse { results_by_topic_v3_and_below: results.collect(), throttle_time_ms: 0 })
    }
}

impl Serve for AddOffsetsToTxnRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<AddOffsetsToTxnResponse, Close> {
        let producer = ProducerIdentity { id: self.producer_id, epoch: self.producer_epoch };
        let offsets = Participant::Offsets { shard: call.engine().view().catalog.shard_of(&self.group_id) };
        let allowed = call.authorize_transaction(&self.transactional_id);
        let error_code = match allowed.and_then(|()| call.authorize_group(Operation::Read, &self.group_id)) {
            Ok(()) => call.add(&self.transactional_id, producer, vec![offsets]).await,
            Err(code) => code,
        };
        Ok(AddOffsetsToTxnResponse { error_code, throttle_time_ms: 0 })
    }
}

impl Serve for EndTxnRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<EndTxnResponse, Close> {
        if let Err(error_code) = call.authorize_transaction(&self.transactional_id) {
            return Ok(EndTxnResponse { error_code, ..Default::default() });
        }
        let end = EndRequest {
            producer: ProducerIdentity { id: self.producer_id, epoch: self.producer_epoch },
            commit: self.committed,
            raises_epoch: call.version() >= FIRST_TO_RAISE_EPOCH,
            connection: call.peer.connection.id(),
        };
        let asked_at = Instant::now();
        let ended =
            call.coordinate(&self.transactional_id, FIRST_WITH_FENCED, |reply| TransactionRequest::End(end, reply));
        let outcome = match ended.await {
            Ok(Ending::Decided(next)) => Ok(next),
            Ok(Ending::FromOlderConnection) => return Err(Close::LateEndTxn),
            Err(code) => Err(code),
        };
        call.caller().witness().ended(&self.transactional_id, end, asked_at, outcome);
        let (error_code, producer_id, producer_epoch) = spread(outcome);
        Ok(EndTxnResponse { error_code, producer_id, producer_epoch, throttle_time_ms: 0 })
    }
}
