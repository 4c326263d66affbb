//! Ends a transaction, and looks at its partitions the moment that the answer leaves, as the fastest of readers would.

use node::{PartitionState, TransactionRequest};
use rules::{
    groups::Partition,
    transactions::{EndRequest, Ending, ProducerIdentity, TransactionalId},
};

use super::Answer;
use crate::{Milestone, history::TransactionId, invariant::violation, machine::Front};

/// An answer that came this soon cannot have run into the limit of a hold.
const PROMPT_MS: i64 = 500;

pub async fn end_and_look(
    front: &Front,
    id: &TransactionalId,
    end: EndRequest,
    transaction: TransactionId,
    written: &[Partition],
) -> Answer<ProducerIdentity> {
    let (world, skew_ms) = (&front.process.world, &front.process.clock_skew_ms);
    let (asked_ms, asked_skew_ms) = (world.runtime.now_ms(), skew_ms.get());
    let Ending::Decided(next) = front.coordinate(id, |reply| TransactionRequest::End(end, reply)).await? else {
        return front.hang_up(Milestone::EndFromOlderConnection);
    };
    let was_prompt = world.runtime.now_ms() - asked_ms < PROMPT_MS && skew_ms.get() == asked_skew_ms;
    for &partition in written.iter().filter(|_| was_prompt) {
        let group = world.history.borrow().group_of(partition);
        let leader = world.leader_known_to(&front.process, group);
        if let Some(process) = leader.and_then(|leader| world.machine(leader).serving()) {
            let at_leader = Front { process: process.clone(), connection: front.connection.clone() };
            process.spawn(async move {
                if is_still_open(&at_leader, partition, end.producer, transaction).await == Ok(true) {
                    let violation =
                        violation!(CommitIsReadable, "transaction {transaction} is still open in {partition:?}");
                    at_leader.process.world.violate(violation);
                }
            });
        }
    }
    Ok(next)
}

async fn is_still_open(
    front: &Front,
    partition: Partition,
    producer: ProducerIdentity,
    transaction: TransactionId,
) -> Answer<bool> {
    let look = move |state: PartitionState<'_>| {
        (state.leader_epoch, state.committed.producers().get(&producer.id).and_then(|known| known.open_since()))
    };
    let (epoch, Some(offset)) = front.inspect(partition, look).await? else { return Ok(false) };
    if front.process.world.history.borrow().transaction_at(partition, offset) != Some(transaction) {
        return Ok(false);
    }
    // It counts only if no later leader had been elected by then.
    front.confirm(partition).await?;
    Ok(front.inspect(partition, look).await?.0 == epoch)
}
