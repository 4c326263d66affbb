//! A group's offsets inside transactions.

use wire::messages::offset_fetch::OffsetFetchRequest;
use wire::messages::txn_offset_commit::{TxnOffsetCommitRequest, TxnOffsetCommitRequestPartition};

use crate::support::*;

const UNSTABLE: Answer<i64> = Err(ErrorCode::UNSTABLE_OFFSET_COMMIT);

fn setup() -> (Broker, Partition, Transactor) {
    let broker = Broker::start();
    let (partition, transactor) = (broker.partition(), broker.transactor(Protocol::Second));
    (broker, partition, transactor)
}

#[test]
fn a_commit_applies_the_latest_staged_offset_and_an_abort_discards_it() {
    let broker = Broker::start();
    let partition = broker.partition();
    for protocol in Protocol::BOTH {
        let (group, mut transactor) = (broker.new_group(), broker.transactor(protocol));
        broker.stage(&transactor, &group, &partition, 20).unwrap();
        broker.stage(&transactor, &group, &partition, 10).unwrap();
        assert_eq!(broker.committed_offset(&group, &partition), Ok(-1));
        broker.end(&mut transactor, Commit);
        assert_eq!(broker.settled_offset(&group, &partition), Ok(10));

        broker.stage(&transactor, &group, &partition, 30).unwrap();
        assert_eq!(broker.committed_offset(&group, &partition), Ok(10));
        broker.end(&mut transactor, Abort);
        assert_eq!(broker.settled_offset(&group, &partition), Ok(10));
    }
}

#[test]
fn require_stable_refuses_only_the_staged_partition() {
    let broker = Broker::start();
    let [staged, plain] = broker.partitions();
    let (group, transactor) = (broker.new_group(), broker.transactor(Protocol::Second));
    broker.commit_offset(&group, &staged, 4).unwrap();
    broker.commit_offset(&group, &plain, 5).unwrap();
    broker.stage(&transactor, &group, &staged, 10).unwrap();
    for version in 7..=10 {
        let client = broker.at::<OffsetFetchRequest>(version);
        assert_eq!(client.settled_offset(&group, &staged), UNSTABLE);
        assert_eq!(client.settled_offset(&group, &plain), Ok(5));
    }
}

#[test]
fn the_commit_written_later_wins() {
    let (broker, partition, mut transactor) = setup();
    let group = broker.new_group();
    broker.stage(&transactor, &group, &partition, 10).unwrap();
    broker.commit_offset(&group, &partition, 20).unwrap();
    broker.end(&mut transactor, Commit);
    assert_eq!(broker.settled_offset(&group, &partition), Ok(20));

    broker.stage(&transactor, &group, &partition, 10).unwrap();
    broker.end(&mut transactor, Commit);
    assert_eq!(broker.settled_offset(&group, &partition), Ok(10));
}

#[test]
fn each_producer_stages_its_own_offset() {
    let (broker, partition, mut earlier) = setup();
    let (group, mut later) = (broker.new_group(), broker.transactor(Protocol::First));
    broker.stage(&earlier, &group, &partition, 10).unwrap();
    broker.stage(&later, &group, &partition, 20).unwrap();
    broker.end(&mut later, Commit);
    assert_eq!(broker.settled_offset(&group, &partition), UNSTABLE);
    broker.end(&mut earlier, Commit);
    assert_eq!(broker.settled_offset(&group, &partition), Ok(20));
}

#[test]
fn a_fenced_producers_offsets_are_discarded() {
    let (broker, partition, zombie) = setup();
    let group = broker.new_group();
    broker.stage(&zombie, &group, &partition, 10).unwrap();
    broker.successor(&zombie);
    assert_eq!(broker.settled_offset(&group, &partition), Ok(-1));
}

#[test]
fn only_a_transaction_may_commit_into_a_live_group_without_naming_a_member() {
    let (broker, partition, transactor) = setup();
    let classic = broker.classic_member().outsider();
    assert_eq!(broker.commit_offset(&classic, &partition, 1), Err(ErrorCode::UNKNOWN_MEMBER_ID));
    assert_eq!(broker.stage(&transactor, &classic, &partition, 1), Ok(()));
    assert_eq!(broker.stage(&transactor, &broker.consumer_member(&partition).outsider(), &partition, 1), Ok(()));
}

#[test]
fn a_classic_member_must_be_current() {
    let (broker, partition, transactor) = setup();
    let member = broker.join(&Member { instance_id: Some("static".into()), ..broker.new_group() });
    broker.sync(&member, &[]).unwrap();
    let stage = |by: &Member| broker.at::<TxnOffsetCommitRequest>(5).stage(&transactor, by, &partition, 1);
    let stranger = Member { id: "stranger".into(), ..member.clone() };
    assert_eq!(stage(&stranger), Err(ErrorCode::FENCED_INSTANCE_ID));
    assert_eq!(stage(&Member { instance_id: None, ..stranger }), Err(ErrorCode::UNKNOWN_MEMBER_ID));
    assert_eq!(stage(&member.at_generation(member.generation + 1)), Err(ErrorCode::ILLEGAL_GENERATION));
    assert_eq!(stage(&broker.new_group().at_generation(1)), Err(ErrorCode::ILLEGAL_GENERATION));
    assert_eq!(broker.settled_offset(&member, &partition), Ok(-1));
    assert_eq!(stage(&member), Ok(()));
}

#[test]
fn an_older_member_epoch_serves_for_partitions_held_since_then() {
    let (broker, held, transactor) = setup();
    let gained = broker.partition();
    let older = broker.consumer_member(&held);
    let mut current = older.clone();
    broker.subscribe(&mut current, &[&held, &gained]);
    let newer = current.at_generation(current.generation + 1);

    assert_eq!(broker.stage(&transactor, &older, &held, 1), Ok(()));
    assert_eq!(broker.stage(&transactor, &current, &gained, 1), Ok(()));
    for (member, partition) in [(&older, &gained), (&newer, &held)] {
        let stage_at = |version| broker.at::<TxnOffsetCommitRequest>(version).stage(&transactor, member, partition, 1);
        assert_eq!(stage_at(5), Err(ErrorCode::ILLEGAL_GENERATION));
        assert_eq!(stage_at(6), Err(ErrorCode::STALE_MEMBER_EPOCH));
        assert_eq!(broker.commit_offset(member, partition, 1), Err(ErrorCode::STALE_MEMBER_EPOCH));
    }
}

#[test]
fn only_a_transaction_may_commit_while_the_group_awaits_its_assignment() {
    let (broker, partition, transactor) = setup();
    let member = broker.join(&broker.new_group());
    assert_eq!(broker.commit_offset(&member, &partition, 1), Err(ErrorCode::REBALANCE_IN_PROGRESS));
    assert_eq!(broker.stage(&transactor, &member, &partition, 1), Ok(()));
}

#[test]
fn a_bad_partition_is_refused_alone() {
    let broker = Broker::start();
    let [good, verbose] = broker.partitions();
    let (group, mut transactor) = (broker.new_group(), broker.transactor(Protocol::Second));
    let with_metadata = |partition_index, length| TxnOffsetCommitRequestPartition {
        partition_index,
        committed_offset: 10,
        committed_metadata: Some("m".repeat(length)),
        ..Default::default()
    };
    let mut request = staging_request(&transactor, &group, &good, 10);
    request.topics[0].partitions = vec![with_metadata(0, 4096), with_metadata(1, 4097), with_metadata(2, 0)];
    let response = broker.call(&request);
    let results = response.topics.iter().flat_map(|topic| &topic.partitions);
    let mut codes: Vec<_> = results.map(|result| (result.partition_index, result.error_code)).collect();
    codes.sort();
    assert_eq!(
        codes,
        [(0, ErrorCode::NONE), (1, ErrorCode::OFFSET_METADATA_TOO_LARGE), (2, ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)]
    );
    broker.end(&mut transactor, Commit);
    assert_eq!((broker.settled_offset(&group, &good), broker.settled_offset(&group, &verbose)), (Ok(10), Ok(-1)));
}

#[test]
fn deleting_an_offset_a_group_or_a_topic_deletes_what_is_staged() {
    let broker = Broker::start();
    let by_name = broker.at::<OffsetFetchRequest>(9);
    let deletions: [fn(&Client, &Member, &Partition) -> Answer; 3] = [
        Client::delete_offset,
        |broker, group, _| broker.delete_group(&group.group),
        |broker, _, partition| broker.delete_topic(&partition.topic),
    ];
    for delete in deletions {
        let (partition, group) = (broker.partition(), broker.new_group());
        let mut transactor = broker.transactor(Protocol::Second);
        broker.commit_offset(&group, &partition, 5).unwrap();
        broker.stage(&transactor, &group, &partition, 10).unwrap();
        delete(&broker, &group, &partition).unwrap();
        eventually("the offsets are gone", || by_name.settled_offset(&group, &partition) == Ok(-1));
        broker.end(&mut transactor, Commit);
        assert_eq!(by_name.settled_offset(&group, &partition), Ok(-1));
    }
}

#[test]
fn a_successor_may_stage_over_a_connection_that_is_older_than_its_predecessors() {
    let broker = Broker::start();
    let (partition, group) = (broker.partition(), broker.new_group());
    let predecessor = broker.transactor(Protocol::First);
    broker.new_connection().stage(&predecessor, &group, &partition, 1).unwrap();
    assert_eq!(broker.stage(&broker.successor(&predecessor), &group, &partition, 2), Ok(()));
}
