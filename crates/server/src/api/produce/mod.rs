//! Produce. It starts in request order and is answered later, so that several can be in flight.

mod check;
mod newcomers;
mod response;
mod tally;

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use check::{Fit, Refused, check};
use node::{Command, InTransaction, PartitionCommand, Produce, Written};
use response::{add_leader_hints, partition_response};
use rules::{Refusal, access::QuotaKey, partition::Appended};
use tally::{Sender, Tally};
use tokio::{
    sync::oneshot::error::TryRecvError,
    time::{Instant, timeout_at},
};
use wire::{ErrorCode, Output, RequestHeader, messages::produce::*};

use super::{Close, Peer, transactions::WriteVersions};
use crate::{
    clock::{millis, now_ms},
    engine::Pending,
    frames::Lease,
};

const ALL_REPLICAS: i16 = -1;
const FIRST_WITH_TOPIC_IDS: i16 = 13;
const VERSIONS: WriteVersions = WriteVersions { abortable: 11, adds_itself: 12, retry: ErrorCode::NOT_ENOUGH_REPLICAS };
/// A request's timeout is about replication in Kafka, so a short one must not fail on a slow sync.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(10);

/// Why a connection closes in place of a reply.
#[derive(Debug, thiserror::Error)]
pub enum NoReply {
    #[error("a write with acks=0 failed with {0}")]
    Failed(ErrorCode),
    #[error("a test asked for its acknowledgement to be lost")]
    Lost,
}

enum Progress {
    Waiting(Pending<Result<Appended, Refusal>>),
    Done(Result<Appended, Refused>),
}

impl Progress {
    /// With no answer the batch may or may not be stored, and the error must not say that it is not.
    fn heard(answer: Option<Result<Appended, Refusal>>) -> Self {
        let unknown = || Err(Refusal::new(ErrorCode::REQUEST_TIMED_OUT, "the write is not known to be durable"));
        Self::Done(answer.unwrap_or_else(unknown).map_err(Refused::from))
    }
}

pub struct PendingProduce {
    version: i16,
    correlation_id: i32,
    wants_reply: bool,
    throttle_time_ms: i32,
    deadline: Instant,
    /// Without its records.
    topics: Vec<TopicProduceData>,
    /// One for each partition, in request order.
    progress: Vec<Progress>,
    /// How many of the first are known to be done.
    done: usize,
}

pub async fn start(peer: &Peer, header: &RequestHeader, body: Bytes, lease: Lease) -> Result<PendingProduce, Close> {
    let (version, bytes) = (header.api_version, body.len());
    let mut request: ProduceRequest = wire::decode_request(version, body)?;
    let mut batches = check(peer, version, &mut request).await;
    let engine = &peer.broker.engine;
    let (of_bytes, of_producers) = {
        let (view, client_id) = (engine.view(), header.client_id.as_deref());
        (peer.byte_allowance(&view, QuotaKey::ProducedBytesPerSecond, client_id), peer.producer_allowance(&view))
    };
    if let Some(allowance) = of_producers {
        newcomers::hold_back(peer, allowance, &mut batches).await;
    }
    let id_bytes: usize = batches.iter().flatten().flat_map(|fit| &fit.identified).map(|found| found.ids.bytes()).sum();
    // More than the request's, if a topic's codec has made them grow.
    let batch_bytes: usize = batches.iter().flatten().map(|fit| fit.batch.header.total_bytes()).sum();
    let admitted = engine.admit(bytes.max(batch_bytes) + id_bytes).await.map(|permit| Arc::new((permit, lease)));
    let adds_itself = version >= VERSIONS.adds_itself;
    let transaction = request.transactional_id.map(|id| InTransaction { id: id.into(), adds_itself });
    let caller = peer.caller(&header.client_id);
    let sender = Arc::new(Sender {
        broker: peer.broker.clone(),
        transactional_id: transaction.as_ref().map(|transaction| transaction.id.clone()),
    });
    let gathering = engine.gathering();
    let progress = batches.into_iter().map(|checked| match (checked, &admitted) {
        (Err(refused), _) => Progress::Done(Err(refused)),
        (Ok(Fit { group, batch, .. }), Err(refusal)) => {
            peer.connection.gaps().refused(group.0, &batch.header, refusal, now_ms());
            Progress::Done(Err(refusal.clone().into()))
        }
        (Ok(fit), Ok(admission)) => {
            let (tally, Fit { group, batch, identified, .. }) =
                (Tally::new(&sender, caller.channel(fit.topic_id), &fit), fit);
            Progress::Waiting(engine.ask_within(gathering.clone(), group, |reply| {
                let admission = admission.clone();
                Command::Partition(PartitionCommand::Produce(Produce {
                    transaction: transaction.clone().filter(|_| batch.header.is_transactional()),
                    batch,
                    identified,
                    wants_all_replicas: request.acks == ALL_REPLICAS,
                    connection: peer.connection.clone(),
                    reply: Box::new(|outcome: Result<Written, Refusal>| {
                        let appended = outcome.as_ref().map(|written| written.appended).map_err(Refusal::clone);
                        let answer = || {
                            drop(admission);
                            reply(appended);
                        };
                        match outcome {
                            Ok(written) => tally.count(written, answer),
                            Err(refusal) => tally.count_refusal(&refusal, answer),
                        }
                    }),
                }))
            }))
        }
    });
    Ok(PendingProduce {
        version,
        correlation_id: header.correlation_id,
        wants_reply: request.acks != 0,
        throttle_time_ms: of_bytes.map_or(0, |allowance| allowance.charge(bytes)),
        deadline: Instant::now() + millis(request.timeout_ms).max(SHORTEST_TIMEOUT),
        topics: request.topic_data,
        progress: progress.collect(),
        done: 0,
    })
}

impl PendingProduce {
    /// Loses nothing if it is cancelled.
    pub async fn settled(&mut self) {
        while let Some(progress) = self.progress.get_mut(self.done) {
            if let Progress::Waiting(pending) = progress {
                *progress = Progress::heard(timeout_at(self.deadline, pending).await.ok().and_then(Result::ok));
            }
            self.done += 1;
        }
    }

    pub fn is_settled(&mut self) -> bool {
        while let Some(progress) = self.progress.get_mut(self.done) {
            if let Progress::Waiting(pending) = progress {
                match pending.try_recv() {
                    Err(TryRecvError::Empty) => return false,
                    answer => *progress = Progress::heard(answer.ok()),
                }
            }
            self.done += 1;
        }
        true
    }

    pub fn answer(self, peer: &Peer, output: &mut Output) -> Result<(), Close> {
        let is_stored = |progress: &Progress| matches!(progress, Progress::Done(Ok(_)));
        if self.wants_reply && self.progress.iter().any(is_stored) && peer.broker.lost_acks.takes() {
            return Err(NoReply::Lost.into());
        }
        let mut outcomes = self.progress.into_iter().map(|progress| match progress {
            Progress::Done(outcome) => outcome,
            Progress::Waiting(_) => unreachable!("only a settled request is answered"),
        });
        if !self.wants_reply {
            return outcomes
                .find_map(Result::err)
                .map_or(Ok(()), |refused| Err(NoReply::Failed(refused.refusal.code).into()));
        }
        let responses = self.topics.into_iter().map(|TopicProduceData { name, topic_id, partition_data }| {
            let partitions = partition_data.iter().zip(&mut outcomes);
            let partition_responses =
                partitions.map(|(data, outcome)| partition_response(data.index, outcome, self.version)).collect();
            TopicProduceResponse { name, topic_id, partition_responses }
        });
        let mut response = ProduceResponse {
            responses: responses.collect(),
            throttle_time_ms: self.throttle_time_ms,
            ..Default::default()
        };
        add_leader_hints(peer, self.version, &mut response);
        wire::encode_response::<ProduceRequest>(self.version, self.correlation_id, &response, output);
        Ok(())
    }
}
