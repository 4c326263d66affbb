//! Each way to refuse a producer's batch, and what is changed in one that is accepted.

use bytes::Bytes;
use semel_wire::ErrorCode;
use semel_wire::batch::{BatchBuilder, BatchError, BatchHeader, Codec, HEADER_BYTES, Limits, marker, validate};

use crate::forge::{LIMITS, around, check, edit, honest, join, positions};

fn with_header(change: impl FnOnce(&mut BatchHeader)) -> Bytes {
    edit(&honest(Codec::None), |header, _| change(header))
}

fn with_bytes(position: usize, bytes: &[u8]) -> Bytes {
    let mut batch = honest(Codec::None).to_vec();
    batch[position..][..bytes.len()].copy_from_slice(bytes);
    batch.into()
}

#[track_caller]
fn assert_refused(batch: Bytes, error: BatchError, code: ErrorCode) {
    assert_eq!(error.code(), code);
    assert_eq!(check(batch), Err(error));
}

#[test]
fn anything_but_one_whole_batch_is_an_invalid_record() {
    let batch = honest(Codec::None);
    let invalid = |batch, error| assert_refused(batch, error, ErrorCode::INVALID_RECORD);
    assert_eq!(validate(None, &LIMITS), Err(BatchError::Missing));
    invalid(Bytes::new(), BatchError::Missing);
    invalid(batch.repeat(2).into(), BatchError::TrailingBytes);
    invalid([&batch[..], &[0]].concat().into(), BatchError::TrailingBytes);
    invalid(with_bytes(8, &i32::MAX.to_be_bytes()), BatchError::Truncated);
    for length in 1..batch.len() {
        invalid(batch.slice(..length), BatchError::Truncated);
    }
    invalid(with_bytes(16, &[0]), BatchError::OldFormat(0));
    invalid(with_bytes(8, &[0, 0, 0, 22, 0, 0, 0, 0, 1]).slice(..34), BatchError::OldFormat(1));
}

#[test]
fn a_lying_header_is_an_invalid_record() {
    let invalid = |batch, error| assert_refused(batch, error, ErrorCode::INVALID_RECORD);
    let counted = |count, delta| with_header(|h| (h.record_count, h.last_offset_delta) = (count, delta));
    invalid(with_header(|h| h.base_offset = 5), BatchError::BaseOffsetNotZero(5));
    for (count, last_offset_delta) in [(0, -1), (-1, -2), (3, 3), (3, 1), (i32::MIN, i32::MAX)] {
        invalid(counted(count, last_offset_delta), BatchError::BadCount { count, last_offset_delta });
    }
    invalid(counted(2, 1), BatchError::TooManyRecords);
    invalid(counted(i32::MAX, i32::MAX - 1), BatchError::TooFewRecords);
    invalid(with_header(|h| h.producer_id = 0), BatchError::NegativeSequence(-1));
    invalid(with_header(|h| h.attributes = BatchHeader::TRANSACTIONAL), BatchError::TransactionWithoutProducer);
    let forged = marker(7, 0, true, 0, 100);
    invalid(join(&forged.header, &forged.body), BatchError::ControlBatch);
}

#[test]
fn damage_is_a_corrupt_message() {
    let corrupt = |batch, error| assert_refused(batch, error, ErrorCode::CORRUPT_MESSAGE);
    for length in [i32::MIN, -1, 0, 48] {
        corrupt(with_bytes(8, &length.to_be_bytes()), BatchError::LengthTooSmall(length));
    }
    corrupt(with_bytes(16, &[3]), BatchError::UnknownFormat(3));
    let batch = honest(Codec::None);
    for position in 17..batch.len() {
        let error = check(with_bytes(position, &[batch[position] ^ 1])).unwrap_err();
        assert!(matches!(error, BatchError::WrongChecksum { .. }), "{position}: {error}");
        assert_eq!(error.code(), ErrorCode::CORRUPT_MESSAGE);
    }
}

#[test]
fn a_malformed_record_is_refused_compressed_or_not() {
    const INVALID: ErrorCode = ErrorCode::INVALID_RECORD;
    const UNKNOWN: ErrorCode = ErrorCode::UNKNOWN_SERVER_ERROR;
    // Length, attributes, time, offset, key, value, header count. In zigzag 1 is -1 and 2 is 1.
    let sound = [12, 0, 0, 0, 1, 1, 0];
    let cases: [(&[u8], &str, ErrorCode); 12] = [
        (&[1, 0, 0, 2, 1, 1, 0], "negative", INVALID),
        (&[10, 0, 0, 2, 1, 1, 0], "add up", INVALID),
        (&[14, 0, 0, 2, 1, 1, 0, 0], "add up", INVALID),
        (&[12, 0, 0, 2, 3, 1, 0], "negative", INVALID),
        (&[12, 0, 0, 2, 1, 100, 0], "add up", INVALID),
        (&[12, 0, 0, 2, 1, 1, 1], "negative", INVALID),
        (&[16, 0, 0, 2, 1, 1, 2, 1, 1], "key is null", INVALID),
        (&[20, 0, 0, 2, 1, 1, 0xfe, 0xff, 0xff, 0xff, 0x0f], "past the end", INVALID),
        (&[100, 0, 0, 2, 1, 20, 0], "past the end", INVALID),
        (&[0x80; 20], "varint", UNKNOWN),
        (&[20, 0, 0, 0x82, 0x80, 0x80, 0x80, 0x10, 1, 1, 0], "varint", UNKNOWN),
        (&[30, 0, 128, 128, 128, 128, 128, 128, 128, 128, 128, 2, 2, 1, 1, 0], "varint", UNKNOWN),
    ];
    for (second, cause, code) in cases {
        let records = [&sound, second].concat();
        let compressed = zstd::bulk::compress(&records, 0).unwrap();
        for batch in [around(Codec::None, 2, &records), around(Codec::Zstd, 2, &compressed)] {
            let error = check(batch).unwrap_err();
            assert!(error.to_string().contains(cause), "{second:?}: {error}");
            assert_eq!((error.code(), error.record_index()), (code, Some(1)));
        }
    }
}

#[test]
fn offset_deltas_must_count_up() {
    let records = [12, 0, 0, 0, 1, 1, 0].repeat(2);
    let error = |compressed| BatchError::WrongOffsetDelta { index: 1, delta: 0, compressed };
    assert_refused(around(Codec::None, 2, &records), error(false), ErrorCode::INVALID_RECORD);
    let batch = around(Codec::Zstd, 2, &zstd::bulk::compress(&records, 0).unwrap());
    assert_refused(batch, error(true), ErrorCode::UNKNOWN_SERVER_ERROR);
}

#[test]
fn an_unknown_codec_is_refused() {
    for id in 5..=7 {
        let batch = with_header(|h| h.attributes = id);
        assert_refused(batch, BatchError::UnknownCodec(id), ErrorCode::UNKNOWN_SERVER_ERROR);
    }
}

#[test]
fn each_limit_is_exact() {
    for codec in Codec::ALL {
        let batch = honest(codec);
        let bytes = batch.len();
        let answer = |limits| validate(Some(batch.clone()), &limits).err().map(|e| (e.code(), e.record_index()));
        let timestamps = Some(100..=300);
        let tight = Limits { max_batch_bytes: bytes, segment_bytes: bytes, timestamps, ..LIMITS };
        assert_eq!(answer(tight), None);
        let refusals = [
            (Limits { max_batch_bytes: bytes - 1, ..LIMITS }, ErrorCode::MESSAGE_TOO_LARGE, None),
            (Limits { segment_bytes: bytes - 1, ..LIMITS }, ErrorCode::RECORD_LIST_TOO_LARGE, None),
            (Limits { require_keys: true, ..LIMITS }, ErrorCode::INVALID_RECORD, Some(2)),
            (Limits { timestamps: Some(101..=300), ..LIMITS }, ErrorCode::INVALID_TIMESTAMP, Some(0)),
            (Limits { timestamps: Some(100..=299), ..LIMITS }, ErrorCode::INVALID_TIMESTAMP, Some(1)),
        ];
        for (limits, code, index) in refusals {
            assert_eq!(answer(limits), Some((code, index)), "{codec}");
        }
        assert_eq!(
            answer(Limits { allow_zstd: false, ..LIMITS }),
            (codec == Codec::Zstd).then_some((ErrorCode::UNSUPPORTED_COMPRESSION_TYPE, None))
        );
    }
}

#[test]
fn a_record_with_no_timestamp_passes_any_bounds() {
    let batch = BatchBuilder::new().push(-1, None, None, &[]).finish();
    let valid = validate(Some(batch), &Limits { timestamps: Some(5..=6), ..LIMITS }).unwrap();
    assert_eq!(valid.header.max_timestamp, -1);
}

#[test]
fn what_is_the_brokers_to_set_is_reset() {
    for codec in Codec::ALL {
        let forged = edit(&honest(codec), |header, _| {
            header.attributes |= BatchHeader::LOG_APPEND_TIME | BatchHeader::DELETE_HORIZON | !0x7f;
            header.max_timestamp = -1;
        });
        let valid = check(forged).unwrap();
        assert_eq!(join(&valid.header, &valid.body), honest(codec));
    }
}

#[test]
fn stamping_keeps_the_checksum_right_at_every_size() {
    for value_bytes in (0..22).map(|power| 1 << power) {
        let batch = BatchBuilder::new().push(100, None, Some(&vec![7; value_bytes]), &[]).finish();
        let valid = check(batch).unwrap();
        for (log_append_time, time) in [(None, 100), (Some(555), 555)] {
            let header = valid.stamp(40, 3, log_append_time);
            assert_eq!((header.leader_epoch, header.end_offset()), (3, 41));
            assert_eq!(positions(&join(&header, &valid.body)), Ok(vec![(40, time)]));
        }
    }
}

#[test]
fn an_uncompressed_batch_is_validated_in_place() {
    let batch = honest(Codec::None);
    let sent = batch.clone();
    let mut body = Bytes::new();
    let allocations = allocation_counter::measure(|| body = check(sent).unwrap().body);
    assert_eq!(allocations.count_total, 0);
    assert_eq!(body.as_ptr(), batch[HEADER_BYTES..].as_ptr());
}
