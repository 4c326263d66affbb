//! Clusters of up to five nodes.

use rules::settings::Settings;
use semel_sim::{Hazards, Milestone::*, Scenario};
use wire::ErrorCode;

use crate::run_seeds;

#[test]
fn every_invariant_holds_in_a_cluster_under_any_mix_of_faults() {
    let milestones = [
        &[EntriesCarried, EntriesReplaced, ErrandRun, SnapshotStored, StoppedGracefully][..],
        &[NodeAdded, NodeRemoved, PartitionReassigned, PartitionAdded, CheckpointContinued, WrittenOnce],
        &[ResendAcknowledged, Zombie, OffsetsStaged, AbortedBatchSkipped, TopicDeleted, CompactedGapRead],
        &[AbortedByOperator, DuplicateDropped, IdsWritten, Refused(ErrorCode::TRANSACTION_ABORTABLE)],
        &[ErrorCode::NOT_LEADER_OR_FOLLOWER, ErrorCode::REQUEST_TIMED_OUT].map(Refused),
        &[false, true].map(|second_version| Committed { second_version }),
    ];
    run_seeds(120, Scenario::cluster, &milestones.concat());
}

#[test]
fn a_lone_node_with_data_grows_into_a_cluster_and_can_leave_it() {
    let scenario_of = |seed| {
        let drawn = Scenario::cluster(seed);
        let hazards = Hazards { reshaping: 0.2, damage: 0.0, ..drawn.hazards };
        let settings = Settings { min_in_sync_replicas: 1, ..drawn.settings.clone() };
        Scenario { hazards, settings, founders: 1, machines: 3, ..drawn }
    };
    run_seeds(40, scenario_of, &[LoneNodeGrown, NodeRemoved, SnapshotStored]);
}

#[test]
fn a_node_that_is_wiped_or_damaged_is_rebuilt_from_its_peers() {
    let hazards = Hazards { damage: 0.3, crash: 0.05, ..Hazards::default() };
    let scenario_of = |seed| Scenario { hazards, founders: 3, machines: 3, ..Scenario::cluster(seed) };
    run_seeds(40, scenario_of, &[DiskWiped, BitFlipped, DirectorySetAside, SnapshotStored]);
}
