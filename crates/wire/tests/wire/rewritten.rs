//! Batches as compaction leaves them.

use std::ops::ControlFlow;

use semel_wire::batch::{BatchError, BatchHeader, Codec, for_each_record, placeholder, retain_records};

use crate::forge::{edit, honest, positions};

fn stored(codec: Codec) -> bytes::Bytes {
    edit(&honest(codec), |header, _| {
        (header.base_offset, header.leader_epoch) = (50, 4);
        (header.producer_id, header.producer_epoch, header.base_sequence) = (7, 2, 40);
        header.attributes |= BatchHeader::TRANSACTIONAL;
    })
}

/// Each record in full.
fn contents(batch: &[u8]) -> Vec<String> {
    let mut found = Vec::new();
    for_each_record(batch, |record| {
        let headers = Vec::from_iter(record.headers);
        found.push(format!("{:?}", (record.offset, record.timestamp, record.key, record.value, headers)));
        ControlFlow::Continue(())
    })
    .unwrap();
    found
}

#[test]
fn survivors_and_the_batchs_identity_are_unchanged_in_every_codec() {
    for codec in Codec::ALL {
        let batch = stored(codec);
        let before = BatchHeader::parse(&batch).unwrap();
        for (position, timestamp) in [100, 300, 200].into_iter().enumerate() {
            let thinned = retain_records(&batch, None, |record| record.offset == 50 + position as i64).unwrap();
            assert_eq!(contents(&thinned), contents(&batch)[position..=position]);
            let after = BatchHeader::parse(&thinned).unwrap();
            let (length, crc) = (after.length, after.crc);
            assert_eq!(after, BatchHeader { length, crc, record_count: 1, max_timestamp: timestamp, ..before });
        }
    }
}

#[test]
fn a_horizon_moves_no_records_time_and_outlives_the_next_rewrite() {
    for codec in Codec::ALL {
        let batch = stored(codec);
        assert_eq!(BatchHeader::parse(&batch).unwrap().delete_horizon(), None);
        let stamped = retain_records(&batch, Some(1 << 42), |_| true).unwrap();
        assert_eq!(contents(&stamped), contents(&batch));
        let thinned = retain_records(&stamped, None, |record| record.offset > 50).unwrap();
        assert_eq!(positions(&thinned), Ok(vec![(51, 300), (52, 200)]));
        let header = BatchHeader::parse(&thinned).unwrap();
        assert_eq!((header.delete_horizon(), header.attributes & 0x40), (Some(1 << 42), 0x40));
    }
}

#[test]
fn the_log_append_time_stays() {
    let batch = edit(&stored(Codec::None), |header, _| {
        header.attributes |= BatchHeader::LOG_APPEND_TIME;
        header.max_timestamp = 9000;
    });
    let thinned = retain_records(&batch, Some(20_000), |record| record.offset == 50).unwrap();
    assert_eq!(positions(&thinned), Ok(vec![(50, 9000)]));
}

#[test]
fn a_damaged_batch_never_gets_a_fresh_checksum() {
    let mut batch = stored(Codec::None).to_vec();
    batch[200] ^= 1;
    assert!(matches!(retain_records(&batch, None, |_| true), Err(BatchError::WrongChecksum { .. })));
}

#[test]
fn a_placeholder_is_nobodys_commit_at_the_last_offset() {
    let batch = placeholder(&BatchHeader::parse(&stored(Codec::Zstd)).unwrap());
    let header = BatchHeader::parse(&batch).unwrap();
    assert_eq!((header.attributes, header.producer_id, header.leader_epoch), (BatchHeader::CONTROL, -1, 4));
    assert_eq!((header.base_offset, header.end_offset()), (52, 53));
    assert_eq!(contents(&batch), ["(52, -1, Some([0, 0, 0, 1]), Some([0, 0, 0, 0, 0, 0]), [])"]);
}
