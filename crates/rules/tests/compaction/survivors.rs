//! Which records, tombstones and markers a pass keeps.

use semel_rules::partition::{PartitionFact, Role};
use wire::batch::{BatchBuilder, BatchHeader, placeholder};

use crate::log::{DAY_MS, Log, header};

#[test]
fn the_highest_offset_of_each_key_survives_at_its_offset() {
    let mut log = Log::eager();
    log.write("a=1 b=1 a=2").write("c=1").roll().write("c=2 d=1").roll();
    assert_eq!(log.compact().show(), "1:b=1 2:a=2 4:c=2 5:d=1");
    assert_eq!(log.write("b=2").roll().compact().show(), "2:a=2 4:c=2 5:d=1 6:b=2");
}

#[test]
fn the_active_segment_is_neither_cleaned_nor_counted() {
    let mut log = Log::eager();
    log.write("a=1 a=2").roll().write("a=3 a=4");
    assert_eq!(log.compact().show(), "1:a=2 2:a=3 3:a=4");
}

#[test]
fn nothing_from_the_segment_of_the_last_stable_offset_on_is_cleaned_or_counted() {
    let mut log = Log::eager();
    log.write("a=1 a=2").roll().write("b=1 b=2").write_in_transaction(7, "a=3").roll().write("a=4").roll();
    assert_eq!(log.compact().show(), "1:a=2 2:b=1 3:b=2 4:a=3 5:a=4");
    assert_eq!(log.commit(7).compact().show(), "3:b=2 5:a=4 6:commit");
}

#[test]
fn aborted_records_go_and_never_count_as_the_latest() {
    let mut log = Log::eager();
    log.write("a=1 b=1").write_in_transaction(7, "a=2 b= c=2").write_in_transaction(8, "d=1").abort(7);
    log.write_in_transaction(7, "e=1").commit(8).commit(7).roll();
    assert_eq!(log.compact().show(), "0:a=1 1:b=1 5:d=1 6:abort* 7:e=1 8:commit 9:commit");
}

#[test]
fn a_long_aborted_transaction_is_found_behind_short_ones() {
    let mut log = Log::eager();
    log.write_in_transaction(7, "long=1");
    log.write_in_transaction(8, "a=1").abort(8).write_in_transaction(8, "b=1").commit(8).roll();
    log.write_in_transaction(8, "b=2").abort(8).abort(7).roll();
    assert_eq!(log.compact().show(), "2:abort* 3:b=1 4:commit 6:abort* 7:abort*");
}

#[test]
fn a_markers_key_is_not_a_users() {
    let mut log = Log::eager();
    log.write("\0\0\0\u{1}=before").write_in_transaction(7, "a=1").commit(7).write_in_transaction(7, "b=1").commit(7);
    assert_eq!(log.roll().compact().show(), "0:\0\0\0\u{1}=before 1:a=1 2:commit 3:b=1 4:commit");
    assert_eq!(
        log.write("\0\0\0\u{1}=after").roll().compact().show(),
        "1:a=1 2:commit 3:b=1 4:commit 5:\0\0\0\u{1}=after"
    );
}

#[test]
fn a_thinned_batch_keeps_its_range_and_its_producer() {
    let mut log = Log::eager();
    log.write_with(BatchBuilder::new().producer(7, 3, 40), "a=1 b=1 c=1", Role::Plain).write("a=2 c=2").roll();
    let before = header(log.batches().next().unwrap());
    let after = header(log.compact().batches().next().unwrap());
    assert_eq!(after, BatchHeader { record_count: 1, length: after.length, crc: after.crc, ..before });
}

#[test]
fn a_producer_is_remembered_without_any_of_its_batches() {
    let mut log = Log::eager();
    log.write_with(BatchBuilder::new().producer(7, 3, 40), "a=1", Role::Plain).write("a=2").roll();
    let before = log.partition.producers().clone();
    assert_eq!(log.compact().batches().count(), 1);
    assert_eq!(log.partition.producers(), &before);
}

#[test]
fn placeholders_of_earlier_passes_go() {
    let mut log = Log::eager();
    let placeholder = placeholder(&header(log.write("a=1").batches().next().unwrap()));
    assert_eq!(log.write_batch(&placeholder, Role::Plain).write("b=1").roll().compact().show(), "0:a=1 2:b=1");
}

#[test]
fn a_tombstone_outlives_its_first_pass_by_the_delete_retention() {
    let mut log = Log::eager();
    log.write("a=1").write("a= b=1").roll().wait(9 * DAY_MS);
    assert_eq!(log.compact().show(), "1:a=* 2:b=1*");
    let stamped = header(log.batches().next().unwrap());
    assert_eq!((stamped.delete_horizon(), stamped.max_timestamp), (Some(log.now_ms + DAY_MS), DAY_MS));
    assert_eq!(log.wait(DAY_MS - 1).write("c=1").roll().compact().show(), "1:a=* 2:b=1* 3:c=1");
    assert_eq!(log.wait(1).compact().show(), "2:b=1* 3:c=1");
    assert_eq!(log.wait(DAY_MS).need(), None);
}

#[test]
fn even_without_retention_the_first_pass_keeps_a_tombstone() {
    let mut log = Log::new(&[("delete.retention.ms", "0")]);
    assert_eq!(log.write("a=1 a=").roll().compact().show(), "1:a=*");
    assert_eq!(log.compact().show(), "");
}

#[test]
fn the_longest_retention_does_not_overflow() {
    let mut log = Log::new(&[("delete.retention.ms", "9223372036854775807")]);
    assert_eq!(log.write("a=").roll().compact().wait(10_000 * DAY_MS).compact().show(), "0:a=*");
}

#[test]
fn an_empty_value_is_no_tombstone_and_a_record_without_a_key_goes() {
    let mut log = Log::eager();
    let batch = BatchBuilder::new().push(0, Some(b""), Some(b""), &[]).push(0, None, Some(b"1"), &[]).finish();
    assert_eq!(log.write_batch(&batch, Role::Plain).roll().compact().wait(2 * DAY_MS).compact().show(), "0:=");
}

#[test]
fn a_marker_waits_until_no_batch_of_its_transaction_is_left_in_any_segment() {
    let mut log = Log::eager();
    log.write_in_transaction(7, "a=1").roll().write_in_transaction(7, "b=1").commit(7).write("b=2").roll();
    assert_eq!(log.compact().wait(2 * DAY_MS).write("c=1").roll().compact().show(), "0:a=1 2:commit 3:b=2 4:c=1");
    assert_eq!(log.write("a=2").roll().compact().show(), "2:commit* 3:b=2 4:c=1 5:a=2");
    assert_eq!(log.wait(DAY_MS).compact().show(), "3:b=2 4:c=1 5:a=2");
}

#[test]
fn an_aborted_transaction_is_listed_while_a_batch_of_it_is_left() {
    let mut log = Log::eager();
    log.write_in_transaction(7, "a=1").roll().write_in_transaction(7, "b=1").abort(7);
    assert_eq!((log.compact().show(), log.aborted()), ("1:b=1 2:abort".into(), vec![0]));
    assert_eq!((log.roll().compact().show(), log.aborted()), ("2:abort*".into(), vec![]));
}

#[test]
fn what_lies_below_the_start_goes_even_if_its_abort_is_forgotten() {
    let mut log = Log::eager();
    log.write("a=1").write_in_transaction(7, "a=2").abort(7).write("b=1 c=1").roll();
    log.partition.apply(&PartitionFact::StartAdvanced(4), None);
    assert_eq!(log.compact().show(), "4:c=1");
}

#[test]
fn a_full_key_map_ends_the_pass_inside_a_batch_and_the_next_goes_on() {
    let mut log = Log::new(&[("min.cleanable.dirty.ratio", "0"), ("delete.retention.ms", "0")]);
    log.settings.cleaner_key_bytes = 100;
    log.write("a=1").roll().write("b=1 b=2 c=1 a= d=1 c=2").roll();
    assert_eq!(log.compact().show(), "0:a=1 2:b=2 3:c=1 4:a= 5:d=1 6:c=2");
    assert_eq!(log.compact().show(), "2:b=2 3:c=1 4:a= 5:d=1 6:c=2");
    assert_eq!(log.compact().show(), "2:b=2* 4:a=* 5:d=1* 6:c=2*");
    assert_eq!(log.compact().show(), "2:b=2* 5:d=1* 6:c=2*");
    assert_eq!(log.need(), None);
}

#[test]
fn a_pass_that_is_given_up_forgets_no_work() {
    let mut log = Log::eager();
    log.write("a=1").roll().write("b=").roll().compact().wait(DAY_MS);
    assert_eq!(log.compact_segments(1).show(), "0:a=1 1:b=*");
    assert_eq!(log.compact().show(), "0:a=1");
    log.write("c=1").roll().write("c=2 c=3").roll();
    assert_eq!(log.compact_segments(3).show(), "0:a=1 3:c=2 4:c=3");
    assert_eq!(log.compact().show(), "0:a=1 4:c=3");
}
