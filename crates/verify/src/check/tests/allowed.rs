//! Histories that look odd, and that a correct cluster can give.

use super::{anomalies, judge};

fn assert_allowed(script: &str) {
    assert_eq!(anomalies(&judge(script)), [], "{script}");
}

#[test]
fn a_send_with_an_unknown_outcome_may_be_stored_or_not() {
    for stored in ["", "0=1", "0=2", "0=1 1=2"] {
        let sends = r#"send client=1 log=0 value=1; unknown value=1 error="timeout"; send client=1 log=0 value=2"#;
        assert_allowed(&format!("{sends}; final 0 {stored}"));
    }
}

#[test]
fn a_commit_in_doubt_may_take_effect_or_not() {
    let txn = "begin client=1 txn=7; send client=1 log=0 value=1 txn=7; send client=1 log=1 value=2 txn=7
               ack value=1 offset=0; ack value=2 offset=0; commit txn=7";
    assert_allowed(&format!("{txn}; final 0; final 1"));
    assert_allowed(&format!("{txn}; final 0 0=1; final 1 0=2"));
}

#[test]
fn a_record_may_be_read_before_its_producer_hears_of_it() {
    assert_allowed(
        "send client=1 log=0 value=1; read client=2 log=0 offset=0 value=1; ack value=1 offset=0; final 0 0=1",
    );
    assert_allowed(
        "begin client=1 txn=7; send client=1 log=0 value=1 txn=7; commit txn=7; read client=2 log=0 offset=0 value=1
         committed txn=7; final 0 0=1",
    );
}

#[test]
fn markers_aborted_records_and_dropped_duplicates_are_not_skipped_or_lost() {
    assert_allowed(
        "send client=1 log=0 value=1 id=5; begin client=2 txn=7; send client=2 log=0 value=2 txn=7
         ack value=2 offset=1; aborted txn=7; send client=3 log=0 value=3 id=5; ack value=3 offset=3
         send client=3 log=0 value=4 id=6; ack value=4 offset=4; final 0 0=1 4=4",
    );
}

#[test]
fn one_message_id_may_be_stored_in_each_partition() {
    assert_allowed("send client=1 log=0 value=1 id=5; send client=1 log=1 value=2 id=5; final 0 0=1; final 1 0=2");
}

#[test]
fn a_consumer_may_jump_either_way_after_a_seek_or_a_rebalance() {
    assert_allowed(
        "send client=1 log=0 value=1; send client=1 log=0 value=2; send client=1 log=0 value=3
         read client=2 log=0 offset=0 value=1; seek client=2 log=0; read client=2 log=0 offset=2 value=3
         seek client=2 log=0 offset=1; read client=2 log=0 offset=1 value=2; final 0 0=1 1=2 2=3",
    );
}

#[test]
fn transactions_may_interleave_their_writes_in_opposite_orders() {
    assert_allowed(
        "begin client=1 txn=7; begin client=2 txn=8; send client=1 log=0 value=1 txn=7
         send client=2 log=0 value=2 txn=8; send client=2 log=1 value=3 txn=8; send client=1 log=1 value=4 txn=7
         commit txn=7; committed txn=7; read client=3 log=0 offset=0 value=1 txn=8; commit txn=8; committed txn=8
         final 0 0=1 1=2; final 1 0=3 1=4",
    );
}

#[test]
fn an_input_may_wait_or_be_processed_again_after_an_abort() {
    assert_allowed(
        "send client=1 log=0 value=1; send client=1 log=0 value=2
         begin client=2 txn=7; send client=2 log=1 value=3 input=1 txn=7; ack value=3 offset=0; commit txn=7
         begin client=3 txn=8; send client=3 log=1 value=4 input=1 txn=8; commit txn=8; committed txn=8
         final 0 0=1 1=2; final 1 2=4; group_offset log=0 offset=1",
    );
}

#[test]
fn what_an_unfinished_final_read_lacks_proves_nothing() {
    assert_allowed(
        "begin client=1 txn=7; send client=1 log=0 value=1 txn=7; send client=1 log=1 value=2 txn=7
         ack value=1 offset=0; ack value=2 offset=0; commit txn=7; committed txn=7
         final 0 0=1; group_offset log=0 offset=1",
    );
}
