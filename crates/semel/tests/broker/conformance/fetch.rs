//! Fetch: where it starts, how much it returns and how long it waits.

use std::time::{Duration, Instant};

use wire::messages::fetch::FetchRequest;

use crate::support::*;

fn waiting(positions: &[(&Partition, i64)]) -> FetchRequest {
    FetchRequest { max_wait_ms: 600_000, ..fetch_request(positions, Uncommitted) }
}

/// The base offsets returned for each partition.
fn base_offsets(broker: &Client, request: &FetchRequest) -> Vec<Vec<i64>> {
    let response = broker.call(request);
    let partitions = response.responses.iter().flat_map(|topic| &topic.partitions);
    partitions.map(|data| Fetched::from(data).base_offsets()).collect()
}

#[test]
fn an_offset_inside_a_batch_gets_the_whole_batch() {
    let broker = Broker::start();
    let partition = broker.partition();
    for values in [["a", "b", "c"], ["d", "e", "f"]] {
        broker.produce(&partition, batch(&values)).unwrap();
    }
    let from = |offset| broker.fetch(&partition, offset, Uncommitted).unwrap().base_offsets();
    assert_eq!([from(2), from(3), from(5), from(6)], [vec![0, 3], vec![3], vec![3], vec![]]);
}

#[test]
fn an_offset_outside_the_log_is_out_of_range() {
    let broker = Broker::start();
    let partition = broker.partition();
    broker.append(&partition, &["a", "b"]);
    broker.delete_records(&partition, 1).unwrap();
    for offset in [-1, 0, 3, i64::MAX] {
        assert_eq!(broker.fetch(&partition, offset, Uncommitted), Err(ErrorCode::OFFSET_OUT_OF_RANGE), "{offset}");
    }
    assert_eq!(broker.fetch(&partition, 1, Uncommitted).unwrap().log_start, 1);
}

#[test]
fn the_partition_must_exist() {
    let broker = Broker::start();
    let (partition, missing) = (broker.partition(), Partition::of_missing_topic());
    assert_eq!(broker.fetch(&partition.sibling(1), 0, Uncommitted), Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
    assert_eq!(broker.fetch(&missing, 0, Uncommitted), Err(ErrorCode::UNKNOWN_TOPIC_ID));
    let by_name = broker.at::<FetchRequest>(12);
    assert_eq!(by_name.fetch(&missing, 0, Uncommitted), Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
}

#[test]
fn only_the_first_batch_may_pass_the_limits() {
    let broker = Broker::start();
    let [empty, left, right] = broker.partitions();
    let value = "x".repeat(1000);
    let batch_bytes = batch(&[&value]).len() as i32;
    for partition in [&left, &right] {
        broker.append(partition, &[&value; 3]);
    }
    let fetch = |max_bytes, partition_max_bytes| {
        let mut request =
            FetchRequest { max_bytes, ..fetch_request(&[(&empty, 0), (&right, 0), (&left, 0)], Uncommitted) };
        request.topics[0]
            .partitions
            .iter_mut()
            .for_each(|partition| partition.partition_max_bytes = partition_max_bytes);
        base_offsets(&broker, &request)
    };
    assert_eq!(fetch(1, i32::MAX), [vec![], vec![0], vec![]]);
    assert_eq!(fetch(i32::MAX, 1), [vec![], vec![0], vec![]]);
    assert_eq!(fetch(i32::MAX, 2 * batch_bytes), [vec![], vec![0, 1], vec![0, 1]]);
    assert_eq!(fetch(4 * batch_bytes, i32::MAX), [vec![], vec![0, 1, 2], vec![0]]);
}

#[test]
fn records_are_never_null() {
    let broker = Broker::start();
    let partition = broker.partition();
    let oldest = broker.at::<FetchRequest>(4);
    for (partition, offset) in [(&partition, 0), (&partition, 9), (&partition.sibling(1), 0)] {
        oldest.send(&fetch_request(&[(partition, offset)], Uncommitted));
        // In this version the records' length ends the reply.
        assert!(oldest.receive_frame().unwrap().ends_with(&[0; 4]));
    }
}

#[test]
fn a_fetch_with_nothing_to_return_waits_its_time() {
    let broker = Broker::start();
    let partition = broker.partition();
    let asked = Instant::now();
    let request = FetchRequest { max_wait_ms: 200, ..waiting(&[(&partition, 0)]) };
    assert_eq!(base_offsets(&broker, &request), [NO_OFFSETS]);
    // Kafka's timer counts whole milliseconds.
    assert!(asked.elapsed() >= Duration::from_millis(198));
}

#[test]
fn a_write_to_any_of_its_partitions_wakes_a_fetch() {
    let broker = Broker::start();
    let reader = broker.new_connection();
    let partitions = broker.partitions::<3>();
    for written in &partitions {
        let ends = partitions.each_ref().map(|partition| (partition, broker.end_offset(partition)));
        let pending = reader.send(&waiting(&ends));
        assert!(reader.is_silent());
        broker.append(written, &["a"]);
        let response = reader.receive(pending);
        assert_eq!(Fetched::from(&response.responses[0].partitions[written.index as usize]).base_offsets(), [0]);
    }
}

#[test]
fn a_fetch_waits_for_min_bytes_over_all_its_partitions() {
    let broker = Broker::start();
    let reader = broker.new_connection();
    let [left, right] = broker.partitions();
    let pending = reader.send(&FetchRequest { min_bytes: 1500, ..waiting(&[(&left, 0), (&right, 0)]) });
    broker.append(&left, &["x".repeat(1000)]);
    assert!(reader.is_silent());
    broker.append(&right, &["x".repeat(1000)]);
    assert_eq!(first_partition(reader.receive(pending)).unwrap().base_offsets(), [0]);
}

#[test]
fn an_error_in_any_partition_ends_the_wait() {
    let broker = Broker::start();
    let [quiet, out_of_range] = broker.partitions();
    assert_eq!(base_offsets(&broker, &waiting(&[(&quiet, 0), (&out_of_range, 9)])), [NO_OFFSETS; 2]);
}

#[test]
fn deleting_the_topic_ends_the_wait() {
    let broker = Broker::start();
    let (partition, reader) = (broker.partition(), broker.new_connection());
    let pending = reader.send(&waiting(&[(&partition, 0)]));
    assert!(reader.is_silent());
    broker.delete_topic(&partition.topic).unwrap();
    let code = first_partition(reader.receive(pending)).unwrap_err();
    let gone = [ErrorCode::UNKNOWN_TOPIC_ID, ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, ErrorCode::NOT_LEADER_OR_FOLLOWER];
    assert!(gone.contains(&code), "{code}");
}

#[test]
fn a_full_fetch_needs_no_session_and_an_incremental_one_does() {
    let broker = Broker::start();
    let partition = broker.partition();
    broker.append(&partition, &["a"]);
    let fetch = |session_id, session_epoch| {
        let request = FetchRequest { session_id, session_epoch, ..fetch_request(&[(&partition, 0)], Uncommitted) };
        first_partition(broker.call(&request)).map(|fetched| fetched.base_offsets())
    };
    for (id, epoch) in [(0, -1), (0, 0), (77, -1), (77, 0)] {
        assert_eq!(fetch(id, epoch), Ok(vec![0]));
    }
    assert_eq!(fetch(77, 1), Err(ErrorCode::FETCH_SESSION_ID_NOT_FOUND));
}

#[test]
fn a_reader_that_knows_a_later_leader_is_refused() {
    let broker = Broker::start();
    let partition = broker.partition();
    let epoch = broker.leader_epoch(&partition);
    for (claimed, expected) in [(epoch, Ok(())), (epoch + 1, Err(ErrorCode::UNKNOWN_LEADER_EPOCH))] {
        let mut request = fetch_request(&[(&partition, 0)], Uncommitted);
        request.topics[0].partitions[0].current_leader_epoch = claimed;
        assert_eq!(first_partition(broker.call(&request)).map(drop), expected);
        assert_eq!(broker.list_offsets(&partition, LATEST, Uncommitted, claimed).map(drop), expected);
        assert_eq!(broker.end_of_epoch(&partition, epoch, claimed).map(drop), expected);
    }
}

#[test]
fn a_long_log_reads_the_same_from_any_offset() {
    let broker = Broker::start();
    let partition = broker.partition_with(&["segment.bytes=1048576"]);
    let values: Vec<_> = (0..300).map(|number| format!("{number:10000}")).collect();
    broker.append(&partition, &values);
    assert!(broker.read(&partition, Committed) == values);
    for offset in (0..300).step_by(7) {
        let first = &broker.fetch(&partition, offset, Uncommitted).unwrap().batches[0];
        assert!(offsets_and_values(first) == [(offset, values[offset as usize].clone())], "from {offset}");
    }
}
