//! A node that takes no peers.

use semel_sim::{
    Hazards, Invariant,
    Milestone::*,
    Scenario, SecondCrash, crash_at_every_operation,
    disk::{Action, Fault, Operation},
    simulate,
};
use wire::ErrorCode;

use crate::run_seeds;

#[test]
fn every_invariant_holds_under_any_mix_of_faults() {
    let milestones = [
        &[StoppedWhileRecovering, MoverFoundDiskFull, SegmentsDeleted, StalePlan, LateRequest][..],
        &[ResendAcknowledged, Zombie, Abandoned, OffsetsStaged, AbortedBatchSkipped],
        &[RecordsDeleted, TopicDeleted, CompactedGapRead, CheckpointContinued, WrittenOnce],
        &[ErrorCode::PRODUCER_FENCED, ErrorCode::INVALID_PRODUCER_EPOCH].map(Refused),
        &[false, true].map(|second_version| Committed { second_version }),
        &[false, true].map(|second_version| Aborted { second_version }),
    ];
    run_seeds(50, Scenario::lone, &milestones.concat());
}

#[test]
fn late_requests_do_not_reach_into_a_later_transaction() {
    let hazards = Hazards { lateness: 0.2, ..Hazards::default() };
    let scenario_of = |seed| Scenario { hazards, transactional_ids: 3, ..Scenario::lone(seed) };
    run_seeds(10, scenario_of, &[EndFromOlderConnection, OffsetsFromOlderConnection]);
}

#[test]
fn a_node_that_restarts_with_a_full_journal_recovers_once_the_disk_has_room() {
    let hazards = Hazards { crash: 0.3, full_disk: 1.0, ..Hazards::default() };
    run_seeds(4, |seed| Scenario { hazards, duration_ms: 6000, ..Scenario::calm(seed) }, &[StartedWithFullJournal]);
}

#[test]
fn a_disk_that_lies_about_syncs_is_caught() {
    let hazards = Hazards { crash: 1.0, disk_lies: true, ..Hazards::default() };
    let scenario_of = |seed| Scenario { hazards, duration_ms: 20_000, ..Scenario::lone(seed) };
    let mut broken = (0..200).map(|seed| simulate(&scenario_of(seed), None).unwrap_err().invariant);
    // Mostly the store finds the damage by itself. When it cannot, the clients must.
    assert!(broken.any(|invariant| invariant == Invariant::NodeRecovers));
    assert!(broken.any(|invariant| matches!(invariant, Invariant::NothingLost | Invariant::NoStaleAnswer)));
}

/// One in which both protocol versions commit, beside the audit's own commits, and compaction runs.
fn eventful_calm_scenario() -> Scenario {
    let is_eventful = |scenario: &Scenario| {
        let report = simulate(scenario, None).unwrap();
        let commits = [false, true].map(|second_version| Committed { second_version });
        commits.into_iter().chain([OffsetsStaged, SegmentsRewritten]).all(|milestone| report.count(milestone) > 3)
    };
    (0..100).map(Scenario::calm).find(is_eventful).unwrap()
}

fn has<'a>(operations: impl IntoIterator<Item = &'a Operation>, action: Action, name_part: &str) -> bool {
    operations.into_iter().any(|operation| operation.action == action && operation.name.contains(name_part))
}

#[test]
fn nothing_is_lost_to_a_power_loss_at_any_operation_and_another_during_recovery() {
    use Action::*;
    let points =
        crash_at_every_operation(&eventful_calm_scenario(), Fault::PowerLoss, SecondCrash::AtOneInTurn).unwrap();
    for (action, name_part) in [
        (Rename, "semel.properties.new"),
        (Sync, ".journal"),
        (Sync, ".segment"),
        (Create, "-1.segment"),
        (Write, "-1.segment"),
        (Sync, "-1.segment"),
        (Remove, ".segment"),
        (Sync, "manifest"),
        (Rename, ".journal"),
    ] {
        assert!(has(&points.first_crashes, action, name_part), "no first crash met {action:?} of {name_part}");
    }
    let reuses_files = has(&points.first_crashes, Write, "0010.journal");
    assert!(reuses_files, "the journal never came round to a file that it had used before");
    for (action, name_part) in [(Sync, "manifest"), (Write, ".journal"), (Remove, ".segment"), (Rename, ".journal")] {
        assert!(has(&points.second_crashes, action, name_part), "no second crash met {action:?} of {name_part}");
    }
}
