//! Consumer groups under random joins, crashes, lost replies, topic changes and failovers.

use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use semel_rules::groups::{Partition, TopicLookup};
use wire::ErrorCode as E;
use wire::messages::consumer_group_heartbeat::{ConsumerGroupHeartbeatRequest as Beat, TopicPartitions};

use crate::requests::{OK, REBALANCE_MS, Who};
use crate::shard::{Shard, timed_story, undelayed};

const CLIENTS: usize = 5;
const SUBSCRIPTIONS: [&[&str]; 3] = [&["t"], &["t", "u"], &["u"]];

#[derive(Clone, Debug)]
enum Event {
    Heartbeat { client: usize, reply_lost: bool },
    FinishRevoking(usize),
    Subscribe(usize, usize),
    Restart { client: usize, cleanly: bool },
    GrowTopic,
    RecreateTopic,
    Wait(i64),
    FailOver,
}

fn events() -> impl Strategy<Value = Event> {
    prop_oneof![
        24 => (0..CLIENTS, prop::bool::weighted(0.2)).prop_map(|(client, reply_lost)| Event::Heartbeat { client, reply_lost }),
        8 => (0..CLIENTS).prop_map(Event::FinishRevoking),
        2 => (0..CLIENTS, 0..SUBSCRIPTIONS.len()).prop_map(|(client, to)| Event::Subscribe(client, to)),
        2 => (0..CLIENTS, any::<bool>()).prop_map(|(client, cleanly)| Event::Restart { client, cleanly }),
        1 => Just(Event::GrowTopic),
        1 => Just(Event::RecreateTopic),
        2 => (0..15_000i64).prop_map(Event::Wait),
        1 => Just(Event::FailOver),
    ]
}

/// Takes partitions at once, gives them back slowly, and reports only what has changed.
struct Client {
    who: Who,
    topics: &'static [&'static str],
    assigned: BTreeSet<Partition>,
    owned: BTreeSet<Partition>,
    /// `None` when it must send every field.
    reported: Option<BTreeSet<Partition>>,
    /// When it last knew that it was owing nothing. Past the rebalance timeout it stops reading.
    in_order_at_ms: i64,
}

impl Client {
    fn new(who: Who) -> Self {
        let (assigned, owned) = Default::default();
        Self { who: who.at(0), topics: SUBSCRIPTIONS[1], assigned, owned, reported: None, in_order_at_ms: 0 }
    }

    fn heartbeat(&mut self, s: &mut Shard, assignor: &str, reply_lost: bool) {
        let owned = self.owned.iter().map(|p| TopicPartitions { topic_id: p.topic, partitions: vec![p.index] });
        let request = match &self.reported {
            Some(_) => self.who.beat(),
            None => Beat {
                member_epoch: self.who.epoch,
                server_assignor: Some(assignor.into()),
                ..self.who.subscribe(self.topics)
            },
        };
        let has_news = self.reported.as_ref() != Some(&self.owned);
        let reply = s.beat(Beat { topic_partitions: has_news.then(|| owned.collect()), ..request });

        let sent = self.owned.clone();
        self.reported = None;
        match reply.error_code {
            _ if reply_lost => {}
            OK => {
                assert!(reply.member_epoch >= self.who.epoch);
                self.who.epoch = reply.member_epoch;
                if let Some(assignment) = reply.assignment {
                    let topics = assignment.topic_partitions.iter();
                    let partitions =
                        topics.flat_map(|t| t.partitions.iter().map(|&index| Partition { topic: t.topic_id, index }));
                    self.assigned = partitions.collect();
                    self.owned.extend(&self.assigned);
                }
                if sent.is_subset(&self.assigned) {
                    self.in_order_at_ms = s.now_ms;
                }
                self.reported = Some(sent);
            }
            E::FENCED_MEMBER_EPOCH
            | E::UNKNOWN_MEMBER_ID
            | E::UNRELEASED_INSTANCE_ID
            | E::FENCED_INSTANCE_ID
            | E::GROUP_ID_NOT_FOUND => self.lose_everything(),
            other => panic!("a well-behaved client got {other}"),
        }
    }

    fn lose_everything(&mut self) {
        *self = Self { topics: self.topics, ..Self::new(self.who.clone()) };
    }
}

fn play(s: &mut Shard, clients: &mut [Client], assignor: &str, event: Event) {
    match event {
        Event::Heartbeat { client, reply_lost } => clients[client].heartbeat(s, assignor, reply_lost),
        Event::FinishRevoking(client) => clients[client].owned = clients[client].assigned.clone(),
        Event::Subscribe(client, to) => (clients[client].topics, clients[client].reported) = (SUBSCRIPTIONS[to], None),
        Event::Restart { client, cleanly } => {
            let who = clients[client].who.clone();
            if cleanly {
                s.beat(who.at(if who.instance.is_some() { -2 } else { -1 }).beat());
            }
            clients[client] = Client::new(Who { id: format!("{}'", who.id), ..who });
        }
        Event::GrowTopic => s.change_topics(|topics| topics.set("t", topics.by_name("t").unwrap().partitions + 1)),
        Event::RecreateTopic => s.change_topics(|topics| {
            topics.delete("u");
            topics.set("u", 3);
        }),
        Event::Wait(duration_ms) => {
            s.wait(duration_ms);
            let overdue = |c: &&mut Client| !c.owned.is_empty() && s.now_ms - c.in_order_at_ms >= REBALANCE_MS;
            clients.iter_mut().filter(overdue).for_each(Client::lose_everything);
        }
        Event::FailOver => s.fail_over(),
    }
    let mut seen = BTreeSet::new();
    for partition in clients.iter().flat_map(|client| &client.owned) {
        assert!(seen.insert(partition), "{partition:?} has two owners");
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn no_partition_has_two_owners_and_the_group_settles(
        events in vec(events(), 0..200),
        assignor in prop::sample::select(&["uniform", "range"][..]),
    ) {
        timed_story(undelayed(), |s| {
            let clients = (0..CLIENTS).map(|i| Who { instance: (i < 2).then(|| format!("i{i}")), ..Who::named(&format!("m{i}"), 0) });
            let mut clients: Vec<Client> = clients.map(Client::new).collect();
            for event in events {
                play(s, &mut clients, assignor, event);
            }
            // Long enough for the sessions of crashed clients to end.
            for _ in 0..15 {
                play(s, &mut clients, assignor, Event::Wait(5_000));
                for client in 0..CLIENTS {
                    play(s, &mut clients, assignor, Event::Heartbeat { client, reply_lost: false });
                    play(s, &mut clients, assignor, Event::FinishRevoking(client));
                }
            }

            assert_eq!(s.group_state(), "Stable");
            let topics: BTreeSet<_> = clients.iter().flat_map(|client| client.topics).collect();
            let wanted: i32 = topics.iter().map(|name| s.catalog.by_name(name).unwrap().partitions).sum();
            assert_eq!(clients.iter().map(|client| client.owned.len() as i32).sum::<i32>(), wanted);
        });
    }
}
