//! ListOffsets and OffsetForLeaderEpoch.

use wire::batch::{BatchBuilder, Codec};

use crate::support::*;

/// The offset found, and its time.
fn search(broker: &Client, partition: &Partition, timestamp: i64) -> (i64, i64) {
    let found = broker.list_offsets(partition, timestamp, Uncommitted, -1).unwrap();
    (found.offset, found.timestamp)
}

#[test]
fn an_empty_log_has_ends_and_no_times() {
    let broker = Broker::start();
    let partition = broker.partition();
    let found = [EARLIEST, LATEST, MAX_TIMESTAMP, 0].map(|timestamp| search(&broker, &partition, timestamp));
    assert_eq!(found, [(0, -1), (0, -1), (-1, -1), (-1, -1)]);
}

#[test]
fn a_time_finds_the_first_record_that_is_as_late() {
    let broker = Broker::start();
    let now = now_ms();
    for codec in Codec::ALL {
        let partition = broker.partition();
        for times in [[10, 30, 20], [25, 50, 50], [40, 50, 5]] {
            let mut builder = BatchBuilder::new().codec(codec);
            for time in times {
                builder.push(now + time, None, None, &[]);
            }
            broker.produce(&partition, builder.finish()).unwrap();
        }
        for (asked, offset, time) in [(0, 0, 10), (10, 0, 10), (20, 1, 30), (31, 4, 50), (50, 4, 50)] {
            assert_eq!(search(&broker, &partition, now + asked), (offset, now + time), "{codec} at {asked}");
        }
        assert_eq!(search(&broker, &partition, now + 51), (-1, -1));
        assert_eq!(search(&broker, &partition, MAX_TIMESTAMP), (4, now + 50));
    }
}

#[test]
fn times_are_found_throughout_a_long_log() {
    let broker = Broker::start();
    let partition = broker.partition_with(&["segment.bytes=1048576"]);
    let now = now_ms();
    for offset in 0..150 {
        let time = if offset == 140 { now + 1000 } else { now + offset };
        broker.produce(&partition, BatchBuilder::new().push(time, None, Some(&[0; 20_000]), &[]).finish()).unwrap();
    }
    for offset in (0..140).step_by(9) {
        assert_eq!(search(&broker, &partition, now + offset), (offset, now + offset));
    }
    assert_eq!(search(&broker, &partition, now + 145), (140, now + 1000));
    assert_eq!(search(&broker, &partition, MAX_TIMESTAMP), (140, now + 1000));
}

#[test]
fn deleted_records_are_not_found() {
    let broker = Broker::start();
    let partition = broker.partition();
    let now = now_ms();
    broker.produce(&partition, batch_at(&[now, now + 1, now + 2])).unwrap();
    broker.delete_records(&partition, 2).unwrap();
    assert_eq!(search(&broker, &partition, EARLIEST), (2, -1));
    assert_eq!(search(&broker, &partition, 0), (2, now + 2));
}

#[test]
fn without_tiered_storage_the_whole_log_is_local() {
    const EARLIEST_LOCAL: i64 = -4;
    const LATEST_TIERED: i64 = -5;
    let broker = Broker::start();
    let partition = broker.partition();
    broker.append(&partition, &["a", "b"]);
    broker.delete_records(&partition, 1).unwrap();
    assert_eq!(search(&broker, &partition, EARLIEST_LOCAL), (1, -1));
    assert_eq!(search(&broker, &partition, LATEST_TIERED), (-1, -1));
}

#[test]
fn the_current_leader_epoch_ends_with_the_log() {
    let broker = Broker::start();
    let partition = broker.partition();
    let epoch = broker.leader_epoch(&partition);
    broker.append(&partition, &["a", "b"]);
    for timestamp in [EARLIEST, LATEST, MAX_TIMESTAMP, 0] {
        assert_eq!(broker.list_offsets(&partition, timestamp, Uncommitted, -1).unwrap().leader_epoch, epoch);
    }
    assert_eq!(broker.end_of_epoch(&partition, epoch, -1), Ok((epoch, 2)));
    assert_eq!(broker.end_of_epoch(&partition, epoch + 1, -1), Ok((-1, -1)));
    assert_eq!(broker.end_of_epoch(&partition, -1, -1), Ok((-1, -1)));
}

#[test]
fn the_partition_must_exist() {
    let broker = Broker::start();
    for missing in [broker.partition().sibling(1), Partition::of_missing_topic()] {
        assert_eq!(broker.find_offset(&missing, LATEST, Uncommitted), Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
        assert_eq!(broker.end_of_epoch(&missing, 1, -1), Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
        assert_eq!(broker.delete_records(&missing, 0), Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
    }
}

#[test]
fn the_greatest_time_is_found_while_later_ones_are_written() {
    let semel = Semel::start();
    let (partition, writer, now) = (semel.partition(), semel.new_connection(), now_ms());
    semel.produce(&partition, batch_at(&[now])).unwrap();
    std::thread::scope(|scope| {
        let writing = scope.spawn(|| {
            for later in 1..500 {
                writer.produce(&partition, batch_at(&[now + later])).unwrap();
            }
        });
        while !writing.is_finished() {
            let (offset, time) = search(&semel, &partition, MAX_TIMESTAMP);
            assert_eq!(time, now + offset);
        }
    });
}
