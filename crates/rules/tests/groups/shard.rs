//! A host for one coordinator, which checks after every call that a follower would agree with it.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use semel_rules::groups::{
    Deferred, GroupCoordinator, GroupFact, GroupSettings, Groups, RequestContext, Ticket, TopicInfo, TopicLookup,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use uuid::Uuid;
use wire::ErrorCode;
use wire::messages::list_groups::ListGroupsRequest;

pub const GROUP: &str = "g";
pub const DAY_MS: i64 = 86_400_000;
/// Every producer id that the stories use.
pub const PRODUCERS: [i64; 2] = [7, 8];

#[derive(Clone, Default)]
pub struct Catalog {
    topics: BTreeMap<String, TopicInfo>,
    version: u64,
}

impl Catalog {
    /// Creates the topic, or resizes it.
    pub fn set(&mut self, name: &str, partitions: i32) {
        self.version += 1;
        let id = Uuid::from_u128(self.version.into());
        let topic = self.topics.entry(name.to_owned());
        topic.or_insert(TopicInfo { id, partitions }).partitions = partitions;
    }

    pub fn delete(&mut self, name: &str) {
        self.version += 1;
        self.topics.remove(name);
    }

    /// The nil id for a topic that does not exist.
    pub fn id(&self, name: &str) -> Uuid {
        self.by_name(name).map_or(Uuid::nil(), |topic| topic.id)
    }
}

impl TopicLookup for Catalog {
    fn by_name(&self, name: &str) -> Option<TopicInfo> {
        self.topics.get(name).copied()
    }

    fn name_of(&self, id: Uuid) -> Option<&str> {
        self.topics.iter().find(|(_, topic)| topic.id == id).map(|(name, _)| name.as_str())
    }

    fn names(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        Box::new(self.topics.keys().map(String::as_str))
    }

    fn version(&self) -> u64 {
        self.version
    }
}

pub struct Shard {
    pub leader: GroupCoordinator,
    pub catalog: Catalog,
    pub now_ms: i64,
    /// Every fact so far, as a log would hold it.
    pub log: Vec<Vec<u8>>,
    pub settings: GroupSettings,
    follower: Groups,
    tickets_issued: u64,
    terms: u64,
    parked: BTreeSet<Ticket>,
    answers: BTreeMap<Ticket, Deferred>,
    fails_over_between_calls: bool,
    has_just_invited: bool,
}

/// Runs a story twice: under one leader, and with a new leader before almost every request.
pub fn story(tell: impl Fn(&mut Shard)) {
    for fails_over_between_calls in [false, true] {
        let mut shard = Shard { fails_over_between_calls, ..Shard::new(undelayed()) };
        tell(&mut shard);
        shard.wind_down();
    }
}

/// Runs a story under one leader, since a new one would restart the timeouts it is about.
pub fn timed_story(settings: GroupSettings, tell: impl FnOnce(&mut Shard)) {
    let mut shard = Shard::new(settings);
    tell(&mut shard);
    shard.wind_down();
}

pub fn undelayed() -> GroupSettings {
    GroupSettings { initial_rebalance_delay_ms: 0, ..Default::default() }
}

fn from_disk<T: DeserializeOwned>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).unwrap()
}

fn to_disk(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).unwrap()
}

impl Shard {
    /// Starts with topic `t`, of four partitions, and `u`, of two.
    fn new(settings: GroupSettings) -> Self {
        let mut catalog = Catalog::default();
        catalog.set("t", 4);
        catalog.set("u", 2);
        Self {
            leader: GroupCoordinator::new(Groups::default(), settings.clone(), 0, 0),
            catalog,
            now_ms: 0,
            log: Vec::new(),
            settings,
            follower: Groups::default(),
            tickets_issued: 0,
            terms: 0,
            parked: BTreeSet::new(),
            answers: BTreeMap::new(),
            fails_over_between_calls: false,
            has_just_invited: false,
        }
    }

    pub fn call<T>(&mut self, version: i16, request: impl FnOnce(&mut GroupCoordinator, &RequestContext) -> T) -> T {
        let remembers_nothing = self.parked.is_empty() && !mem::take(&mut self.has_just_invited);
        if self.fails_over_between_calls && remembers_nothing {
            self.fail_over();
        }
        let cx = RequestContext {
            now_ms: self.now_ms,
            client_id: "app",
            client_host: "/127.0.0.1",
            version,
            topics: &self.catalog,
        };
        let reply = request(&mut self.leader, &cx);
        self.replicate();
        reply
    }

    pub fn defer(
        &mut self,
        version: i16,
        request: impl FnOnce(&mut GroupCoordinator, &RequestContext, Ticket),
    ) -> Ticket {
        self.tickets_issued += 1;
        let ticket = Ticket(self.tickets_issued);
        self.call(version, |leader, cx| request(leader, cx, ticket));
        if !self.answers.contains_key(&ticket) {
            self.parked.insert(ticket);
        }
        ticket
    }

    pub fn answer(&self, ticket: Ticket) -> Option<&Deferred> {
        self.answers.get(&ticket)
    }

    /// Fails if `requests` store anything.
    #[track_caller]
    pub fn unchanged<T>(&mut self, requests: impl FnOnce(&mut Self) -> T) -> T {
        let facts = self.log.len();
        let result = requests(self);
        assert_eq!(self.log.len(), facts, "something was stored");
        result
    }

    pub fn wait(&mut self, duration_ms: i64) {
        let until_ms = self.now_ms + duration_ms;
        while let Some(due_ms) = self.leader.next_deadline().filter(|&due_ms| due_ms <= until_ms) {
            self.now_ms = self.now_ms.max(due_ms);
            self.leader.tick(self.now_ms, &self.catalog);
            self.replicate();
        }
        self.now_ms = until_ms;
    }

    pub fn change_topics(&mut self, change: impl FnOnce(&mut Catalog)) {
        change(&mut self.catalog);
        self.leader.topics_changed(self.now_ms, &self.catalog);
        self.replicate();
    }

    /// Replaces the leader with one built from a follower's checkpoint.
    pub fn fail_over(&mut self) {
        self.terms += 1;
        let checkpoint = from_disk(&to_disk(&self.follower));
        let next = GroupCoordinator::new(checkpoint, self.settings.clone(), self.now_ms, self.terms);
        let refusals = mem::replace(&mut self.leader, next).step_down();
        self.deliver(refusals);
        assert_eq!(self.parked, BTreeSet::new(), "the old leader left tickets unanswered");
        self.change_topics(|_| {});
    }

    /// The state of [`GROUP`] as ListGroups shows it, or "Dead".
    pub fn group_state(&self) -> String {
        let mut listed = self.leader.list_groups(&ListGroupsRequest::default()).into_iter();
        listed.find(|group| group.group_id == GROUP).map_or("Dead".to_owned(), |group| group.group_state)
    }

    fn replicate(&mut self) {
        for fact in self.leader.take_facts() {
            let stored = to_disk(&fact);
            self.follower.apply(&from_disk::<GroupFact>(&stored));
            self.log.push(stored);
        }
        assert_eq!(&self.follower, self.leader.state());
        let replies = self.leader.take_replies();
        self.deliver(replies);
    }

    fn deliver(&mut self, replies: Vec<(Ticket, Deferred)>) {
        for (ticket, reply) in replies {
            self.has_just_invited |=
                matches!(&reply, Deferred::Join(join) if join.error_code == ErrorCode::MEMBER_ID_REQUIRED);
            self.parked.remove(&ticket);
            assert_eq!(self.answers.insert(ticket, reply), None, "{ticket:?} was answered twice");
        }
    }

    /// However a story ends, a shard that is left alone answers everyone and then holds nothing.
    fn wind_down(mut self) {
        if self.parked.is_empty() {
            self.fail_over();
        }
        for producer_id in PRODUCERS {
            self.call(0, |leader, _| leader.end_transaction(producer_id, false));
        }
        self.wait(30 * DAY_MS);
        assert_eq!(self.parked, BTreeSet::new());
        assert_eq!(self.leader.next_deadline(), None);
        // Three empty maps, then the catalog's version.
        assert_eq!(to_disk(&self.follower), to_disk(&(0u8, 0u8, 0u8, self.follower.catalog_version())));
    }
}
