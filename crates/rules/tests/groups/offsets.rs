//! Writing and reading offsets, plain and transactional.

use wire::ErrorCode as E;
use wire::messages::offset_commit::OffsetCommitRequest;
use wire::messages::offset_fetch::{OffsetFetchRequest, OffsetFetchRequestGroup, OffsetFetchRequestTopic};

use crate::requests::{OK, Who};
use crate::shard::{GROUP, Shard, story};

/// The answers to one commit sent as OffsetCommit v8 and v9, then TxnOffsetCommit v5 and v6.
/// A refused one must store nothing.
fn verdicts(s: &mut Shard, who: &Who, label: &str) -> [E; 4] {
    let request = s.commit_request(who, &[(label, 1)]);
    [8, 9, 5, 6].map(|version| {
        let facts = s.log.len();
        let errors = if version >= 8 { s.send_commit(version, &request) } else { s.send_staged(version, 7, &request) };
        assert_eq!(s.log.len() > facts, errors == [OK]);
        errors[0]
    })
}

#[test]
fn a_missing_group_is_created_only_by_a_commit_without_a_generation() {
    story(|s| {
        let (old, new) = (E::ILLEGAL_GENERATION, E::GROUP_ID_NOT_FOUND);
        assert_eq!(verdicts(s, &Who::named("x", 1), "t0"), [old, new, old, new]);
        assert_eq!(s.group_state(), "Dead");
        s.stage(7, "t0", 1);
        assert_eq!(s.group_state(), "Empty");
        assert_eq!(verdicts(s, &Who::nobody(), "t0"), [OK; 4]);
    });
}

#[test]
fn a_classic_group_fences_by_member_and_generation() {
    story(|s| {
        let (a, _) = s.stable_pair([Some("one"), Some("two")]);
        let unknown = E::UNKNOWN_MEMBER_ID;
        let rows = [
            (a.clone(), [OK; 4]),
            (Who::nobody(), [unknown, unknown, OK, OK]),
            (Who::named("x", 2), [unknown; 4]),
            (a.as_instance("two"), [E::FENCED_INSTANCE_ID; 4]),
            (a.at(1), [E::ILLEGAL_GENERATION; 4]),
            (a.at(3), [E::ILLEGAL_GENERATION; 4]),
            (a.at(-1), [E::ILLEGAL_GENERATION; 4]),
        ];
        for (who, expected) in rows {
            assert_eq!(verdicts(s, &who, "t0"), expected, "{who:?}");
        }
    });
}

#[test]
fn a_group_waiting_for_sync_takes_only_transactional_commits() {
    story(|s| {
        let (a, _) = s.joined_pair([None, None]);
        assert_eq!(verdicts(s, &a, "t0"), [E::REBALANCE_IN_PROGRESS, E::REBALANCE_IN_PROGRESS, OK, OK]);
    });
}

#[test]
fn a_consumer_group_accepts_an_old_epoch_for_a_partition_held_since() {
    story(|s| {
        let (a, b) = s.consumer_pair([None, None]);
        let (too_old, unknown) = (E::UNSUPPORTED_VERSION, E::UNKNOWN_MEMBER_ID);
        let accepted = [too_old, OK, OK, OK];
        let stale = [too_old, E::STALE_MEMBER_EPOCH, E::ILLEGAL_GENERATION, E::STALE_MEMBER_EPOCH];
        let rows = [
            (a.clone(), "t0", accepted),
            (a.clone(), "u0", accepted),
            (a.at(1), "t0", accepted),
            (a.at(1), "t2", stale),
            (b.at(1), "t2", stale),
            (a.at(3), "t0", stale),
            (Who::named("x", 2), "t0", [unknown; 4]),
            (Who::nobody(), "t0", [unknown, unknown, OK, OK]),
        ];
        for (who, label, expected) in rows {
            assert_eq!(verdicts(s, &who, label), expected, "{who:?} {label}");
        }
        let mixed = s.commit_request(&a.at(1), &[("t0", 1), ("t2", 1)]);
        assert_eq!(s.unchanged(|s| s.send_commit(9, &mixed)), [E::STALE_MEMBER_EPOCH; 2]);
    });
}

#[test]
fn an_old_epoch_covers_a_partition_being_revoked_but_not_one_that_came_back() {
    story(|s| {
        let (a, b) = s.consumer_pair([None, None]);
        s.beat(b.at(-1).beat());
        assert_eq!(s.told(a.beat()), "3: t0 t1 t2 t3");
        assert_eq!(s.commit(&a.at(1), "t2", 1), E::STALE_MEMBER_EPOCH);

        let unsubscribe = wire::messages::consumer_group_heartbeat::ConsumerGroupHeartbeatRequest {
            subscribed_topic_names: Some(Vec::new()),
            ..a.at(3).beat()
        };
        assert_eq!(s.told(unsubscribe), "3:");
        assert_eq!(s.commit(&a.at(1), "t0", 1), OK);
    });
}

#[test]
fn a_bad_partition_fails_alone() {
    story(|s| {
        let mut request = s.commit_request(&Who::nobody(), &[("t0", 1), ("t1", 2), ("t4", 3), ("v0", 4)]);
        request.topics[0].partitions[0].committed_metadata = Some("é".repeat(4_096));
        request.topics[1].partitions[0].committed_metadata = Some("e".repeat(4_097));
        let missing = E::UNKNOWN_TOPIC_OR_PARTITION;
        let by_name = [OK, E::OFFSET_METADATA_TOO_LARGE, missing, missing];
        let by_id = [OK, E::OFFSET_METADATA_TOO_LARGE, missing, E::UNKNOWN_TOPIC_ID];
        assert_eq!(s.send_commit(9, &request), by_name);
        assert_eq!(s.send_commit(10, &request), by_id);
        assert_eq!(s.send_staged(5, 7, &request), by_name);
        assert_eq!(s.send_staged(6, 7, &request), by_id);
        s.end(7, true);

        let fetch = s.fetch_request("t0 t1 v0");
        assert_eq!(s.fetch(9, &fetch, true), [(1, OK), (-1, OK), (-1, OK)]);
        assert_eq!(s.fetch(10, &fetch, true), [(1, OK), (-1, OK), (-1, E::UNKNOWN_TOPIC_ID)]);
    });
}

#[test]
fn only_a_plain_commit_may_use_the_empty_group_id() {
    story(|s| {
        let request = OffsetCommitRequest { group_id: String::new(), ..s.commit_request(&Who::nobody(), &[("t0", 1)]) };
        assert_eq!(s.send_staged(4, 7, &request), [E::INVALID_GROUP_ID]);
        assert_eq!(s.send_commit(2, &request), [OK]);
    });
}

#[test]
fn a_staged_offset_is_hidden_and_makes_its_partition_unstable() {
    story(|s| {
        s.commit(&Who::nobody(), "t0", 5);
        s.commit(&Who::nobody(), "t1", 6);
        s.stage(7, "t0", 10);
        s.stage(7, "t2", 11);
        let unstable = (-1, E::UNSTABLE_OFFSET_COMMIT);
        let named = s.fetch_request("t0 t1 t2");
        let all = OffsetFetchRequestGroup { topics: None, ..named.clone() };
        assert_eq!(s.fetch(8, &named, false), [(5, OK), (6, OK), (-1, OK)]);
        assert_eq!(s.fetch(8, &named, true), [unstable, (6, OK), unstable]);
        assert_eq!(s.fetch(8, &all, true), [unstable, (6, OK)]);
        s.end(7, true);
        assert_eq!(s.fetch(8, &all, true), [(10, OK), (6, OK), (11, OK)]);
    });
}

#[test]
fn the_single_group_layout_returns_what_was_committed() {
    story(|s| {
        let mut commit = s.commit_request(&Who::nobody(), &[("t0", 5)]);
        commit.topics[0].partitions[0].committed_leader_epoch = 3;
        commit.topics[0].partitions[0].committed_metadata = Some("note".into());
        s.send_commit(7, &commit);
        s.stage(7, "t1", 1);

        let topic = OffsetFetchRequestTopic { name: "t".into(), partition_indexes: vec![0, 1] };
        let request = OffsetFetchRequest {
            group_id: GROUP.into(),
            topics: Some(vec![topic]),
            groups: Vec::new(),
            require_stable: true,
        };
        let reply = s.call(7, |leader, cx| leader.offset_fetch_single(cx, &request));
        let [stored, staged] = &reply.topics[0].partitions[..] else { panic!("{reply:?}") };
        assert_eq!((stored.committed_offset, stored.committed_leader_epoch), (5, 3));
        assert_eq!(stored.metadata.as_deref(), Some("note"));
        assert_eq!((staged.committed_offset, staged.error_code), (-1, E::UNSTABLE_OFFSET_COMMIT));
    });
}

#[test]
fn a_fetch_from_a_consumer_member_needs_its_current_epoch() {
    story(|s| {
        s.consumer_pair([None, None]);
        let rows = [
            (Some("a"), 2, OK),
            (None, -1, OK),
            (Some("a"), 1, E::STALE_MEMBER_EPOCH),
            (Some("x"), 2, E::UNKNOWN_MEMBER_ID),
        ];
        for (member_id, member_epoch, error) in rows {
            let member_id = member_id.map(str::to_owned);
            let request = OffsetFetchRequestGroup { member_id, member_epoch, ..s.fetch_request("t0") };
            assert_eq!(s.call(9, |leader, cx| leader.offset_fetch(cx, &request, true)).error_code, error);
        }
    });
}

#[test]
fn the_commit_written_later_wins() {
    enum Step {
        Plain(i64),
        Stage(i64, i64),
        Commit(i64),
        Abort(i64),
    }
    use Step::*;
    let rows = [
        (vec![Stage(7, 10), Plain(20), Commit(7)], 20),
        (vec![Plain(20), Stage(7, 10), Commit(7)], 10),
        (vec![Plain(20), Stage(7, 10), Abort(7), Commit(7)], 20),
        (vec![Stage(7, 10), Stage(7, 5), Commit(7)], 5),
        (vec![Stage(7, 10), Plain(20), Stage(7, 15), Commit(7)], 15),
        (vec![Stage(7, 10), Stage(8, 20), Commit(8), Commit(7)], 20),
        (vec![Stage(7, 10), Stage(8, 20), Commit(7), Commit(8)], 20),
        (vec![Stage(7, 10), Stage(8, 20), Abort(8), Commit(7)], 10),
    ];
    for (row, (steps, offset)) in rows.iter().enumerate() {
        story(|s| {
            for step in steps {
                match *step {
                    Plain(offset) => assert_eq!(s.commit(&Who::nobody(), "t0", offset), OK),
                    Stage(producer_id, offset) => s.stage(producer_id, "t0", offset),
                    Commit(producer_id) => s.end(producer_id, true),
                    Abort(producer_id) => s.end(producer_id, false),
                }
            }
            assert_eq!(s.fetch(9, &s.fetch_request("t0"), true), [(*offset, OK)], "row {row}");
        });
    }
}

#[test]
fn one_marker_settles_every_group_of_its_producer_and_only_once() {
    story(|s| {
        let other = OffsetCommitRequest { group_id: "h".into(), ..s.commit_request(&Who::nobody(), &[("t0", 2)]) };
        s.stage(7, "t0", 1);
        s.send_staged(4, 7, &other);
        assert_eq!((s.leader.has_staged(7), s.leader.has_staged(8)), (true, false));
        s.end(7, true);
        assert!(!s.leader.has_staged(7));
        s.unchanged(|s| s.end(7, false));

        let other = OffsetFetchRequestGroup { group_id: "h".into(), ..s.fetch_request("t0") };
        assert_eq!((s.offset("t0"), s.fetch(9, &other, true)[0]), (1, (2, OK)));
    });
}
