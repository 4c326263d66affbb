//! The partitions that a reader follows, and which of them are due a look.
//!
//! A partition at its end is left alone until it rings, so a fetch in a session costs what has changed.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    mem::take,
    sync::{Arc, Weak},
};

use node::{View, Watcher};
use parking_lot::Mutex;
use rules::Refusal;
use store::GroupId;
use tokio::sync::Notify;
use uuid::Uuid;
use wire::{ErrorCode, messages::fetch::*};

/// About what following a partition takes, besides its topic's name.
const BYTES_PER_PARTITION: usize = 320;

/// Has the topic's name or its id, by the request's version.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub partition: i32,
    pub topic_id: Uuid,
    pub topic: Arc<str>,
}

impl Key {
    fn bytes(&self) -> usize {
        BYTES_PER_PARTITION + self.topic.len()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Position {
    pub offset: i64,
    pub leader_epoch: i32,
    pub max_bytes: usize,
}

/// A partition that this fetch looks at.
pub struct Wanted {
    pub group: Result<GroupId, Refusal>,
    pub position: Position,
    bell: Arc<Bell>,
}

impl Wanted {
    pub fn key(&self) -> &Key {
        &self.bell.key
    }

    /// Lets go of the former one, which a partition would otherwise keep beside it.
    pub fn renew_watcher(&mut self) {
        self.bell = Arc::new(Bell { key: self.key().clone(), rung: self.bell.rung.clone() });
    }

    pub fn watcher(&self) -> Weak<dyn Watcher> {
        Arc::downgrade(&self.bell) as _
    }
}

struct Bell {
    key: Key,
    rung: Arc<Rung>,
}

#[derive(Default)]
struct Rung {
    keys: Mutex<Vec<Key>>,
    notify: Notify,
}

impl Watcher for Bell {
    fn wake(&self) {
        self.rung.keys.lock().push(self.key.clone());
        self.rung.notify.notify_one();
    }
}

struct Followed {
    position: Position,
    /// The start, the stable offset and the end that the reader knows.
    told: Option<[i64; 3]>,
    state: State,
}

enum State {
    Due,
    Wanted,
    Quiet { _bell: Arc<Bell> },
}

#[derive(Default)]
pub struct Interest {
    followed: BTreeMap<Key, Followed>,
    /// In the order of reading. It may hold keys that are no longer due.
    due: Vec<Key>,
    rung: Arc<Rung>,
    /// The quiet partitions were found in this one.
    view: Weak<View>,
    isolation_level: i8,
    bytes: usize,
}

impl Interest {
    pub fn is_empty(&self) -> bool {
        self.followed.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn update(&mut self, request: FetchRequest, view: &Arc<View>) {
        // A partition that is deleted or moved away does not ring.
        if !self.view.ptr_eq(&Arc::downgrade(view)) || self.isolation_level != request.isolation_level {
            (self.view, self.isolation_level) = (Arc::downgrade(view), request.isolation_level);
            Vec::from_iter(self.followed.keys().cloned()).into_iter().for_each(|key| self.make_due(key));
        }
        for FetchTopic { topic, topic_id, partitions } in request.topics {
            let topic = Arc::<str>::from(topic);
            for asked in partitions {
                let (offset, leader_epoch) = (asked.fetch_offset, asked.current_leader_epoch);
                let position = Position { offset, leader_epoch, max_bytes: asked.partition_max_bytes.max(0) as usize };
                self.follow(Key { partition: asked.partition, topic_id, topic: topic.clone() }, position);
            }
        }
        for ForgottenTopic { topic, topic_id, partitions } in request.forgotten_topics_data {
            let topic = Arc::<str>::from(topic);
            for key in partitions.into_iter().map(|partition| Key { partition, topic_id, topic: topic.clone() }) {
                self.bytes -= self.followed.remove(&key).map_or(0, |_| key.bytes());
            }
        }
    }

    fn follow(&mut self, key: Key, position: Position) {
        match self.followed.entry(key.clone()) {
            Entry::Occupied(mut known) => {
                known.get_mut().position = position;
                self.make_due(key);
            }
            Entry::Vacant(vacant) => {
                vacant.insert(Followed { position, told: None, state: State::Due });
                self.bytes += key.bytes();
                self.due.push(key);
            }
        }
    }

    fn make_due(&mut self, key: Key) {
        if let Some(Followed { state: state @ State::Quiet { .. }, .. }) = self.followed.get_mut(&key) {
            *state = State::Due;
            self.due.push(key);
        }
    }

    /// Adds those that have become due. Each must come back through `settle`.
    pub fn add_due(&mut self, wanted: &mut Vec<Wanted>, mut find: impl FnMut(&Key) -> Result<GroupId, Refusal>) {
        let rung = take(&mut *self.rung.keys.lock());
        rung.into_iter().for_each(|key| self.make_due(key));
        for key in take(&mut self.due) {
            if let Some(Followed { position, state: state @ State::Due, .. }) = self.followed.get_mut(&key) {
                *state = State::Wanted;
                let (group, rung) = (find(&key), self.rung.clone());
                wanted.push(Wanted { group, position: *position, bell: Arc::new(Bell { key, rung }) });
            }
        }
    }

    pub async fn until_rung(&self) {
        while self.rung.keys.lock().is_empty() {
            self.rung.notify.notified().await;
        }
    }

    /// Returns whether `data` tells the reader anything new. Those settled first are read first next time.
    pub fn settle(&mut self, wanted: &Wanted, data: &PartitionData, has_records: bool) -> bool {
        let followed = self.followed.get_mut(wanted.key()).expect("what is wanted is followed");
        let bounds = [data.log_start_offset, data.last_stable_offset, data.high_watermark];
        let told = (data.error_code == ErrorCode::NONE).then_some(bounds);
        if has_records || told.is_none() {
            followed.state = State::Due;
            self.due.push(wanted.key().clone());
        } else {
            followed.state = State::Quiet { _bell: wanted.bell.clone() };
        }
        std::mem::replace(&mut followed.told, told) != told || told.is_none() || !data.records.0.is_empty()
    }
}
