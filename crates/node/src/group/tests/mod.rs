//! Orders of events that the simulator seldom draws, or whose harm it does not measure.

mod trio;

use std::sync::mpsc::TryRecvError;

use store::Kind;
use trio::{GROUP, Member, Trio, member_on};
use wire::ErrorCode;

use super::LONGEST_HOLD_TICKS;
use crate::{
    PartitionCommand,
    consensus::{Members, Recording},
    packet::{Letter, Message},
};

#[test]
fn a_leader_that_cannot_begin_to_serve_turns_commands_away() {
    let mut trio = Trio::new(Recording::WithEntries);
    trio.0[0].stalls_at = |frame| frame.kind == Kind::Entry;
    trio.run(1);
    assert!(trio.0[0].group.replica.consensus.is_leader());
    let held = trio.0[0].produce();
    trio.run(LONGEST_HOLD_TICKS - 1);
    assert_eq!(held.try_recv().unwrap_err(), TryRecvError::Empty);
    trio.run(1);
    assert_eq!(held.try_recv().unwrap().unwrap_err().code, ErrorCode::NOT_LEADER_OR_FOLLOWER);
    trio.0[0].produce();
    assert!(trio.0[0].group.held.is_empty());

    trio.0[0].stalls_at = |_| false;
    trio.run(1);
    let served = trio.0[0].produce();
    trio.run(1);
    assert_eq!(served.try_recv().unwrap().unwrap().appended.base_offset, 0);
}

#[test]
fn a_leader_whose_followers_take_no_records_lets_go_of_its_writes_and_refuses_more() {
    let mut trio = Trio::serving(Recording::WithEntries);
    trio.0[1..].iter_mut().for_each(|follower| follower.takes_records = false);
    let stuck = trio.0[0].produce();
    trio.run(25);
    assert_eq!(stuck.try_recv().unwrap_err(), TryRecvError::Empty);
    trio.run(25);
    assert_eq!(stuck.try_recv().unwrap_err(), TryRecvError::Disconnected);
    let refused = trio.0[0].produce();
    trio.run(1);
    assert_eq!(refused.try_recv().unwrap().unwrap_err().code, ErrorCode::NOT_ENOUGH_REPLICAS);

    trio.0[1].takes_records = true;
    trio.run(2);
    let served = trio.0[0].produce();
    trio.run(1);
    assert_eq!(served.try_recv().unwrap().unwrap().appended.base_offset, 1);
}

fn propose_voters(leader: &mut Member, nodes: &[i32]) -> Members {
    // Newer than the catalog, so that the leader does not undo it.
    let members =
        Members { voters: nodes.iter().copied().map(member_on).collect(), generation: 1, ..Members::default() };
    leader.group.replica.consensus.propose_members(&members);
    leader.group.wake();
    members
}

#[test]
fn a_change_of_members_outlives_a_restart() {
    for recording in [Recording::ForMembersOnly, Recording::WithEntries, Recording::BeforeApplying] {
        let mut trio = Trio::serving(recording);
        let members = propose_voters(&mut trio.0[0], &[1, 2]);
        trio.run(2);
        for member in &trio.0[..2] {
            assert_eq!(*member.restarted_alone().group.replica.consensus.members(), members, "{recording:?}");
        }
    }
}

#[test]
fn a_member_that_recovers_as_the_only_one_serves_without_a_tick() {
    let mut trio = Trio::serving(Recording::WithEntries);
    for voters in [&[1, 2][..], &[1]] {
        propose_voters(&mut trio.0[0], voters);
        trio.run(2);
    }
    assert!(trio.0[0].restarted_alone().group.is_serving());
}

#[test]
fn the_survivor_of_two_voters_takes_in_a_third_whose_commit_it_never_recorded() {
    let mut trio = Trio::serving(Recording::WithEntries);
    // The first entry is the leader's own, and the changes follow.
    trio.0[1].stalls_at = |frame| frame.kind == Kind::Commit && frame.index > 2;
    let [two, three] = [&[1, 2][..], &[1, 2, 3]].map(|voters| {
        let members = propose_voters(&mut trio.0[0], voters);
        trio.run(2);
        members
    });
    let mut survivor = trio.0[1].restarted_alone();
    assert_eq!(*survivor.group.replica.consensus.members(), two);
    survivor.group.replica.consensus.outlive(member_on(1));
    survivor.flush();
    assert_eq!(*survivor.group.replica.consensus.members(), three);
}

#[test]
fn records_are_deleted_only_once_the_journal_knows_that_this_has_committed() {
    let mut trio = Trio::serving(Recording::WithEntries);
    let starts =
        |trio: &Trio| trio.0.each_ref().map(|it| it.group.host.partition().unwrap().committed().start_offset());
    trio.0[0].produce();
    trio.run(1);
    // The first entry is the leader's own, and the second holds the record.
    trio.0.iter_mut().for_each(|member| member.stalls_at = |frame| frame.kind == Kind::Commit && frame.index > 2);
    trio.0[0].handle(PartitionCommand::DeleteRecords(None, Box::new(drop)));
    trio.run(3);
    assert_eq!(starts(&trio), [0; 3]);
    trio.0.iter_mut().for_each(|member| member.stalls_at = |_| false);
    trio.run(1);
    assert_eq!(starts(&trio), [1; 3]);
}

#[test]
fn a_late_call_to_sleep_from_a_node_that_is_down_is_not_followed() {
    let mut trio = Trio::serving(Recording::WithEntries);
    trio.run(3);
    let [leader, follower, _] = &mut trio.0;
    assert!(!follower.group.wants_ticks(&follower.node));
    follower.node.cluster.disconnected(1);
    follower.flush();

    let consensus = &mut leader.group.replica.consensus;
    consensus.confirm(1);
    let (to, term, heartbeat) = consensus.advance(GROUP, &mut Vec::new()).find(|(to, ..)| to.node() == 2).unwrap();
    for message in [Message::Raft(heartbeat), Message::Sleep(consensus.last_index())] {
        follower.group.receive(&mut follower.node, Letter { group: GROUP, from: member_on(1), to, term, message });
    }
    assert_eq!(follower.group.replica.consensus.leader(), Some(member_on(1)));
    assert!(follower.group.wants_ticks(&follower.node), "nothing would ever wake it");
}
