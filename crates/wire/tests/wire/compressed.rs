//! Each codec's framings, broken streams and bombs.

use std::io::Write;

use bytes::Bytes;
use lz4_flex::frame::{BlockMode, BlockSize, FrameEncoder, FrameInfo};
use semel_wire::ErrorCode;
use semel_wire::batch::{BatchBuilder, BatchError, Codec, HEADER_BYTES, MAX_DECOMPRESSED_BYTES};

use crate::forge::{around, check, edit, honest, positions};

const COMPRESSED: [Codec; 4] = [Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd];
const MANY: i32 = 3000;

/// Enough records to straddle the blocks of every codec.
fn many(codec: Codec) -> Bytes {
    let mut builder = BatchBuilder::new().codec(codec);
    for index in 0..MANY {
        let value = index.to_string().repeat(index as usize % 50);
        builder.push(index.into(), None, Some(value.as_bytes()), &[(b"id", Some(b"1"))]);
    }
    builder.finish()
}

fn xerial(records: &[u8]) -> Vec<u8> {
    let mut framed = b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01".to_vec();
    for chunk in records.chunks(32 * 1024) {
        let block = snap::raw::Encoder::new().compress_vec(chunk).unwrap();
        framed.extend((block.len() as u32).to_be_bytes());
        framed.extend(block);
    }
    framed
}

fn lz4(info: FrameInfo, records: &[u8]) -> Vec<u8> {
    let mut encoder = FrameEncoder::with_frame_info(info, Vec::new());
    encoder.write_all(records).unwrap();
    encoder.finish().unwrap()
}

fn lz4_with_every_option(records: &[u8]) -> Vec<u8> {
    let info = FrameInfo::new().block_checksums(true).content_checksum(true);
    lz4(info.content_size(Some(records.len() as u64)), records)
}

#[test]
fn every_framing_gives_the_same_records() {
    let records = many(Codec::None).slice(HEADER_BYTES..);
    let small_blocks = FrameInfo::new().block_size(BlockSize::Max64KB);
    let framings = [
        around(Codec::Snappy, MANY, &xerial(&records)),
        around(Codec::Lz4, MANY, &lz4(small_blocks, &records)),
        around(Codec::Lz4, MANY, &lz4_with_every_option(&records)),
    ];
    for batch in COMPRESSED.map(many).into_iter().chain(framings) {
        let header = check(batch.clone()).unwrap().header;
        let expected = (0..MANY.into()).map(|index| (index, header.base_timestamp + index));
        assert_eq!(positions(&batch), Ok(expected.collect()));
    }
}

#[test]
fn a_stream_must_be_whole_and_alone() {
    let records = honest(Codec::None).slice(HEADER_BYTES..);
    let streams = COMPRESSED.map(|codec| (codec, honest(codec)[HEADER_BYTES..].to_vec()));
    let others = [(Codec::Snappy, xerial(&records)), (Codec::Lz4, lz4_with_every_option(&records))];
    for (codec, stream) in streams.into_iter().chain(others) {
        for length in 0..stream.len() {
            assert!(check(around(codec, 3, &stream[..length])).is_err(), "{codec} cut at {length}");
        }
        for wrong in [[&stream[..], &[0]].concat(), stream.repeat(2), vec![0xff; 40]] {
            let error = check(around(codec, 3, &wrong)).unwrap_err();
            assert_eq!(error, BatchError::Undecodable(codec));
            assert_eq!(error.code(), ErrorCode::UNKNOWN_SERVER_ERROR);
        }
        assert_eq!(check(around(codec, 2, &stream)), Err(BatchError::TooManyRecords));
        assert_eq!(check(around(codec, 4, &stream)), Err(BatchError::TooFewRecords));
        // The state that this thread reuses has survived all of that.
        assert!(check(around(codec, 3, &stream)).is_ok());
    }
}

#[test]
fn lz4_that_java_cannot_read_is_refused() {
    let records = honest(Codec::None).slice(HEADER_BYTES..);
    let refusal = Err(BatchError::Undecodable(Codec::Lz4));
    let linked = lz4(FrameInfo::new().block_mode(BlockMode::Linked), &records);
    assert_eq!(check(around(Codec::Lz4, 3, &linked)), refusal);
    let sound = lz4_with_every_option(&records);
    for position in 0..sound.len() {
        let mut damaged = sound.clone();
        damaged[position] ^= 1;
        assert_eq!(check(around(Codec::Lz4, 3, &damaged)), refusal, "byte {position}");
    }
}

#[test]
fn a_zstd_window_may_be_128_mib_and_no_more() {
    let records = honest(Codec::None).slice(HEADER_BYTES..);
    let with_window = |log| {
        let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
        encoder.window_log(log).unwrap();
        encoder.write_all(&records).unwrap();
        // A frame that states its size needs no window, so this one must stream.
        encoder.flush().unwrap();
        check(around(Codec::Zstd, 3, &encoder.finish().unwrap())).err()
    };
    assert_eq!(with_window(27), None);
    assert_eq!(with_window(28), Some(BatchError::Undecodable(Codec::Zstd)));
}

#[test]
fn a_bomb_is_refused_in_little_memory() {
    let value = vec![0; MAX_DECOMPRESSED_BYTES];
    let batch = BatchBuilder::new().push(0, None, Some(&value), &[]).finish();
    let records = &batch[HEADER_BYTES..];
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(records).unwrap();
    let bombs = [
        (Codec::Gzip, gzip.finish().unwrap()),
        (Codec::Snappy, snap::raw::Encoder::new().compress_vec(records).unwrap()),
        (Codec::Snappy, xerial(records)),
        (Codec::Lz4, lz4(FrameInfo::new().block_size(BlockSize::Max4MB), records)),
        (Codec::Zstd, zstd::bulk::compress(records, 1).unwrap()),
    ];
    for (codec, bomb) in bombs {
        let batch = around(codec, 1, &bomb);
        let allocations = allocation_counter::measure(|| {
            assert_eq!(check(batch).unwrap_err(), BatchError::DecompressesTooLarge);
        });
        assert!(allocations.bytes_max < 5 << 20, "{codec} took {}", allocations.bytes_max);
    }
    assert_eq!(BatchError::DecompressesTooLarge.code(), ErrorCode::MESSAGE_TOO_LARGE);
}

#[test]
fn snappys_declared_length_is_not_believed() {
    let claims_64_mib = [0x80, 0x80, 0x80, 0x20, 0, 0];
    let batch = edit(&honest(Codec::Snappy), |_, body| *body = claims_64_mib.to_vec());
    let allocations = allocation_counter::measure(|| {
        assert_eq!(check(batch), Err(BatchError::Undecodable(Codec::Snappy)));
    });
    assert!(allocations.bytes_max < 1024, "took {}", allocations.bytes_max);
}
