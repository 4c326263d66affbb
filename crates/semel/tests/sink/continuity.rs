//! A topic that no longer goes on from the stored offsets stops the sink.

use crate::support::*;

on_both_databases!(a_recreated_topic_stops_it, offsets_that_retention_has_passed_stop_it);

fn a_recreated_topic_stops_it(rig: Rig) {
    rig.database.run(LEDGER);
    rig.topic.write(numbered(0..30));
    let sink = rig.start(&[]);
    rig.await_rows(30);
    sink.signal(Signal::STOP);
    rig.topic.delete();
    rig.topic.create();
    // Longer than the old one, so that the offsets alone would not tell.
    rig.topic.write(numbered(30..130));
    sink.signal(Signal::CONT);
    sink.await_exit().assert(1, "was deleted and recreated");

    let refusal = rig.drain(&[]);
    refusal.assert(1, "was deleted and recreated");
    rig.assert_each_once(0..30);
    rig.database.run(refusal.cure());
    rig.drain(&[]).assert(0, "stored 100,");
    rig.assert_each_once(0..130);
}

fn offsets_that_retention_has_passed_stop_it(rig: Rig) {
    let write = |numbers| rig.topic.write(numbered(numbers).map(|message| Message { partition: 0, ..message }));
    rig.database.run(LEDGER);
    write(0..10);
    // What was gone before the first run is no loss of the sink's.
    rig.topic.delete_before(4);
    rig.drain(&[]).assert(0, "stored 6,");
    write(10..30);
    rig.topic.delete_before(20);

    let refusal = rig.drain(&[]);
    refusal.assert(1, "retention has passed the stored offset: offsets 10 to 19 of partition 0");
    rig.assert_each_once(4..10);
    rig.database.run(refusal.cure());
    rig.drain(&[]).assert(0, "stored 10,");
}

#[test]
fn deleting_only_markers_and_aborted_records_is_no_loss() {
    let rig = Rig::on_sqlite();
    rig.database.run(LEDGER);
    rig.topic.begin("a", numbered(0..1)).commit();
    rig.topic.begin("a", numbered(9..10)).abort();
    rig.drain(&[]).assert(0, "stored 1,");
    rig.topic.delete_before(4);
    rig.drain(&[]).assert(0, "stored 0,");
}

#[test]
fn a_topic_or_a_partition_that_comes_later_is_read() {
    let rig = Rig::on_sqlite();
    rig.database.run(LEDGER);
    rig.topic.delete();
    rig.drain(&[]).assert(1, "does not exist");
    let mut sink = rig.start(&[]);
    sink.await_log("does not exist");
    rig.topic.create();
    rig.topic.write(numbered(0..10));
    rig.await_rows(10);
    rig.topic.grow(4);
    rig.topic.write(numbered(10..20).map(|message| Message { partition: 3, ..message }));
    rig.await_rows(20);
    rig.assert_each_once(0..20);
}

#[test]
fn a_table_that_was_dropped_is_not_begun_again_from_the_middle() {
    let rig = Rig::on_sqlite();
    rig.topic.write(numbered(0..10));
    rig.drain(&[]).assert(0, "stored 10,");
    rig.database.run("DROP TABLE ledger");
    rig.drain(&[]).assert(1, "is gone");
}
