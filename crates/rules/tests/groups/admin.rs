//! Listing and describing groups.

use wire::ErrorCode as E;
use wire::messages::consumer_group_describe::Assignment;
use wire::messages::consumer_group_heartbeat::ConsumerGroupHeartbeatRequest;
use wire::messages::list_groups::ListGroupsRequest;
use wire::messages::offset_commit::OffsetCommitRequest;

use crate::requests::{OK, Who, subscription};
use crate::shard::{GROUP, story};

#[test]
fn groups_are_listed_by_state_and_type() {
    story(|s| {
        s.stable_pair([None, None]);
        s.beat(ConsumerGroupHeartbeatRequest { group_id: "h".into(), ..Who::named("a", 0).subscribe(&["t"]) });
        s.send_commit(
            9,
            &OffsetCommitRequest { group_id: "i".into(), ..s.commit_request(&Who::nobody(), &[("t0", 1)]) },
        );

        let (g, h, i) = ("g classic consumer Stable", "h consumer consumer Stable", "i classic  Empty");
        let rows = [
            ("", "", vec![g, h, i]),
            ("stable", "", vec![g, h]),
            ("", "Classic", vec![g, i]),
            ("Dead EMPTY", "classic consumer", vec![i]),
            ("", "share", vec![]),
        ];
        for (states, types, expected) in rows {
            let [states_filter, types_filter] =
                [states, types].map(|list| list.split_whitespace().map(str::to_owned).collect());
            let listed = s.leader.list_groups(&ListGroupsRequest { states_filter, types_filter });
            let lines =
                listed.iter().map(|g| format!("{} {} {} {}", g.group_id, g.group_type, g.protocol_type, g.group_state));
            assert_eq!(lines.collect::<Vec<_>>(), expected);
        }
    });
}

#[test]
fn a_classic_group_shows_its_assignment_only_when_stable() {
    story(|s| {
        let (a, _) = s.joined_pair([Some("one"), Some("two")]);
        let group = s.call(5, |leader, cx| leader.describe_group(cx, GROUP));
        assert_eq!(
            [group.group_state, group.protocol_type, group.protocol_data],
            ["CompletingRebalance", "consumer", ""]
        );
        assert_eq!(group.members[0].member_metadata, "");

        s.sync(a.sync(&[(&a, "A")]));
        let group = s.call(5, |leader, cx| leader.describe_group(cx, GROUP));
        assert_eq!([group.group_state, group.protocol_data], ["Stable", "range"]);
        let member = &group.members[0];
        assert_eq!([&member.member_id, &member.client_id, &member.client_host], [&a.id, "app", "/127.0.0.1"]);
        assert_eq!(member.group_instance_id, a.instance);
        assert_eq!(member.member_metadata, subscription("t"));
        assert_eq!(member.member_assignment, "A");
    });
}

#[test]
fn a_consumer_group_shows_where_each_member_is_and_where_it_is_going() {
    story(|s| {
        s.beat(Who::named("a", 0).subscribe(&["u"]));
        s.beat(Who::named("b", 0).subscribe(&["u"]));
        let group = s.call(1, |leader, cx| leader.consumer_group_describe(cx, GROUP));
        assert_eq!([group.group_state, group.assignor_name], ["Reconciling", "uniform"]);
        assert_eq!((group.group_epoch, group.assignment_epoch), (2, 2));

        let a = &group.members[0];
        let shown = |assignment: &Assignment| {
            let topic = &assignment.topic_partitions[0];
            format!("{} {:?}", topic.topic_name, topic.partitions)
        };
        assert_eq!([shown(&a.assignment), shown(&a.target_assignment)], ["u [0, 1]", "u [0]"]);
        assert_eq!((a.member_epoch, a.member_type), (1, 1));
        assert_eq!(a.subscribed_topic_names, ["u"]);
    });
}

#[test]
fn a_missing_group_or_one_of_the_other_type_is_not_found() {
    story(|s| {
        s.consumer_pair([None, None]);
        s.send_commit(
            9,
            &OffsetCommitRequest { group_id: "h".into(), ..s.commit_request(&Who::nobody(), &[("t0", 1)]) },
        );
        for group_id in [GROUP, "missing"] {
            for (version, error) in [(5, OK), (6, E::GROUP_ID_NOT_FOUND)] {
                let group = s.call(version, |leader, cx| leader.describe_group(cx, group_id));
                assert_eq!((group.error_code, group.group_state.as_str()), (error, "Dead"));
            }
        }
        for (group_id, error) in
            [("h", E::GROUP_ID_NOT_FOUND), ("missing", E::GROUP_ID_NOT_FOUND), ("", E::INVALID_GROUP_ID)]
        {
            assert_eq!(s.call(1, |leader, cx| leader.consumer_group_describe(cx, group_id)).error_code, error);
        }
    });
}
