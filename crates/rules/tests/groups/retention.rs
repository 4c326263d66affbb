//! How offsets and groups go away.

use semel_rules::groups::{GroupSettings, TopicLookup};
use wire::ErrorCode as E;
use wire::messages::join_group::JoinGroupRequest;
use wire::messages::offset_commit::OffsetCommitRequest;

use crate::requests::{OK, Who};
use crate::shard::{DAY_MS, Shard, story, timed_story, undelayed};

const MINUTE_MS: i64 = 60_000;

/// Forms a stable group of two members that read `t`.
type Form = fn(&mut Shard) -> (Who, Who);
const BOTH_TYPES: [Form; 2] = [|s| s.stable_pair([None, None]), |s| s.consumer_pair([None, None])];

fn one_minute_retention() -> GroupSettings {
    GroupSettings { offsets_retention_minutes: 1, offsets_retention_check_interval_ms: 1_000, ..undelayed() }
}

#[test]
fn deleting_an_offset_a_group_or_a_topic_deletes_what_is_staged() {
    let deletions: [fn(&mut Shard); 3] = [
        |s| assert_eq!(s.delete_offset("t0"), OK),
        |s| assert_eq!(s.delete_group(), OK),
        |s| s.change_topics(|topics| topics.delete("t")),
    ];
    for delete in deletions {
        story(|s| {
            s.commit(&Who::nobody(), "t0", 5);
            s.stage(7, "t0", 10);
            delete(s);
            assert!(!s.leader.has_staged(7));
            s.end(7, true);
            assert_eq!(s.fetch(9, &s.fetch_request("t0"), true), [(-1, OK)]);
        });
    }
}

#[test]
fn a_topic_recreated_unseen_inherits_no_offsets() {
    story(|s| {
        s.commit(&Who::nobody(), "t0", 5);
        s.stage(7, "t1", 10);
        s.stage(8, "u0", 20);
        s.catalog.delete("t");
        s.catalog.set("t", 4);
        assert_eq!(s.fetch(9, &s.fetch_request("t0 t1"), true), [(-1, OK); 2]);
        s.fail_over();
        assert_eq!((s.leader.has_staged(7), s.leader.has_staged(8)), (false, true));
    });
}

#[test]
fn a_leader_whose_catalog_lags_keeps_the_offsets_of_newer_topics() {
    story(|s| {
        let lagging = s.catalog.clone();
        s.change_topics(|topics| topics.set("v", 1));
        s.commit(&Who::nobody(), "v0", 5);
        let current = std::mem::replace(&mut s.catalog, lagging);
        s.unchanged(Shard::fail_over);
        assert_eq!(s.leader.state().catalog_version(), current.version());
        s.change_topics(|topics| *topics = current);
        assert_eq!(s.offset("v0"), 5);
    });
}

#[test]
fn offsets_in_use_cannot_be_deleted() {
    for form in BOTH_TYPES {
        story(|s| {
            assert_eq!((s.delete_offset("t0"), s.delete_group()), (E::GROUP_ID_NOT_FOUND, E::GROUP_ID_NOT_FOUND));
            let (a, b) = form(s);
            s.commit(&a, "t0", 1);
            s.commit(&a, "u0", 2);
            s.unchanged(|s| {
                assert_eq!(s.delete_offset("t0"), E::GROUP_SUBSCRIBED_TO_TOPIC);
                assert_eq!(s.delete_offset("u2"), E::UNKNOWN_TOPIC_OR_PARTITION);
                assert_eq!(s.delete_offset("u1"), OK);
                assert_eq!(s.delete_group(), E::NON_EMPTY_GROUP);
            });
            assert_eq!((s.delete_offset("u0"), s.offset("u0")), (OK, -1));
            s.leave(&[&a, &b]);
            assert_eq!((s.delete_group(), s.offset("t0")), (OK, -1));
        });
    }
}

#[test]
fn members_whose_subscription_is_unreadable_protect_every_offset() {
    for (protocol_type, error) in [("consumer", E::GROUP_SUBSCRIBED_TO_TOPIC), ("connect", E::NON_EMPTY_GROUP)] {
        timed_story(one_minute_retention(), |s| {
            let mut join = JoinGroupRequest { protocol_type: protocol_type.into(), ..Who::nobody().join() };
            join.protocols[0].metadata = "?".into();
            let ticket = s.join(3, join);
            let a = s.admitted(ticket);
            s.sync(a.sync(&[]));
            s.commit(&a, "u0", 1);
            s.keep_alive(&[&a], 2 * MINUTE_MS);
            assert_eq!((s.delete_offset("u0"), s.offset("u0")), (error, 1));
        });
    }
}

#[test]
fn without_members_each_offset_expires_on_its_own_and_the_group_with_the_last() {
    timed_story(undelayed(), |s| {
        s.commit(&Who::nobody(), "t0", 1);
        s.wait(DAY_MS);
        s.commit(&Who::nobody(), "t1", 2);
        s.fail_over();
        s.wait(DAY_MS);
        assert_eq!(s.leader.next_deadline(), Some(7 * DAY_MS), "an idle group is not polled");
        s.wait(5 * DAY_MS - 1);
        assert_eq!(s.offset("t0"), 1);
        s.wait(1);
        assert_eq!((s.offset("t0"), s.offset("t1")), (-1, 2));
        s.wait(DAY_MS);
        assert_eq!(s.group_state(), "Dead");
    });
}

#[test]
fn subscribed_offsets_last_until_a_retention_after_the_last_member() {
    for form in BOTH_TYPES {
        timed_story(GroupSettings { consumer_session_timeout_ms: 600_000, ..one_minute_retention() }, |s| {
            let (a, b) = form(s);
            s.commit(&a, "t0", 1);
            s.commit(&a, "u0", 2);
            s.keep_alive(&[&a, &b], 2 * MINUTE_MS);
            assert_eq!((s.offset("t0"), s.offset("u0")), (1, -1));
            s.leave(&[&a, &b]);
            s.fail_over();
            s.wait(MINUTE_MS - 1);
            assert_eq!(s.offset("t0"), 1);
            s.wait(1);
            assert_eq!(s.group_state(), "Dead");
        });
    }
}

#[test]
fn expiry_spares_an_offset_or_a_group_with_something_staged() {
    timed_story(one_minute_retention(), |s| {
        s.commit(&Who::nobody(), "t0", 1);
        s.commit(&Who::nobody(), "t1", 2);
        s.stage(7, "t0", 10);
        s.stage(8, "t2", 20);
        s.wait(2 * MINUTE_MS);
        assert_eq!((s.offset("t0"), s.offset("t1")), (1, -1));
        s.end(7, false);
        s.wait(1_000);
        assert_eq!((s.offset("t0"), s.group_state().as_str()), (-1, "Empty"));
        s.end(8, false);
        s.wait(1_000);
        assert_eq!(s.group_state(), "Dead");
    });
}

#[test]
fn an_old_client_may_choose_its_own_retention() {
    timed_story(one_minute_retention(), |s| {
        for (label, retention_time_ms) in [("t0", 5_000), ("t1", DAY_MS)] {
            let request = s.commit_request(&Who::nobody(), &[(label, 1)]);
            s.send_commit(2, &OffsetCommitRequest { retention_time_ms, ..request });
        }
        s.wait(5_000);
        assert_eq!(s.offset("t0"), -1);
        s.wait(DAY_MS - 5_001);
        assert_eq!(s.offset("t1"), 1);
    });
}
