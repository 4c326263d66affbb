//! Classic groups.

use semel_rules::groups::GroupSettings;
use wire::ErrorCode as E;
use wire::messages::join_group::JoinGroupRequest;
use wire::messages::leave_group::LeaveGroupRequest;
use wire::messages::sync_group::SyncGroupRequest;

use crate::requests::{OK, REBALANCE_MS, SESSION_MS, Who, subscription};
use crate::shard::{GROUP, story, timed_story, undelayed};

const DYNAMIC: [Option<&str>; 2] = [None, None];
const STATIC: [Option<&str>; 2] = [Some("one"), Some("two")];

#[test]
fn a_new_member_is_told_its_id_before_it_joins() {
    story(|s| {
        let invited = s.unchanged(|s| s.join_now(4, Who::nobody().join()));
        assert_eq!(invited.error_code, E::MEMBER_ID_REQUIRED);
        assert!(invited.member_id.starts_with("app-"));

        let joined = s.join_now(4, Who::named(&invited.member_id, -1).join());
        assert_eq!((joined.error_code, joined.generation_id), (OK, 1));
        assert_eq!(joined.leader, invited.member_id);
        assert_eq!(joined.protocol_name.as_deref(), Some("range"));
        assert_eq!(joined.members[0].metadata, subscription("t"));
    });
}

#[test]
fn an_unused_id_holds_up_a_rebalance_until_it_lapses() {
    timed_story(undelayed(), |s| {
        let (a, b) = s.stable_pair(DYNAMIC);
        let unused = Who::named(&s.join_now(5, Who::nobody().join()).member_id, -1);
        let ticket = s.join(5, a.join());
        s.join(5, b.join());
        s.wait(SESSION_MS - 1);
        assert_eq!(s.answer(ticket), None);
        s.wait(1);
        assert_eq!(s.joined(ticket).members.len(), 2);
        assert_eq!(s.join_now(5, unused.join()).error_code, E::UNKNOWN_MEMBER_ID);
    });
}

#[test]
fn the_first_rebalance_lingers_while_members_arrive() {
    for (arrivals_ms, ends_ms) in [(vec![], 3_000), (vec![2_000], 6_000), (vec![2_500; 11], REBALANCE_MS)] {
        timed_story(GroupSettings::default(), |s| {
            let first = s.join(3, Who::nobody().join());
            for gap_ms in &arrivals_ms {
                s.wait(*gap_ms);
                s.join(3, Who::nobody().join());
            }
            s.wait(ends_ms - s.now_ms - 1);
            assert_eq!(s.answer(first), None);
            s.wait(1);
            assert_eq!(s.joined(first).members.len(), arrivals_ms.len() + 1);
        });
    }
}

#[test]
fn followers_wait_for_the_leaders_assignment() {
    story(|s| {
        let (a, b) = s.joined_pair(DYNAMIC);
        let waiting = s.sync(b.sync(&[(&b, "only the leader assigns")]));
        assert_eq!(s.answer(waiting), None);
        assert_eq!(s.sync_now(a.sync(&[(&b, "B"), (&Who::named("x", 2), "X")])).assignment, "");
        assert_eq!(s.synced(waiting).assignment, "B");
        assert_eq!(s.unchanged(|s| s.sync_now(a.sync(&[(&a, "too late")]))).assignment, "");
        assert_eq!((s.heartbeat(&a), s.heartbeat(&b)), (OK, OK));
    });
}

#[test]
fn a_wrong_join_changes_nothing() {
    story(|s| {
        let (a, _) = s.stable_pair(STATIC);
        let new = || Who::nobody().join();
        let rows = [
            (JoinGroupRequest { group_id: String::new(), ..new() }, E::INVALID_GROUP_ID),
            (JoinGroupRequest { session_timeout_ms: 5_999, ..new() }, E::INVALID_SESSION_TIMEOUT),
            (JoinGroupRequest { session_timeout_ms: 1_800_001, ..new() }, E::INVALID_SESSION_TIMEOUT),
            (JoinGroupRequest { protocol_type: "connect".into(), ..new() }, E::INCONSISTENT_GROUP_PROTOCOL),
            (
                JoinGroupRequest { group_id: "new".into(), protocol_type: String::new(), ..new() },
                E::INCONSISTENT_GROUP_PROTOCOL,
            ),
            (JoinGroupRequest { group_id: "new".into(), ..a.join() }, E::UNKNOWN_MEMBER_ID),
            (Who::nobody().join_offering(&[]), E::INCONSISTENT_GROUP_PROTOCOL),
            (Who::nobody().join_offering(&["sticky"]), E::INCONSISTENT_GROUP_PROTOCOL),
            (Who::nobody().join_offering(&["range"; 65]), E::INCONSISTENT_GROUP_PROTOCOL),
            (Who::named("x", 2).join(), E::UNKNOWN_MEMBER_ID),
            (a.as_instance("three").join(), E::UNKNOWN_MEMBER_ID),
            (a.as_instance("two").join(), E::FENCED_INSTANCE_ID),
        ];
        for (request, error) in rows {
            assert_eq!(s.unchanged(|s| s.join_now(9, request.clone())).error_code, error, "{request:?}");
        }
    });
}

#[test]
fn a_wrong_sync_or_heartbeat_changes_nothing() {
    story(|s| {
        assert_eq!(s.heartbeat(&Who::named("x", 1)), E::UNKNOWN_MEMBER_ID);
        let (a, _) = s.joined_pair(STATIC);
        let rows = [
            (a.at(1), E::ILLEGAL_GENERATION),
            (a.at(3), E::ILLEGAL_GENERATION),
            (Who::named("x", 2), E::UNKNOWN_MEMBER_ID),
            (a.as_instance("two"), E::FENCED_INSTANCE_ID),
        ];
        s.unchanged(|s| {
            for (who, error) in rows {
                assert_eq!((s.sync_now(who.sync(&[])).error_code, s.heartbeat(&who)), (error, error));
            }
            let other = SyncGroupRequest { protocol_name: Some("sticky".into()), ..a.sync(&[]) };
            assert_eq!(s.sync_now(other).error_code, E::INCONSISTENT_GROUP_PROTOCOL);
        });
    });
}

#[test]
fn members_vote_among_the_protocols_that_all_support() {
    timed_story(GroupSettings::default(), |s| {
        let offers = [&["x", "z", "y"][..], &["x", "y", "z"], &["y", "z"]];
        let tickets = offers.map(|offer| {
            s.join(3, JoinGroupRequest { protocol_type: "connect".into(), ..Who::nobody().join_offering(offer) })
        });
        s.wait(6_000);
        let reply = s.joined(tickets[2]);
        assert_eq!(reply.protocol_name.as_deref(), Some("y"));
        assert_eq!(reply.protocol_type.as_deref(), Some("connect"));
        assert_eq!(reply.leader, s.admitted(tickets[0]).id);
        assert_eq!(reply.members, []);
    });
}

#[test]
fn a_repeated_join_gets_the_same_generation_unless_a_stable_leader_sends_it() {
    story(|s| {
        let (a, b) = s.joined_pair(DYNAMIC);
        assert_eq!(s.unchanged(|s| s.join_now(5, a.join())).members.len(), 2);
        s.sync(a.sync(&[]));
        assert_eq!(s.unchanged(|s| s.join_now(5, b.join())).generation_id, 2);
        s.join(5, a.join());
        assert_eq!(s.heartbeat(&b), E::REBALANCE_IN_PROGRESS);
        assert_eq!(s.sync_now(b.sync(&[])).error_code, E::REBALANCE_IN_PROGRESS);
    });
}

#[test]
fn a_cooperative_member_starts_the_second_round_by_changing_its_metadata() {
    story(|s| {
        let (a, b) = s.stable_pair(DYNAMIC);
        let mut after_revoking = b.join();
        after_revoking.protocols[0].metadata = "owns less".into();
        let ticket = s.join(9, after_revoking);
        // The others carry on with what they keep.
        assert_eq!(s.commit(&a, "t0", 5), OK);
        let led = s.join_now(9, a.join());
        assert!(led.members.iter().any(|m| m.member_id == b.id && m.metadata == "owns less"));
        assert_eq!(s.admitted(ticket).epoch, 3);
    });
}

#[test]
fn a_parked_request_is_released_by_its_retry_or_by_a_new_rebalance() {
    story(|s| {
        let (_, b) = s.joined_pair(DYNAMIC);
        let syncs = [s.sync(b.sync(&[])), s.sync(b.sync(&[]))];
        assert_eq!(s.synced(syncs[0]).error_code, E::REBALANCE_IN_PROGRESS);
        s.join(3, Who::nobody().join());
        assert_eq!(s.synced(syncs[1]).error_code, E::REBALANCE_IN_PROGRESS);

        let joins = [s.join(3, b.join()), s.join(3, b.join())];
        assert_eq!(s.joined(joins[0]).error_code, E::REBALANCE_IN_PROGRESS);
        s.leave(&[&b]);
        assert_eq!(s.joined(joins[1]).error_code, E::UNKNOWN_MEMBER_ID);
    });
}

#[test]
fn a_silent_member_is_removed_when_its_session_ends() {
    timed_story(undelayed(), |s| {
        let (a, b) = s.stable_pair(DYNAMIC);
        s.wait(SESSION_MS - 1);
        assert_eq!(s.commit(&b, "t0", 1), OK, "a commit counts as a heartbeat");
        assert_eq!(s.group_state(), "Stable");
        s.wait(1);
        assert_eq!((s.heartbeat(&a), s.heartbeat(&b)), (E::UNKNOWN_MEMBER_ID, E::REBALANCE_IN_PROGRESS));
        assert_eq!(s.join_now(5, b.join()).leader, b.id);
    });
}

#[test]
fn a_member_that_only_heartbeats_is_left_out_at_the_rebalance_timeout() {
    timed_story(undelayed(), |s| {
        let (a, b) = s.stable_pair(DYNAMIC);
        let ticket = s.join(5, a.join());
        s.keep_alive(&[&b], REBALANCE_MS - 1_000);
        assert_eq!(s.answer(ticket), None, "a parked member outlives its session");
        s.wait(1_000);
        assert_eq!(s.joined(ticket).members.len(), 1);
        assert_eq!(s.heartbeat(&b), E::UNKNOWN_MEMBER_ID);
    });
}

#[test]
fn version_0_rebalances_within_the_session_timeout() {
    timed_story(undelayed(), |s| {
        let old = || JoinGroupRequest { rebalance_timeout_ms: -1, ..Who::nobody().join() };
        let first = s.join(0, old());
        let a = s.admitted(first);
        let second = s.join(0, old());
        s.keep_alive(&[&a], SESSION_MS - 1_000);
        assert_eq!(s.answer(second), None);
        s.wait(1_000);
        assert_eq!(s.admitted(second).epoch, 2);
    });
}

#[test]
fn a_newcomer_is_dropped_after_five_minutes_of_waiting() {
    timed_story(undelayed(), |s| {
        let first = s.join(3, JoinGroupRequest { rebalance_timeout_ms: i32::MAX, ..Who::nobody().join() });
        let a = s.admitted(first);
        let second = s.join(3, Who::nobody().join());
        s.keep_alive(&[&a], 300_000);
        assert_eq!(s.joined(second).error_code, E::UNKNOWN_MEMBER_ID);
    });
}

#[test]
fn a_leader_that_never_assigns_is_removed() {
    timed_story(undelayed(), |s| {
        let (a, b) = s.joined_pair(DYNAMIC);
        let waiting = s.sync(b.sync(&[]));
        s.keep_alive(&[&a], REBALANCE_MS);
        assert_eq!(s.synced(waiting).error_code, E::REBALANCE_IN_PROGRESS);
        assert_eq!((s.heartbeat(&a), s.heartbeat(&b)), (E::UNKNOWN_MEMBER_ID, E::REBALANCE_IN_PROGRESS));
    });
}

#[test]
fn a_static_member_returns_without_a_rebalance_and_fences_its_old_self() {
    story(|s| {
        let (a, b) = s.stable_pair(STATIC);
        let ticket = s.join(9, Who::nobody().as_instance("two").join());
        let successor = s.admitted(ticket).as_instance("two");
        assert!(successor.id.starts_with("two-") && successor.id != b.id);
        assert_eq!(s.sync_now(successor.sync(&[])).assignment, "B");
        assert_eq!((s.heartbeat(&a), s.heartbeat(&b)), (OK, E::FENCED_INSTANCE_ID));
    });
}

#[test]
fn a_returning_static_leader_does_not_assign() {
    story(|s| {
        let (a, _) = s.stable_pair(STATIC);
        let old_style = s.join_now(8, Who::nobody().as_instance("one").join());
        assert_eq!((&old_style.leader, old_style.members.len()), (&a.id, 0));

        let reply = s.join_now(9, Who::nobody().as_instance("one").join());
        assert!(reply.skip_assignment);
        assert_eq!((&reply.leader, reply.members.len(), reply.generation_id), (&reply.member_id, 2, 2));
    });
}

#[test]
fn a_static_member_returning_midway_causes_a_rebalance() {
    story(|s| {
        let (a, b) = s.joined_pair(STATIC);
        let parked = s.sync(b.sync(&[]));
        let successor = s.join(9, Who::nobody().as_instance("two").join());
        assert_eq!(s.synced(parked).error_code, E::FENCED_INSTANCE_ID);
        s.join(9, a.join());
        assert_eq!(s.admitted(successor).epoch, 3);
    });
}

#[test]
fn a_static_member_that_changes_the_protocol_causes_a_rebalance() {
    story(|s| {
        let one = Who::nobody().as_instance("one");
        let ticket = s.join(9, one.join_offering(&["range", "sticky"]));
        s.sync(s.admitted(ticket).sync(&[]));
        let reply = s.join_now(9, one.join_offering(&["sticky"]));
        assert_eq!((reply.generation_id, reply.protocol_name.as_deref()), (2, Some("sticky")));
    });
}

#[test]
fn a_static_member_keeps_its_place_through_a_rebalance_it_missed() {
    timed_story(undelayed(), |s| {
        let (a, b) = s.stable_pair(STATIC);
        let ticket = s.join(9, a.join());
        s.keep_alive(&[&b], REBALANCE_MS);
        assert_eq!(s.joined(ticket).members.len(), 2);
        assert_eq!(s.heartbeat(&b), E::ILLEGAL_GENERATION);
    });
}

#[test]
fn a_batch_leave_answers_for_each_member_and_rebalances_once() {
    story(|s| {
        let (a, b) = s.stable_pair(STATIC);
        let wrong = [&Who::named("x", 0), &a.as_instance("two"), &Who::nobody().as_instance("three")];
        assert_eq!(
            s.unchanged(|s| s.leave(&wrong)),
            [E::UNKNOWN_MEMBER_ID, E::FENCED_INSTANCE_ID, E::UNKNOWN_MEMBER_ID]
        );
        assert_eq!(s.leave(&[&Who::nobody().as_instance("one"), &b, &b]), [OK, OK, E::UNKNOWN_MEMBER_ID]);
        assert_eq!(s.group_state(), "Empty");
        assert_eq!(s.join_now(3, Who::nobody().join()).generation_id, 4);
    });
}

#[test]
fn an_old_leave_carries_its_error_at_the_top() {
    story(|s| {
        let (a, _) = s.stable_pair(DYNAMIC);
        let request = LeaveGroupRequest { group_id: GROUP.into(), member_id: a.id, members: Vec::new() };
        for error in [OK, E::UNKNOWN_MEMBER_ID] {
            assert_eq!(s.call(2, |leader, cx| leader.leave_group(cx, &request)).error_code, error);
        }
        assert_eq!(s.group_state(), "PreparingRebalance");
    });
}

#[test]
fn a_full_group_refuses_newcomers_and_shrinks_to_a_lowered_limit() {
    timed_story(GroupSettings { max_size: 2, ..undelayed() }, |s| {
        let (a, _) = s.stable_pair([None, Some("two")]);
        assert_eq!(s.unchanged(|s| s.join_now(5, Who::nobody().join())).error_code, E::GROUP_MAX_SIZE_REACHED);
        let returned = s.join(9, Who::nobody().as_instance("two").join());
        let b = s.admitted(returned).as_instance("two");

        s.settings.max_size = 1;
        s.fail_over();
        let seated = s.join(9, b.join());
        assert_eq!(s.join_now(9, a.join()).error_code, E::GROUP_MAX_SIZE_REACHED);
        s.wait(SESSION_MS);
        assert_eq!(s.joined(seated).members.len(), 1);
    });
}

#[test]
fn a_new_leader_finishes_a_rebalance_without_reusing_a_generation() {
    story(|s| {
        let (a, b) = s.joined_pair(DYNAMIC);
        let parked = s.sync(b.sync(&[]));
        s.fail_over();
        assert_eq!(s.synced(parked).error_code, E::NOT_COORDINATOR);
        s.sync(a.sync(&[(&b, "B")]));
        assert_eq!(s.sync_now(b.sync(&[])).assignment, "B");

        let parked = s.join(5, a.join());
        s.fail_over();
        assert_eq!(s.joined(parked).error_code, E::NOT_COORDINATOR);
        s.join(5, a.join());
        assert_eq!(s.join_now(5, b.join()).generation_id, 3);
    });
}

#[test]
fn a_new_leader_gives_members_a_whole_session_to_find_it() {
    timed_story(undelayed(), |s| {
        s.stable_pair(DYNAMIC);
        s.wait(SESSION_MS - 1);
        s.fail_over();
        s.wait(SESSION_MS - 1);
        assert_eq!(s.group_state(), "Stable");
        s.wait(1);
        assert_eq!(s.group_state(), "Empty");
    });
}
