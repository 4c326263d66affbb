//! Classic groups under requests in any order. The shard checks that each is answered once.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use semel_rules::groups::{Deferred, GroupSettings, Ticket};
use wire::ErrorCode as E;

use crate::requests::{OK, Who};
use crate::shard::timed_story;

const CLIENTS: usize = 4;
const OFFERS: [&[&str]; 3] = [&["range"], &["sticky", "range"], &["sticky"]];

#[derive(Clone, Debug)]
enum Event {
    Join { version: i16, offer: usize },
    Sync,
    Heartbeat,
    Leave,
    Restart,
    Wait(i64),
    FailOver,
}

fn events() -> impl Strategy<Value = Event> {
    prop_oneof![
        10 => (3..=9i16, 0..OFFERS.len()).prop_map(|(version, offer)| Event::Join { version, offer }),
        6 => Just(Event::Sync),
        3 => Just(Event::Heartbeat),
        1 => Just(Event::Leave),
        1 => Just(Event::Restart),
        4 => (0..8_000i64).prop_map(Event::Wait),
        1 => Just(Event::FailOver),
    ]
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn a_generation_is_never_reused_or_told_in_two_ways(
        events in vec((0..CLIENTS, events()), 0..150),
        initial_rebalance_delay_ms in prop::sample::select(&[0, 3_000][..]),
    ) {
        timed_story(GroupSettings { initial_rebalance_delay_ms, max_size: 3, ..Default::default() }, |s| {
            let fresh = |i: usize| Who { instance: (i < 2).then(|| format!("i{i}")), ..Who::nobody() };
            let mut clients: Vec<Who> = (0..CLIENTS).map(fresh).collect();
            let mut joins: Vec<(usize, Ticket)> = Vec::new();
            let mut generations = BTreeMap::new();
            for (client, event) in events {
                let who = clients[client].clone();
                match event {
                    Event::Join { version, offer } => joins.push((client, s.join(version, who.join_offering(OFFERS[offer])))),
                    Event::Sync => _ = s.sync(who.sync(&[(&who, "all")])),
                    Event::Heartbeat => _ = s.heartbeat(&who),
                    Event::Leave => _ = s.leave(&[&who]),
                    Event::Restart => clients[client] = fresh(client),
                    Event::Wait(duration_ms) => s.wait(duration_ms),
                    Event::FailOver => s.fail_over(),
                }
                joins.retain(|&(client, ticket)| {
                    let Some(Deferred::Join(reply)) = s.answer(ticket) else { return true };
                    if matches!(reply.error_code, OK | E::MEMBER_ID_REQUIRED) {
                        (clients[client].id, clients[client].epoch) = (reply.member_id.clone(), reply.generation_id);
                    } else if matches!(reply.error_code, E::UNKNOWN_MEMBER_ID | E::FENCED_INSTANCE_ID) {
                        clients[client] = fresh(client);
                    }
                    if reply.error_code == OK {
                        // A static leader's id changes within a generation, but not its prefix.
                        let leader = reply.leader.split('-').next().filter(|prefix| *prefix != "app").unwrap_or(&reply.leader);
                        let told = (reply.protocol_name.clone(), leader.to_owned());
                        assert_eq!(generations.entry(reply.generation_id).or_insert(told.clone()), &told);
                        assert_eq!(generations.keys().last(), Some(&reply.generation_id));
                    }
                    false
                });
            }
        });
    }
}
