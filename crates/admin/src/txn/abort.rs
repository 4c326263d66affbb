//! Ends a transaction from outside.

use wire::messages::init_producer_id::InitProducerIdRequest;

use super::{Transaction, describe};
use crate::{
    Client, Error, TopicPartition,
    error::Subject,
    offsets::{self, Point},
    reading::read_as_stored,
    words::{count, duration},
};

/// How far the marker is looked for, in fetches.
const MAX_PAGES: usize = 32;

/// Does what a new instance of the producer would: the coordinator aborts in every partition, and raises the epoch.
pub fn abort(client: &mut Client, id: &str) -> Result<String, Error> {
    // InitProducerId alone would create an id that does not exist, and fence a producer with nothing open.
    let open = ongoing(client, id)?;
    let witness = witness(client, &open);
    if ongoing(client, id)?.started_ms != open.started_ms {
        return Err(Error::Impossible(format!("nothing was done: the producer of {id:?} is ending its transactions")));
    }
    let subject = Subject::Transaction(id);
    let request = InitProducerIdRequest {
        transactional_id: Some(id.into()),
        transaction_timeout_ms: open.timeout_ms,
        ..Default::default()
    };
    client.renew_patience();
    // Kafka answers CONCURRENT_TRANSACTIONS until the markers are written.
    client.persist(|client| subject.check(client.call_coordinator(subject, &request)?.error_code, &None))?;
    if witness.is_some_and(|(at, offset)| has_committed(client, &at, offset, open.producer_id)) {
        return Err(Error::Impossible(format!(
            "the transaction of {id:?} committed first. Its producer is now fenced"
        )));
    }
    let (partitions, age) = (count(open.partitions.len(), "partition"), duration(open.open_for_ms.unwrap_or(0)));
    Ok(format!("Aborted the transaction of {id}, which was open for {age} on {partitions}, and fenced its producer."))
}

fn ongoing(client: &mut Client, id: &str) -> Result<Transaction, Error> {
    let found = describe(client, id)?;
    if found.is_undecided() {
        return Ok(found);
    }
    let why = if found.is_open() { "its outcome is already decided" } else { "it has no open transaction" };
    Err(Error::Impossible(format!("nothing to abort for {id:?}: {why} ({})", found.state)))
}

/// A place that the transaction's marker will come after. InitProducerId does not say whether a commit beat it.
fn witness(client: &mut Client, open: &Transaction) -> Option<(TopicPartition, i64)> {
    let ends = offsets::find(client, &open.partitions, Point::End).ok()?;
    ends.into_iter().find_map(|(at, end)| Some((at, end.ok()?)))
}

/// False also if the user may not read the partition.
fn has_committed(client: &mut Client, at: &TopicPartition, mut offset: i64, producer_id: i64) -> bool {
    for _ in 0..MAX_PAGES {
        let Ok(page) = read_as_stored(client, at, offset) else { break };
        if let Some((_, is_abort)) = page.markers.iter().find(|(producer, _)| *producer == producer_id) {
            return !is_abort;
        }
        let Some(next) = page.next else { break };
        offset = next;
    }
    false
}
