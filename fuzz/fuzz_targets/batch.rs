//! Any batch is refused, or reads back as its header says.

#![no_main]

use std::ops::ControlFlow;

use bytes::Bytes;
use wire::batch::{BatchBuilder, BatchHeader, Codec, HEADER_BYTES, Limits, for_each_record, split_batches, validate};

const LIMITS: Limits = Limits {
    max_batch_bytes: 1 << 20,
    segment_bytes: 1 << 30,
    require_keys: false,
    allow_zstd: true,
    timestamps: None,
};

/// A sound batch with `patch` XORed over its body, and a length and checksum that agree. Starting
/// from a sound one gets the fuzzer past each codec's magic numbers without a stored corpus.
fn forge(choices: u8, count: u8, body_bytes: u8, patch: &[u8]) -> Bytes {
    let codec = Codec::ALL[usize::from(choices & 0x0f) % Codec::ALL.len()];
    let mut builder = BatchBuilder::new().codec(codec);
    builder.push(5, Some(b"key"), Some(&[b'v'; 40]), &[(b"id", Some(b"1"))]);
    let sound = builder.push(9, None, None, &[]).finish();
    let mut body = sound[HEADER_BYTES..].to_vec();
    if codec == Codec::Snappy && choices & 0x10 != 0 {
        let length = (body.len() as u32).to_be_bytes();
        body = [&b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01"[..], &length, &body].concat();
    }
    if choices & 0x20 != 0 {
        body.truncate(body_bytes.into());
    }
    body.resize(body.len().max(patch.len()), 0);
    body.iter_mut().zip(patch).for_each(|(byte, flip)| *byte ^= flip);

    let mut header = BatchHeader::parse(&sound).unwrap();
    header.record_count ^= i32::from(count);
    header.last_offset_delta = header.record_count - 1;
    header.length = (HEADER_BYTES - 12 + body.len()) as i32;
    header.crc = crc_fast::crc32_iscsi(&[&header.to_bytes()[21..], &body].concat());
    [&header.to_bytes()[..], &body].concat().into()
}

fn check(batch: Bytes) {
    let readable = for_each_record(&batch, |_| ControlFlow::Continue(()));
    let Ok(valid) = validate(Some(batch), &LIMITS) else {
        return;
    };
    assert_eq!(readable, Ok(()));
    for log_append_time in [None, Some(77)] {
        let header = valid.stamp(1000, 1, log_append_time);
        let (mut next_offset, mut latest) = (1000, -1);
        let outcome = for_each_record(&[&header.to_bytes()[..], &valid.body].concat(), |record| {
            assert_eq!(record.offset, next_offset);
            record.headers.for_each(drop);
            next_offset += 1;
            latest = latest.max(record.timestamp);
            ControlFlow::Continue(())
        });
        assert_eq!(outcome, Ok(()));
        assert_eq!((next_offset, latest), (header.end_offset(), header.max_timestamp));
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    split_batches(Bytes::copy_from_slice(input)).flatten().for_each(check);
    if let [choices, count, body_bytes, patch @ ..] = input {
        check(forge(*choices, *count, *body_bytes, patch));
    }
});
