//! The instances of one transactional id. Each writes records and an offset, then commits or aborts.
//!
//! Some die with a transaction open, some sleep past its timeout, and some go on after they were replaced.

use fastrand::Rng;
use node::{InTransaction, TransactionRequest};
use rules::{
    groups::Partition,
    transactions::{AbortRequest, EndRequest, Participant, ProducerIdentity, TransactionalId},
};
use store::GroupId;
use tokio::sync::oneshot;
use wire::ErrorCode;

use super::{
    Shift, aborting, admin,
    ending::end_and_look,
    link::{Answer, Link, is_retriable},
    pipeline::{MAX_IN_FLIGHT, Pipeline},
};
use crate::{
    Milestone,
    history::TransactionId,
    invariant::{Checked, violation},
    machine::Front,
    scenario::TRANSACTION_TIMEOUT_MS,
};

pub fn transactional_id(number: usize) -> TransactionalId {
    format!("writer-{number}").into()
}

pub fn group_of(id: &str) -> String {
    format!("group-of-{id}")
}

pub async fn run(shift: Shift, mut random: Rng, number: usize) -> Checked {
    let world = &shift.world;
    while shift.goes_on() {
        let second_version = (number % 2 == 1) != (random.u8(..8) == 0);
        let (alive, died) = oneshot::channel::<()>();
        shift.spawn(async move |shift, random| {
            let _alive = alive;
            Instance::start(shift, random, number, second_version).await?.work().await
        });
        if world.runtime.timeout(random.i64(200..5000), died).await.is_none() && shift.goes_on() {
            world.reach(Milestone::Zombie);
        }
    }
    Ok(())
}

/// Why a transaction did not get to its end.
enum Setback {
    Refused,
    Died,
    Violated(crate::Violation),
}

impl From<ErrorCode> for Setback {
    fn from(_: ErrorCode) -> Self {
        Self::Refused
    }
}

impl From<crate::Violation> for Setback {
    fn from(violation: crate::Violation) -> Self {
        Self::Violated(violation)
    }
}

pub struct Instance {
    shift: Shift,
    random: Rng,
    id: TransactionalId,
    second_version: bool,
    shard: GroupId,
    coordinator: Link,
    group_coordinator: Link,
    pipeline: Pipeline,
}

async fn initialize(
    link: &mut Link,
    shard: GroupId,
    id: &TransactionalId,
    sent: Option<ProducerIdentity>,
) -> Answer<ProducerIdentity> {
    let id = id.clone();
    let request = move |reply| TransactionRequest::Initialize { sent, timeout_ms: TRANSACTION_TIMEOUT_MS, reply };
    link.insist(shard, async move |front| front.coordinate(&id, request).await).await
}

impl Instance {
    pub async fn start(shift: Shift, random: Rng, number: usize, second_version: bool) -> Checked<Self> {
        let (world, id) = (&shift.world, transactional_id(number));
        let (mut coordinator, group_coordinator) = (Link::new(world), Link::new(world));
        let before = world.history.borrow().producers.clone();
        let shard = world.view().coordinator_of(&id);
        let producer = initialize(&mut coordinator, shard, &id, None).await;
        let producer = producer.map_err(|code| violation!(Progress, "a new instance of {id} got {code}"))?;
        world.trace(format_args!("{id} starts as {producer:?}"));
        world.history.borrow_mut().producers.instance_started(&id, producer, &before)?;
        let pipeline = Pipeline::new(world, producer);
        Ok(Self { shift, random, id, second_version, shard, coordinator, group_coordinator, pipeline })
    }

    async fn work(mut self) -> Checked {
        while self.shift.goes_on() {
            match self.transact().await {
                Ok(()) => self.shift.rest(&mut self.random).await,
                Err(Setback::Violated(violation)) => return Err(violation),
                Err(Setback::Died) => break,
                Err(Setback::Refused) => {
                    match initialize(&mut self.coordinator, self.shard, &self.id, Some(self.pipeline.producer())).await
                    {
                        Ok(producer) => self.go_on_as(producer)?,
                        Err(_) => break,
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether a transaction with a record and an offset commits.
    pub async fn probe(mut self) -> Checked<bool> {
        self.pipeline.may_give_up = false;
        let (transaction, partition) = (self.begin(), admin::lasting_partition(&self.shift.world));
        let steps = async {
            self.write(transaction, &[partition]).await?;
            self.stage_offset(transaction).await?;
            self.end(transaction, true, &[partition]).await
        };
        match steps.await {
            Err(Setback::Violated(violation)) => Err(violation),
            outcome => Ok(outcome.is_ok()),
        }
    }

    fn go_on_as(&mut self, producer: ProducerIdentity) -> Checked {
        self.pipeline.go_on_as(producer);
        self.shift.world.history.borrow_mut().producers.transactional_given(&self.id, producer)
    }

    fn begin(&self) -> TransactionId {
        let transaction = self.shift.world.history.borrow_mut().transactions.begin();
        let (id, producer, second_version) = (&self.id, self.pipeline.producer(), self.second_version);
        self.shift.world.trace(format_args!("{id} begins {transaction} as {producer:?}, version 2: {second_version}"));
        transaction
    }

    async fn transact(&mut self) -> Result<(), Setback> {
        let transaction = self.begin();
        let mut written = Vec::new();
        for _ in 0..self.random.usize(1..4) {
            if self.random.u8(..3) == 0 {
                self.stage_offset(transaction).await?;
            } else {
                let count = self.random.usize(1..=MAX_IN_FLIGHT);
                let choices = [(); 2].map(|()| self.shift.any_partition(&mut self.random));
                let partitions: Vec<_> = (0..count).map(|_| choices[self.random.usize(..2)]).collect();
                self.write(transaction, &partitions).await?;
                written.extend(partitions);
            }
            self.maybe_fail().await?;
        }
        if let Some(&Partition { topic, index }) = written.first().filter(|_| self.random.u8(..20) == 0) {
            let request = AbortRequest {
                producer: self.pipeline.producer(),
                participant: Participant::Partition { topic, index },
            };
            let (shard, named) = (self.shard, self.second_version.then_some(transaction));
            self.shift.spawn(|shift, random| aborting::run(shift, random, shard, request, named));
            self.shift.world.runtime.sleep(self.random.i64(0..30)).await;
        }
        let commit = self.random.u8(..4) > 0;
        self.end(transaction, commit, &written).await
    }

    async fn maybe_fail(&mut self) -> Result<(), Setback> {
        match self.random.u8(..60) {
            0 => {
                self.shift.world.reach(Milestone::Abandoned);
                return Err(Setback::Died);
            }
            1 => self.shift.world.runtime.sleep(i64::from(TRANSACTION_TIMEOUT_MS) + self.random.i64(-100..100)).await,
            _ => {}
        }
        Ok(())
    }

    fn in_transaction(&self) -> InTransaction {
        InTransaction { id: self.id.clone(), adds_itself: self.second_version }
    }

    async fn add(&mut self, participants: impl Fn(&Front) -> Vec<Participant> + Clone + 'static) -> Answer<()> {
        if self.second_version {
            return Ok(());
        }
        let (id, producer) = (self.id.clone(), self.pipeline.producer());
        let request = async move |front: &Front| {
            let participants = participants(front);
            front.coordinate(&id, |reply| TransactionRequest::Add { producer, participants, reply }).await
        };
        self.coordinator.insist(self.shard, request).await
    }

    async fn write(&mut self, transaction: TransactionId, partitions: &[Partition]) -> Result<(), Setback> {
        let participants: Vec<_> =
            partitions.iter().map(|&Partition { topic, index }| Participant::Partition { topic, index }).collect();
        self.add(move |_| participants.clone()).await?;
        self.pipeline.send(partitions, Some((transaction, self.in_transaction()))).await??;
        Ok(())
    }

    async fn stage_offset(&mut self, transaction: TransactionId) -> Answer<()> {
        let (world, group) = (self.shift.world.clone(), group_of(&self.id));
        world.history.borrow_mut().transactions.stages_offset(transaction, &group);
        let shard = world.view().coordinator_of(&group);
        let added_group = group.clone();
        self.add(move |front| vec![front.offsets_of(&added_group)]).await?;
        let (within, producer, partition) =
            (self.in_transaction(), self.pipeline.producer(), admin::lasting_partition(&world));
        let request = async move |front: &Front| {
            front.stage_offset(within.clone(), producer, &group, partition, transaction as i64).await
        };
        self.group_coordinator.insist(shard, request).await.map(|()| world.reach(Milestone::OffsetsStaged))
    }

    async fn end(&mut self, transaction: TransactionId, commit: bool, written: &[Partition]) -> Result<(), Setback> {
        let (world, producer, second_version) =
            (self.shift.world.clone(), self.pipeline.producer(), self.second_version);
        if commit && !world.history.borrow().producers.is_superseded(producer) {
            world.history.borrow_mut().transactions.allow_commit(transaction);
        }
        let (id, written) = (self.id.clone(), written.to_vec());
        let request = async move |front: &Front| {
            let end = EndRequest { producer, commit, raises_epoch: second_version, connection: front.connection.id() };
            end_and_look(front, &id, end, transaction, &written).await
        };
        let answer = match self.coordinator.call(self.shard, request.clone()).await {
            Err(code) if is_retriable(code) => self.coordinator.insist(self.shard, request).await,
            // Only a first attempt's refusal proves that no attempt took effect.
            Err(code) => {
                world.history.borrow_mut().transactions.conclude(transaction, false, "a refusal").map(|()| Err(code))?
            }
            answer => answer,
        };
        world.trace(format_args!("{} ends {transaction}, commit: {commit}, and gets {answer:?}", self.id));
        self.go_on_as(answer?)?;
        world.history.borrow_mut().transactions.conclude(transaction, commit, "the answer")?;
        world.reach(if commit {
            Milestone::Committed { second_version }
        } else {
            Milestone::Aborted { second_version }
        });
        Ok(())
    }
}
