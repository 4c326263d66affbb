//! Small requests that ask for a great deal, and more connections than there are files for.

use wire::batch::{BatchBuilder, Codec};
use wire::messages::create_topics::CreateTopicsRequest;
use wire::messages::metadata::MetadataRequest;

use super::bad_input::peak_memory_mib;
use crate::{compaction, support::*};

#[test]
fn a_partition_that_a_request_repeats_is_answered_once() {
    let semel = Semel::start();
    let (partition, group) = (semel.partition(), semel.new_group());
    semel.append(&partition, &["a"]);
    let fetched = semel.call(&fetch_request(&[(&partition, 0); 50], Committed)).responses;
    assert_eq!(fetched.iter().map(|topic| topic.partitions.len()).sum::<usize>(), 1);

    let mut request = offset_fetch_request(&group.group, &partition, false);
    let topics = request.groups[0].topics.as_mut().unwrap();
    topics[0].partition_indexes = vec![0; 50];
    topics.push(topics[0].clone());
    let offsets = semel.call(&request).groups.remove(0).topics;
    assert_eq!(offsets.iter().map(|topic| topic.partitions.len()).sum::<usize>(), 1);
}

#[test]
fn topics_that_are_only_validated_count_towards_a_limit_too() {
    let semel = Launcher::new().set("semel.max.partitions=100").start();
    let topics = ["a", "b", "c"].map(|name| new_topic(name, 60, &[])).into();
    let response = semel.call(&CreateTopicsRequest { topics, validate_only: true, ..Default::default() });
    let codes: Vec<_> = response.topics.iter().map(|topic| topic.error_code).collect();
    assert_eq!(codes, [ErrorCode::NONE, ErrorCode::NONE, ErrorCode::POLICY_VIOLATION]);
}

#[test]
fn one_request_decompresses_to_a_gibibyte_at_most() {
    let semel = Semel::start();
    let partition = semel.partition();
    let heavy = BatchBuilder::new().codec(Codec::Zstd).push(now_ms(), None, Some(&vec![0; 90 << 20]), &[]).finish();
    let response = semel.call(&produce_request(&vec![(&partition, heavy); 13]));
    let codes: Vec<_> =
        response.responses.iter().flat_map(|topic| &topic.partition_responses).map(|one| one.error_code).collect();
    assert_eq!(codes, [&[ErrorCode::NONE; 11][..], &[ErrorCode::MESSAGE_TOO_LARGE; 2]].concat());
}

#[test]
fn a_small_batch_that_grows_a_lot_is_stored() {
    let semel = Semel::start();
    let partition = semel.partition();
    let grows = BatchBuilder::new().codec(Codec::Zstd).push(now_ms(), None, Some(&vec![b'x'; 1 << 20]), &[]).finish();
    assert!(grows.len() < 1000);
    assert_eq!(semel.produce(&partition, grows), Ok(0));
}

#[test]
fn compacting_millions_of_headers_takes_memory_for_their_bytes_only() {
    let semel = compaction::launcher().start();
    let partition = compaction::compacted(&semel, &[]);
    let mut builder = BatchBuilder::new().codec(Codec::Zstd);
    builder.push(now_ms(), Some(b"a"), Some(b"old"), &[]);
    builder.push(now_ms(), Some(b"a"), Some(b"new"), &vec![(&b""[..], None); 3_000_000]);
    semel.produce(&partition, builder.finish()).unwrap();
    let before = peak_memory_mib(&semel);
    compaction::roll(&semel, &partition, "end=1");
    compaction::await_records(&semel, &partition, &["new", "end=1"]);
    let grown = peak_memory_mib(&semel) - before;
    assert!(grown < 90, "memory grew by {grown} MiB, and a list of the headers alone takes 92");
}

#[test]
fn connections_past_the_limit_wait_for_a_place() {
    let semel = Launcher::new().set("max.connections=2").start();
    let second = semel.new_connection();
    second.call(&MetadataRequest::default());
    let third = semel.new_connection();
    let pending = third.send(&MetadataRequest::default());
    assert!(third.is_silent());
    drop(second);
    assert_eq!(third.receive(pending).brokers.len(), 1);
}
