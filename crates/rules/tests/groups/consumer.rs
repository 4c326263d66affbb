//! Consumer groups (KIP-848).

use semel_rules::groups::GroupSettings;
use wire::ErrorCode as E;
use wire::messages::consumer_group_heartbeat::ConsumerGroupHeartbeatRequest as Beat;

use crate::requests::{OK, REBALANCE_MS, Who};
use crate::shard::{story, timed_story, undelayed};

const DYNAMIC: [Option<&str>; 2] = [None, None];
const STATIC: [Option<&str>; 2] = [Some("one"), Some("two")];
const SESSION_MS: i64 = 45_000;

fn member(id: &str) -> Who {
    Who::named(id, 1)
}

fn matching(pattern: &str, request: Beat) -> Beat {
    Beat { subscribed_topic_regex: Some(pattern.to_owned()), ..request }
}

#[test]
fn a_partition_is_revoked_before_it_is_assigned() {
    story(|s| {
        let (a, b) = (member("a"), member("b").at(2));
        assert_eq!(s.told(a.subscribe(&["t"])), "1: t0 t1 t2 t3");
        assert_eq!(s.told(b.subscribe(&["t"])), "2:");
        assert_eq!(s.told(a.beat()), "1: t0 t1");
        s.unchanged(|s| {
            assert_eq!(s.told(a.beat()), "1");
            assert_eq!(s.owning(&a, "t0 t1 t2"), "1");
            assert_eq!(s.told(b.beat()), "2");
        });
        assert_eq!(s.group_state(), "Reconciling");
        assert_eq!(s.owning(&a, "t0 t1"), "2: t0 t1");
        assert_eq!(s.told(b.beat()), "2: t2 t3");
        assert_eq!(s.group_state(), "Stable");
        assert_eq!(s.unchanged(|s| s.owning(&b, "t2 t3")), "2");
    });
}

#[test]
fn version_0_is_given_a_member_id() {
    story(|s| {
        let request = Who::nobody().subscribe(&["t"]);
        let reply = s.call(0, |leader, cx| leader.consumer_group_heartbeat(cx, &request));
        assert_eq!(reply.heartbeat_interval_ms, 5_000);
        assert_eq!(s.told(member(&reply.member_id.unwrap()).beat()), "1");
    });
}

#[test]
fn a_wrong_heartbeat_changes_nothing() {
    story(|s| {
        let (a, _) = s.consumer_pair(STATIC);
        let join = || member("c").subscribe(&["t"]);
        let rows = [
            (Beat { group_id: " ".into(), ..join() }, E::INVALID_REQUEST),
            (Beat { member_id: String::new(), ..join() }, E::INVALID_REQUEST),
            (Beat { instance_id: Some(String::new()), ..join() }, E::INVALID_REQUEST),
            (Beat { rack_id: Some(String::new()), ..join() }, E::INVALID_REQUEST),
            (Beat { rebalance_timeout_ms: -1, ..join() }, E::INVALID_REQUEST),
            (Beat { topic_partitions: None, ..join() }, E::INVALID_REQUEST),
            (Beat { subscribed_topic_names: None, ..join() }, E::INVALID_REQUEST),
            (a.at(-3).beat(), E::INVALID_REQUEST),
            (member("a").at(-2).beat(), E::INVALID_REQUEST),
            (a.as_instance("three").subscribe(&["t"]), E::INVALID_REQUEST),
            (Beat { server_assignor: Some("sticky".into()), ..join() }, E::UNSUPPORTED_ASSIGNOR),
            (Beat { group_id: "other".into(), ..a.beat() }, E::GROUP_ID_NOT_FOUND),
            (member("c").beat(), E::UNKNOWN_MEMBER_ID),
            (member("c").at(-1).beat(), E::UNKNOWN_MEMBER_ID),
            (a.at(3).beat(), E::FENCED_MEMBER_EPOCH),
            (a.at(1).beat(), E::FENCED_MEMBER_EPOCH),
            (a.as_instance("two").beat(), E::FENCED_INSTANCE_ID),
            (Beat { instance_id: Some("one".into()), ..join() }, E::UNRELEASED_INSTANCE_ID),
            (matching("t[", join()), E::INVALID_REGULAR_EXPRESSION),
            (matching("t)(", a.beat()), E::INVALID_REGULAR_EXPRESSION),
            (matching("(t{1000}){1000}", join()), E::INVALID_REGULAR_EXPRESSION),
            (matching(&"t".repeat(20_000), join()), E::INVALID_REGULAR_EXPRESSION),
        ];
        for (request, error) in rows {
            assert_eq!(s.unchanged(|s| s.beat(request.clone())).error_code, error, "{request:?}");
        }
    });
}

#[test]
fn a_member_that_missed_a_reply_catches_up_unless_it_holds_too_much() {
    story(|s| {
        let (a, b) = s.consumer_pair(DYNAMIC);
        s.unchanged(|s| {
            assert_eq!(s.owning(&a.at(1), "t0 t1"), "2: t0 t1");
            assert_eq!(s.owning(&a.at(1), "t0 t2"), "FENCED_MEMBER_EPOCH");
            assert_eq!(s.told(Beat { member_epoch: 2, ..b.subscribe(&["t"]) }), "2: t2 t3");
            assert_eq!(s.told(a.subscribe(&["t"])), "2: t0 t1", "a fenced member rejoins");
        });
    });
}

#[test]
fn a_leavers_partitions_go_to_the_others() {
    story(|s| {
        let (a, b) = s.consumer_pair(DYNAMIC);
        assert_eq!(s.told(a.at(-1).beat()), "-1");
        assert_eq!(s.group_state(), "Assigning");
        assert_eq!(s.told(b.beat()), "3: t0 t1 t2 t3");
        assert_eq!(s.leave(&[&b]), [OK], "an administrator removes a member with LeaveGroup");
        assert_eq!(s.group_state(), "Empty");
    });
}

#[test]
fn a_silent_member_is_removed_when_its_session_ends() {
    timed_story(undelayed(), |s| {
        let (a, b) = s.consumer_pair(DYNAMIC);
        s.wait(SESSION_MS - 1);
        assert_eq!(s.told(b.beat()), "2");
        s.wait(1);
        assert_eq!(s.told(b.beat()), "3: t0 t1 t2 t3");
        assert_eq!(s.told(a.beat()), "UNKNOWN_MEMBER_ID");
    });
}

#[test]
fn a_member_that_does_not_revoke_in_time_is_removed() {
    for fails_over in [false, true] {
        timed_story(undelayed(), |s| {
            let (a, b) = (member("a"), member("b").at(2));
            s.beat(a.subscribe(&["t"]));
            s.beat(b.subscribe(&["t"]));
            assert_eq!(s.told(a.beat()), "1: t0 t1");
            if fails_over {
                s.fail_over();
            }
            s.wait(REBALANCE_MS - 1);
            assert_eq!(s.told(a.beat()), "1");
            s.wait(1);
            assert_eq!(s.told(a.beat()), "UNKNOWN_MEMBER_ID");
            assert_eq!(s.told(b.beat()), "3: t0 t1 t2 t3");
        });
    }
}

#[test]
fn a_static_member_that_is_away_keeps_its_partitions_for_its_successor() {
    story(|s| {
        let (a, b) = s.consumer_pair(STATIC);
        assert_eq!(s.told(a.at(-2).beat()), "-2");
        s.unchanged(|s| {
            assert_eq!(s.told(a.at(-2).beat()), "-2");
            assert_eq!(s.told(a.beat()), "FENCED_MEMBER_EPOCH");
            assert_eq!(s.told(b.beat()), "2");
        });
        let successor = member("a2").as_instance("one");
        assert_eq!(s.told(successor.subscribe(&["t"])), "2: t0 t1");
        assert_eq!(s.told(successor.subscribe(&["t"])), "2: t0 t1", "its reply may have been lost");
        assert_eq!(s.told(a.beat()), "FENCED_INSTANCE_ID");
        assert_eq!(s.group_state(), "Stable");
    });
}

#[test]
fn a_static_member_that_stays_away_loses_its_partitions() {
    timed_story(undelayed(), |s| {
        let (a, b) = s.consumer_pair(STATIC);
        s.beat(a.at(-2).beat());
        s.wait(SESSION_MS - 1);
        assert_eq!(s.told(b.beat()), "2");
        s.wait(1);
        assert_eq!(s.told(b.beat()), "3: t0 t1 t2 t3");
    });
}

#[test]
fn a_full_group_admits_only_successors() {
    timed_story(GroupSettings { consumer_max_size: 2, ..undelayed() }, |s| {
        let (a, _) = s.consumer_pair(STATIC);
        s.beat(a.at(-2).beat());
        assert_eq!(s.unchanged(|s| s.told(member("c").subscribe(&["t"]))), "GROUP_MAX_SIZE_REACHED");
        assert_eq!(s.told(member("c").as_instance("one").subscribe(&["t"])), "2: t0 t1");
    });
}

#[test]
fn the_assignment_follows_topics_that_are_created_grown_and_recreated() {
    story(|s| {
        let a = member("a");
        assert_eq!(s.told(a.subscribe(&["v"])), "1:");
        s.change_topics(|topics| topics.set("v", 1));
        assert_eq!(s.told(a.beat()), "2: v0");
        s.change_topics(|topics| topics.set("unrelated", 1));
        assert_eq!(s.unchanged(|s| s.told(a.at(2).beat())), "2");
        s.change_topics(|topics| topics.set("v", 2));
        assert_eq!(s.told(a.at(2).beat()), "3: v0 v1");

        s.change_topics(|topics| {
            topics.delete("v");
            topics.set("v", 1);
        });
        assert_eq!(s.told(a.at(3).beat()), "3:");
        assert_eq!(s.owning(&a.at(3), ""), "4: v0");
    });
}

#[test]
fn a_pattern_matches_whole_names() {
    let rows = [
        ("a", "1: a0"),
        ("a|b", "1: a0"),
        ("a.*", "1: a0 a.b0 a-b0"),
        (r"\Qa.b\E", "1: a.b0"),
        (r"(?i)A\Wb", "1: a.b0 a-b0"),
        (r"^\w\.[[:alpha:]]$", "1: a.b0"),
        (r"a\\Q", "1:"),
    ];
    for (pattern, told) in rows {
        story(|s| {
            s.change_topics(|topics| ["a", "a.b", "a-b"].iter().for_each(|name| topics.set(name, 1)));
            assert_eq!(s.told(matching(pattern, member("a").subscribe(&[]))), told, "{pattern}");
        });
    }
}

#[test]
fn a_pattern_adds_to_the_names_picks_up_new_topics_and_can_be_dropped() {
    story(|s| {
        let a = member("a");
        assert_eq!(s.told(matching("v.*", a.subscribe(&["u"]))), "1: u0 u1");
        s.change_topics(|topics| topics.set("vv", 1));
        assert_eq!(s.told(a.beat()), "2: u0 u1 vv0");
        assert_eq!(s.told(matching("", a.at(2).beat())), "2: u0 u1");
    });
}

#[test]
fn the_range_assignor_lines_topics_up_for_joins() {
    story(|s| {
        s.change_topics(|topics| topics.set("u", 4));
        let (a, b) = (member("a"), member("b"));
        s.beat(Beat { server_assignor: Some("range".into()), ..a.subscribe(&["t", "u"]) });
        s.beat(b.subscribe(&["t", "u"]));
        assert_eq!(s.told(a.beat()), "1: t0 t1 u0 u1");
    });
}

#[test]
fn only_an_empty_group_changes_type_and_it_keeps_its_offsets() {
    story(|s| {
        let (a, b) = s.stable_pair(DYNAMIC);
        s.commit(&a, "t0", 5);
        let c = member("c");
        assert_eq!(s.unchanged(|s| s.told(c.subscribe(&["u"]))), "GROUP_ID_NOT_FOUND");
        s.leave(&[&a, &b]);
        assert_eq!(s.told(c.subscribe(&["u"])), "4: u0 u1");

        s.unchanged(|s| {
            assert_eq!(s.join_now(9, Who::nobody().join()).error_code, E::INCONSISTENT_GROUP_PROTOCOL);
            assert_eq!(s.heartbeat(&c.at(4)), E::UNKNOWN_MEMBER_ID);
        });
        s.beat(c.at(-1).beat());
        assert_eq!(s.join_now(3, Who::nobody().join()).generation_id, 6);
        assert_eq!(s.offset("t0"), 5);
    });
}

#[test]
fn facts_are_as_small_as_the_change() {
    timed_story(undelayed(), |s| {
        s.change_topics(|topics| topics.set("wide", 2_000));
        s.beat(member("a").subscribe(&["wide"]));
        let before = s.log.len();
        s.change_topics(|topics| topics.set("wide", 2_001));
        assert_eq!(s.beat(member("a").beat()).member_epoch, 2);
        assert!(s.log[before..].concat().len() < 100);
    });
}
