//! Which batches Produce accepts, and what it changes in them.

use bytes::Bytes;
use wire::batch::{BatchBuilder, BatchHeader, Codec, HEADER_BYTES};
use wire::messages::fetch::FetchRequest;
use wire::messages::produce::ProduceRequest;

use crate::support::*;

/// With keys, headers, a null value and an empty one.
fn varied(codec: Codec) -> Bytes {
    let mut builder = BatchBuilder::new().codec(codec);
    builder.push(now_ms(), Some(b"key"), Some(b"value"), &[(b"trace", Some(b"7")), (b"flag", None)]);
    builder.push(now_ms(), Some(b""), None, &[]);
    builder.push(now_ms(), None, Some(b""), &[]).finish()
}

fn with_bytes_at(position: usize, bytes: &[u8]) -> Bytes {
    let mut batch = batch(&["a"]).to_vec();
    batch[position..][..bytes.len()].copy_from_slice(bytes);
    batch.into()
}

fn with_count(record_count: i32, last_offset_delta: i32) -> Bytes {
    forge(&batch(&["a", "b"]), |header, _| {
        (header.record_count, header.last_offset_delta) = (record_count, last_offset_delta)
    })
}

#[track_caller]
fn assert_refused(settings: &[&str], code: ErrorCode, batches: &[(&str, Bytes)]) {
    let broker = Broker::start();
    let partition = broker.partition_with(settings);
    for (fault, batch) in batches {
        assert_eq!(broker.produce(&partition, batch.clone()), Err(code), "{fault}");
    }
    assert_eq!(broker.end_offset(&partition), 0);
}

#[test]
fn records_are_stored_as_sent_in_every_codec() {
    let broker = Broker::start();
    let partition = broker.partition();
    let leader_epoch = broker.leader_epoch(&partition);
    for (codec, base_offset) in Codec::ALL.into_iter().zip((0..).step_by(3)) {
        let sent = varied(codec);
        assert_eq!(broker.produce(&partition, sent.clone()), Ok(base_offset), "{codec}");
        let expected = forge(&sent, |header, _| *header = BatchHeader { base_offset, leader_epoch, ..*header });
        assert_eq!(broker.fetch(&partition, base_offset, Uncommitted).unwrap().batches, [expected], "{codec}");
    }
}

#[test]
fn acks_must_be_none_one_or_all() {
    let broker = Broker::start();
    let partition = broker.partition();
    let with_acks =
        |acks| first_offset(broker.call(&ProduceRequest { acks, ..produce_request(&[(&partition, batch(&["a"]))]) }));
    assert_eq!(with_acks(2), Err(ErrorCode::INVALID_REQUIRED_ACKS));
    assert_eq!(with_acks(-2), Err(ErrorCode::INVALID_REQUIRED_ACKS));
    assert_eq!(with_acks(1), Ok(0));
    assert_eq!(with_acks(-1), Ok(1));
}

#[test]
fn the_partition_must_exist_and_not_be_internal() {
    let broker = Broker::start();
    let (partition, missing) = (broker.partition(), Partition::of_missing_topic());
    let by_name = broker.at::<ProduceRequest>(12);
    assert_eq!(broker.produce(&partition.sibling(1), batch(&["a"])), Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
    assert_eq!(broker.produce(&partition.sibling(-1), batch(&["a"])), Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
    assert_eq!(broker.produce(&missing, batch(&["a"])), Err(ErrorCode::UNKNOWN_TOPIC_ID));
    assert_eq!(by_name.produce(&missing, batch(&["a"])), Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));

    // Kafka creates its offsets topic for the first group.
    broker.new_group();
    let internal = Partition { topic: "__consumer_offsets".into(), ..missing };
    assert_eq!(by_name.produce(&internal, batch(&["a"])), Err(ErrorCode::INVALID_TOPIC_EXCEPTION));
}

#[test]
fn a_batch_of_the_wrong_shape_is_an_invalid_record() {
    let honest = batch(&["a", "b"]);
    let cases = [
        ("no batch", Bytes::new()),
        ("two batches", honest.repeat(2).into()),
        ("magic 0", with_bytes_at(16, &[0])),
        ("magic 1", with_bytes_at(16, &[1])),
        ("a base offset", forge(&honest, |header, _| header.base_offset = 5)),
        ("no records", with_count(0, -1)),
        ("a count that is not the range", with_count(2, 5)),
        ("more records than counted", with_count(1, 0)),
        ("fewer records than counted", with_count(3, 2)),
        ("cut short", honest.slice(..honest.len() - 1)),
        ("a control batch", forge(&honest, |header, _| header.attributes = BatchHeader::CONTROL)),
        ("a negative sequence", Producer { id: 7, epoch: 0 }.batch(-1, &["a"])),
    ];
    assert_refused(&[], ErrorCode::INVALID_RECORD, &cases);
}

#[test]
fn a_producer_cannot_write_its_own_marker() {
    let broker = Broker::start();
    let (partition, mut transactor) = (broker.partition(), broker.transactor(Protocol::Second));
    broker.write(&mut transactor, &partition, &["a"]);
    let forged = wire::batch::marker(transactor.producer.id, 0, true, 0, now_ms());
    let mut request = transactor.produce_request(&[&partition], 1, &["x"]);
    request.topic_data[0].partition_data[0].records =
        Some([&forged.header.to_bytes()[..], &forged.body].concat().into());
    assert_eq!(first_offset(broker.call(&request)), Err(ErrorCode::INVALID_RECORD));
    assert_eq!(broker.stable_offset(&partition), 0);
}

#[test]
fn a_compacted_topic_needs_keys() {
    assert_refused(&["cleanup.policy=compact"], ErrorCode::INVALID_RECORD, &[("a null key", varied(Codec::None))]);
}

#[test]
fn a_batch_that_cannot_be_trusted_is_corrupt() {
    let cases = [
        ("a wrong checksum", with_bytes_at(HEADER_BYTES + 6, b"b")),
        ("too small a length", with_bytes_at(8, &10_i32.to_be_bytes())),
        ("magic 3", with_bytes_at(16, &[3])),
    ];
    assert_refused(&[], ErrorCode::CORRUPT_MESSAGE, &cases);
}

#[test]
fn records_that_cannot_be_read_are_a_server_error() {
    let gzip = varied(Codec::Gzip);
    // One stored block of snappy is its length, a tag, and then the bytes themselves.
    let skipping_an_offset = forge(&batch(&["a"]), |header, records| {
        records[3] = 2;
        let length = records.len() as u8;
        records.splice(..0, [length, (length - 1) << 2]);
        header.attributes = Codec::Snappy as i16;
    });
    let cases = [
        ("an unknown codec", forge(&gzip, |header, _| header.attributes = 6)),
        ("not gzip", forge(&gzip, |_, records| records.fill(7))),
        ("an endless varint", forge(&batch(&["a"]), |_, records| records.fill(0xff))),
        ("a compressed offset delta that skips", skipping_an_offset),
    ];
    assert_refused(&[], ErrorCode::UNKNOWN_SERVER_ERROR, &cases);
}

#[test]
fn a_batch_may_reach_max_message_bytes() {
    let broker = Broker::start();
    let partition = broker.partition();
    let framing_bytes = batch(&["x".repeat(1_000_000)]).len() - 1_000_000;
    let [largest, too_large] = [1_048_588, 1_048_589].map(|bytes| batch(&["x".repeat(bytes - framing_bytes)]));
    assert_eq!(broker.produce(&partition, too_large), Err(ErrorCode::MESSAGE_TOO_LARGE));
    assert_eq!(broker.produce(&partition, largest), Ok(0));
}

#[test]
fn a_batch_must_fit_its_topic() {
    assert_refused(&["max.message.bytes=200"], ErrorCode::MESSAGE_TOO_LARGE, &[("over", batch(&["x".repeat(200)]))]);
    let small_segments = ["max.message.bytes=2000000", "segment.bytes=1048576"];
    assert_refused(&small_segments, ErrorCode::RECORD_LIST_TOO_LARGE, &[("over", batch(&["x".repeat(1 << 20)]))]);
}

#[test]
fn zstd_needs_clients_that_know_it() {
    let broker = Broker::start();
    let partition = broker.partition();
    let produce_at = |version| broker.at::<ProduceRequest>(version).produce(&partition, varied(Codec::Zstd));
    assert_eq!(produce_at(6), Err(ErrorCode::UNSUPPORTED_COMPRESSION_TYPE));
    assert_eq!(produce_at(7), Ok(0));
    assert_eq!(broker.at::<FetchRequest>(10).read(&partition, Uncommitted).len(), 3);
}

#[test]
fn a_topic_that_names_a_codec_stores_every_batch_in_it() {
    let broker = Broker::start();
    for stored in Codec::ALL {
        let partition = broker.partition_with(&[&format!("compression.type={stored}")]);
        let producer = broker.idempotent_producer();
        for (sequence, sent) in (0..).step_by(2).zip(Codec::ALL) {
            let batch = fill(BatchBuilder::new().codec(sent).producer(producer.id, 0, sequence), &["k=a#1", "b"]);
            for _ in 0..2 {
                assert_eq!(broker.produce(&partition, batch.clone()), Ok(sequence.into()));
            }
        }
        let headers = broker.fetch(&partition, 0, Uncommitted).unwrap().headers();
        assert_eq!(Vec::from_iter(headers.iter().map(|header| header.codec().unwrap())), [stored; 5]);
        assert_eq!(broker.read(&partition, Uncommitted), ["k=a#1", "b"].repeat(5));
        let old_reader = broker.at::<FetchRequest>(9).fetch(&partition, 0, Uncommitted);
        assert_eq!(old_reader.err(), (stored == Codec::Zstd).then_some(ErrorCode::UNSUPPORTED_COMPRESSION_TYPE));
    }
    let grows = fill(BatchBuilder::new().codec(Codec::Gzip), &["x".repeat(1000)]);
    let settings = ["compression.type=uncompressed", "max.message.bytes=500"];
    assert_refused(&settings, ErrorCode::MESSAGE_TOO_LARGE, &[("too large once inflated", grows)]);
}

#[test]
fn a_refusal_names_every_unfit_record() {
    let broker = Broker::start();
    let partition = broker.partition_with(&["cleanup.policy=compact"]);
    let values = Vec::from_iter((0..200).map(|index| if index % 2 == 0 { "k=v" } else { "keyless" }));
    let response = broker.call(&produce_request(&[(&partition, batch(&values))]));
    let result = &response.responses[0].partition_responses[0];
    assert_eq!(result.error_code, ErrorCode::INVALID_RECORD);
    assert!(result.record_errors.iter().map(|error| error.batch_index).eq((1..200).step_by(2)));
}

#[test]
fn times_must_lie_within_the_topics_bounds() {
    const HOUR_MS: i64 = 3_600_000;
    let now = now_ms();
    assert_refused(&[], ErrorCode::INVALID_TIMESTAMP, &[("ahead", batch_at(&[now, now + 2 * HOUR_MS]))]);
    let bound = ["message.timestamp.before.max.ms=3600000"];
    assert_refused(&bound, ErrorCode::INVALID_TIMESTAMP, &[("behind", batch_at(&[now - 2 * HOUR_MS, now]))]);
}

#[test]
fn a_transactional_batch_needs_a_transactional_id() {
    let orphan = Producer { id: 7, epoch: 0 }.transactional_batch(0, &["a"]);
    assert_refused(&[], ErrorCode::TRANSACTIONAL_ID_AUTHORIZATION_FAILED, &[("no id", orphan)]);
}

#[test]
fn transactional_batches_in_one_request_need_one_producer() {
    let broker = Broker::start();
    let [left, right] = broker.partitions();
    let transactor = broker.transactor(Protocol::Second);
    let own = transactor.producer;
    for other in [own.at_epoch(1), Producer { id: own.id + 1, ..own }] {
        let mut request = transactor.produce_request(&[&left, &right], 0, &["a"]);
        request.topic_data[0].partition_data[1].records = Some(other.transactional_batch(0, &["b"]));
        let results = broker.call(&request).responses.remove(0).partition_responses;
        let codes: Vec<_> = results.iter().map(|result| result.error_code).collect();
        assert_eq!(codes, [ErrorCode::INVALID_PRODUCER_ID_MAPPING; 2]);
    }
    assert_eq!((broker.end_offset(&left), broker.end_offset(&right)), (0, 0));
}

#[test]
fn a_refused_batch_leaves_the_rest_of_its_request_alone() {
    let broker = Broker::start();
    let [left, right] = broker.partitions();
    let response =
        broker.call(&produce_request(&[(&left, with_bytes_at(HEADER_BYTES + 6, b"b")), (&right, batch(&["a"]))]));
    let results = response.responses.iter().flat_map(|topic| &topic.partition_responses);
    let mut outcomes: Vec<_> = results.map(|result| (result.index, result.error_code, result.base_offset)).collect();
    outcomes.sort();
    assert_eq!(outcomes, [(0, ErrorCode::CORRUPT_MESSAGE, -1), (1, ErrorCode::NONE, 0)]);
}

#[test]
fn the_in_sync_minimum_is_capped_at_the_replication_factor() {
    let broker = Broker::start();
    let partition = broker.partition_with(&["min.insync.replicas=2"]);
    assert_eq!(broker.produce(&partition, batch(&["a"])), Ok(0));
}

#[test]
fn the_broker_corrects_what_a_header_says_about_time() {
    let broker = Broker::start();
    let partition = broker.partition();
    let now = now_ms();
    let honest = batch_at(&[now, now + 9, now + 5]);
    broker.produce(&partition, forge(&honest, |header, _| header.max_timestamp = -1)).unwrap();
    broker.produce(&partition, forge(&honest, |header, _| header.attributes = BatchHeader::LOG_APPEND_TIME)).unwrap();
    let stored = broker.fetch(&partition, 0, Uncommitted).unwrap();
    assert_eq!(stored.headers()[0].max_timestamp, now + 9);
    assert!(!stored.headers()[1].has_log_append_time());
    assert_eq!(broker.read(&partition, Uncommitted).len(), 6, "the checksums hold");
}

#[test]
fn log_append_time_replaces_the_producers() {
    let broker = Broker::start();
    let partition = broker.partition_with(&["message.timestamp.type=LogAppendTime"]);
    let before = now_ms();
    let response = broker.call(&produce_request(&[(&partition, batch_at(&[5, 6]))]));
    let stamped = response.responses[0].partition_responses[0].log_append_time_ms;
    assert!((before..=now_ms()).contains(&stamped), "{stamped}");
    let header = broker.fetch(&partition, 0, Uncommitted).unwrap().headers()[0];
    assert_eq!((header.has_log_append_time(), header.max_timestamp), (true, stamped));
    assert_eq!(broker.find_offset(&partition, before, Uncommitted), Ok(0));
}
