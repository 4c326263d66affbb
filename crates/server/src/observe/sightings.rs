//! Which client did what. Times are the node's uptime.

use std::{
    collections::VecDeque,
    sync::{Arc, Weak},
};

use node::{Connection, Isolation};
use rules::{ProducerId, transactions::ProducerIdentity};
use uuid::Uuid;
use wire::{ErrorCode, observations::Client};

use super::recent::{Recent, RecentCount};

/// Of each kind.
const MAX_SIGHTINGS: usize = 256;
const MAX_EVENTS_PER_ID: usize = 8;
const MAX_HOLDERS: usize = 1 << 16;

type Of<Key, Value = ()> = Recent<Key, Value, MAX_SIGHTINGS>;
pub(super) type OnTopic = (Arc<Client>, Uuid);

#[derive(Default)]
pub(super) struct Sightings {
    pub plain_producers: Of<OnTopic>,
    pub sequence_errors: Of<OnTopic, (RecentCount, SequenceError)>,
    /// Of transactional batches.
    pub uncommitted_readers: Of<OnTopic>,
    pub committed_readers: Of<OnTopic>,
    /// By the client without the digits of its id.
    pub new_producer_ids: Of<Client, (RecentCount, Arc<Client>)>,
    pub fencings: Of<String, Fencings>,
    holders: Recent<ProducerId, Option<Holder>, MAX_HOLDERS>,
}

#[derive(Default)]
pub(super) struct SequenceError {
    pub partition: i32,
    pub producer_id: ProducerId,
    pub message: String,
}

/// The latest first.
#[derive(Default)]
pub(super) struct Fencings {
    /// With whom each one replaced, and whether that was still connected.
    pub takeovers: VecDeque<(Act, Option<Arc<Client>>, bool)>,
    pub refusals: VecDeque<Act>,
}

#[derive(Clone)]
pub(super) struct Act {
    pub client: Arc<Client>,
    pub producer: ProducerIdentity,
    pub at_ms: i64,
}

/// Who was last heard from under a transactional producer's id.
struct Holder {
    act: Act,
    connection: Weak<Connection>,
}

pub(super) fn is_fencing(code: ErrorCode) -> bool {
    matches!(code, ErrorCode::PRODUCER_FENCED | ErrorCode::INVALID_PRODUCER_EPOCH)
}

impl Sightings {
    pub fn readers(&mut self, isolation: Isolation) -> &mut Of<OnTopic> {
        match isolation {
            Isolation::ReadUncommitted => &mut self.uncommitted_readers,
            Isolation::ReadCommitted => &mut self.committed_readers,
        }
    }

    pub fn gave_producer_id(&mut self, client: &Arc<Client>, now_ms: i64) {
        let kind = Client { id: client.id.replace(|each: char| each.is_ascii_digit(), ""), ..Client::clone(client) };
        let (count, latest) = self.new_producer_ids.touch(kind, now_ms);
        count.add(now_ms);
        *latest = client.clone();
    }

    /// An answer to a replaced producer may come late, and changes nothing.
    pub fn heard_from(&mut self, act: Act, connection: &Arc<Connection>) {
        let holder = self.holders.touch(act.producer.id, act.at_ms);
        if holder.as_ref().is_none_or(|holder| holder.act.producer.epoch <= act.producer.epoch) {
            *holder = Some(Holder { act, connection: Arc::downgrade(connection) });
        }
    }

    pub fn client_of(&self, producer: ProducerIdentity) -> Option<&Arc<Client>> {
        let Holder { act, .. } = self.holders.get(&producer.id)?.as_ref()?;
        (act.producer == producer).then_some(&act.client)
    }

    /// Call before the new producer is heard from.
    pub fn taken_over(&mut self, transactional_id: &str, act: Act, connection: &Connection) {
        let former = self.holders.get(&act.producer.id).and_then(Option::as_ref);
        let was_connected = former
            .and_then(|former| former.connection.upgrade())
            .is_some_and(|theirs| !theirs.is_closed() && theirs.id() != connection.id());
        let takeovers = &mut self.fencings.touch(transactional_id.into(), act.at_ms).takeovers;
        takeovers.push_front((act, former.map(|former| former.act.client.clone()), was_connected));
        takeovers.truncate(MAX_EVENTS_PER_ID);
    }

    pub fn fenced(&mut self, transactional_id: &str, act: Act) {
        let refusals = &mut self.fencings.touch(transactional_id.into(), act.at_ms).refusals;
        refusals.retain(|earlier| earlier.producer != act.producer);
        refusals.push_front(act);
        refusals.truncate(MAX_EVENTS_PER_ID);
    }
}
