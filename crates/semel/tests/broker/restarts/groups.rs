//! Membership and committed offsets.

use wire::messages::list_groups::ListGroupsRequest;

use super::through_each_recovery;

#[test]
fn members_carry_on_without_a_rebalance() {
    through_each_recovery(|mut semel, restart| {
        let partition = semel.partition();
        let (classic, consumer) = (semel.classic_member(), semel.consumer_member(&partition));
        semel.commit_offset(&classic, &partition, 7).unwrap();
        restart(&mut semel);

        assert_eq!(semel.heartbeat(&classic), Ok(()));
        assert_eq!(semel.sync(&classic, &[]), Ok("everything".into()));
        assert_eq!(semel.committed_offset(&classic, &partition), Ok(7));
        assert_eq!(semel.beat(&consumer.consumer_heartbeat()).unwrap().member_epoch, consumer.generation);
        assert_eq!(semel.commit_offset(&consumer, &partition, 8), Ok(()));
    });
}

#[test]
fn a_deleted_group_stays_deleted() {
    through_each_recovery(|mut semel, restart| {
        let (partition, group) = (semel.partition(), semel.new_group());
        semel.commit_offset(&group, &partition, 7).unwrap();
        semel.delete_group(&group.group).unwrap();
        restart(&mut semel);

        assert_eq!(semel.listed_group(&group.group, &ListGroupsRequest::default()), None);
        assert_eq!(semel.committed_offset(&group, &partition), Ok(-1));
    });
}
