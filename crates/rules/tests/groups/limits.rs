//! A shard that holds its share of groups.

use semel_rules::groups::GroupSettings;
use semel_rules::limits::Limit;
use semel_rules::settings::Settings;
use wire::ErrorCode;
use wire::messages::offset_commit::OffsetCommitRequest;

use crate::requests::{OK, Who};
use crate::shard::{PRODUCERS, timed_story, undelayed};

const FULL: ErrorCode = ErrorCode::POLICY_VIOLATION;

fn one_group() -> GroupSettings {
    GroupSettings { max_groups: Limit::groups(&Settings { max_groups: 1, ..Settings::default() }), ..undelayed() }
}

#[test]
fn no_request_creates_a_group_until_another_is_deleted() {
    timed_story(one_group(), |s| {
        let commit = s.commit_request(&Who::nobody(), &[("t0", 1)]);
        assert_eq!(s.send_commit(9, &OffsetCommitRequest { group_id: "other".into(), ..commit.clone() }), [OK]);
        s.unchanged(|s| {
            assert_eq!(s.send_commit(9, &commit), [FULL]);
            assert_eq!(s.send_staged(4, PRODUCERS[0], &commit), [FULL]);
            assert_eq!([3, 9].map(|version| s.join_now(version, Who::nobody().join()).error_code), [FULL; 2]);
            assert_eq!(s.beat(Who::named("a", 0).subscribe(&["t"])).error_code, FULL);
        });
        assert!(s.leader.take_past_limit().unwrap().message.contains("semel.max.groups"));
        assert_eq!(s.call(2, |leader, _| leader.delete_group("other")).error_code, OK);
        assert_eq!(s.send_commit(9, &commit), [OK]);
    });
}

#[test]
fn a_group_in_a_full_shard_takes_members_and_offsets() {
    timed_story(one_group(), |s| {
        let (a, _) = s.stable_pair([None, None]);
        assert_eq!(s.commit(&a, "t0", 1), OK);
        assert_eq!(s.leader.take_past_limit(), None);
    });
}
