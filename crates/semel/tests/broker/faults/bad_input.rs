//! Bytes that no Kafka client sends. Each costs its sender at most the connection.

use std::fs;

use wire::batch::{BatchBuilder, Codec, MAX_DECOMPRESSED_BYTES};
use wire::messages::metadata::MetadataRequest;

use crate::support::*;

const MAX_FRAME_BYTES: i32 = 100 << 20;

fn framed(body: &[u8]) -> Vec<u8> {
    [&(body.len() as i32).to_be_bytes(), body].concat()
}

/// A request with correlation id 1 and a null client id.
fn request(key: i16, version: i16, body: &[u8]) -> Vec<u8> {
    framed(&[&key.to_be_bytes()[..], &version.to_be_bytes(), &[0, 0, 0, 1, 0xff, 0xff], body].concat())
}

pub fn peak_memory_mib(semel: &Semel) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", semel.process.id())).unwrap();
    let kib = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
    kib.parse::<u64>().unwrap() / 1024
}

#[track_caller]
fn assert_serves(client: &Client) {
    assert_eq!(client.produce(&client.partition(), batch(&["a"])), Ok(0));
}

#[test]
fn a_malformed_frame_closes_its_connection() {
    let semel = Semel::start();
    let cases = [
        ("an empty frame", framed(&[])),
        ("a negative length", (-1_i32).to_be_bytes().into()),
        ("too great a length", (MAX_FRAME_BYTES + 1).to_be_bytes().into()),
        ("half a header", framed(&[0, 3, 0, 1])),
        ("an unknown API", request(9999, 0, &[])),
        ("a negative version", request(3, -1, &[0; 4])),
        ("no body", request(3, 1, &[])),
        ("two billion topics", request(3, 1, &i32::MAX.to_be_bytes())),
        ("a name longer than the frame", request(3, 1, &[0, 0, 0, 1, 0x7f, 0xff, b'a'])),
        ("an endless varint", request(3, 12, &[0xff; 12])),
        ("HTTP", b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n".into()),
        ("TLS", [&[0x16, 3, 1, 0, 200, 1, 0, 0, 196, 3, 3][..], &[7; 194]].concat()),
    ];
    for (fault, bytes) in cases {
        let client = semel.new_connection();
        client.send_bytes(&bytes);
        assert!(client.is_closed(), "{fault}");
    }
    assert_serves(&semel);
}

#[test]
fn requests_ahead_of_a_malformed_frame_are_answered() {
    let semel = Semel::start();
    let (frame, pending) = semel.encode(&produce_request(&[(&semel.partition(), batch(&["a"]))]));
    semel.send_bytes(&[&frame[..], &request(9999, 0, &[])].concat());
    assert_eq!(first_offset(semel.receive(pending)), Ok(0));
    assert!(semel.is_closed());
}

#[test]
fn no_changed_byte_in_a_request_stops_the_broker() {
    let mut semel = Semel::start();
    let (partition, member) = (semel.partition(), semel.classic_member());
    let transactor = semel.transactor(Protocol::Second);
    semel.append(&partition, &["a"]);
    let frames = [
        semel.encode(&transactor.produce_request(&[&partition], 0, &["a"])).0,
        semel.encode(&fetch_request(&[(&partition, 0)], Committed)).0,
        semel.encode(&transactor.add_request(&[&partition])).0,
        semel.encode(&staging_request(&transactor, &member, &partition, 1)).0,
        semel.encode(&offset_fetch_request(&member.group, &partition, true)).0,
        semel.encode(&transactor.end_request(Commit)).0,
        semel.encode(&transactor.init_request()).0,
        semel.encode(&member.sync_request(&[(&member, "share")])).0,
        semel.encode(&member.join_request()).0,
    ];
    for frame in frames {
        // The length is left alone, or the broker would only wait for more.
        for (position, byte) in (4..frame.len()).flat_map(|position| [0, 0x7f, 0x80].map(|byte| (position, byte))) {
            let mut changed = frame.to_vec();
            changed[position] = byte;
            semel.new_connection().send_bytes(&changed);
            assert!(semel.try_call(&MetadataRequest::default()).is_some(), "{changed:02x?}");
        }
    }
    assert_serves(&semel);
    semel.kill_and_resume();
    assert_serves(&semel);
}

#[test]
fn a_compression_bomb_is_refused_in_little_memory() {
    let semel = Semel::start();
    let partition = semel.partition();
    let before = peak_memory_mib(&semel);
    let zeros = vec![0; MAX_DECOMPRESSED_BYTES];
    for codec in [Codec::Gzip, Codec::Zstd] {
        let bomb = BatchBuilder::new().codec(codec).push(now_ms(), None, Some(&zeros), &[]).finish();
        assert!(bomb.len() < 1 << 20, "{codec} would be refused for its own size");
        assert_eq!(semel.produce(&partition, bomb), Err(ErrorCode::MESSAGE_TOO_LARGE), "{codec}");
    }
    let grown = peak_memory_mib(&semel) - before;
    assert!(grown < 32, "memory grew by {grown} MiB");
}

#[test]
fn announcing_huge_frames_costs_the_broker_next_to_nothing() {
    let semel = Semel::start();
    assert_serves(&semel);
    let before = peak_memory_mib(&semel);
    let announce = |_| {
        let client = semel.new_connection();
        client.call(&MetadataRequest::default());
        client.send_bytes(&[&MAX_FRAME_BYTES.to_be_bytes()[..], &[0, 0, 0, 9]].concat());
        client
    };
    let announcers: Vec<_> = (0..500).map(announce).collect();
    assert!(announcers[499].is_silent());
    let latecomer = semel.new_connection();
    assert_eq!(latecomer.produce(&latecomer.partition(), batch(&["x".repeat(1_000_000)])), Ok(0));
    let grown = peak_memory_mib(&semel) - before;
    assert!(grown < 50, "memory grew by {grown} MiB");
}

#[test]
fn requests_larger_than_the_memory_budget_take_turns() {
    let semel = Launcher::new().set("queued.max.request.bytes=1048576").start();
    let partition = semel.partition_with(&["max.message.bytes=4000000"]);
    std::thread::scope(|scope| {
        for client in (0..6).map(|_| semel.new_connection()) {
            let partition = &partition;
            scope.spawn(move || client.append(partition, &[&"x".repeat(3_000_000); 2]));
        }
    });
    assert_eq!(semel.read(&partition, Committed).len(), 12);
}

#[test]
fn a_client_that_reads_no_replies_holds_little_memory_and_delays_nobody() {
    let semel = Semel::start();
    let partition = semel.partition();
    semel.append(&partition, &["x".repeat(1_000_000)]);
    semel.flush_journal();
    let before = peak_memory_mib(&semel);
    let deaf = semel.new_connection();
    for _ in 0..400 {
        deaf.send(&fetch_request(&[(&partition, 0)], Committed));
    }
    assert!(semel.is_silent());
    assert_eq!(semel.read(&partition, Committed).len(), 1);
    let grown = peak_memory_mib(&semel) - before;
    assert!(grown < 100, "memory grew by {grown} MiB");
}
