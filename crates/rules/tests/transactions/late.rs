//! Requests that arrive after their client has given up on them and gone on over a newer connection.

use std::sync::Arc;

use semel_rules::{
    controller::Catalog,
    groups::RequestContext,
    shard::{ShardLeader, Staging},
    transactions::Ending::*,
};
use wire::messages::txn_offset_commit::TxnOffsetCommitRequest;

use crate::shard::{Version::*, *};

#[test]
fn an_end_from_before_the_transaction_was_opened_decides_nothing() {
    let s = &mut Shard::new();
    let producer = s.initialize(None).unwrap();
    s.connection = 2;
    s.add(producer, 0).unwrap();
    s.connection = 1;
    assert_eq!((s.end(First, producer, COMMIT), s.land()), (Ok(FromOlderConnection), vec![]));
    s.connection = 3;
    assert_eq!(s.end(First, producer, ABORT), Ok(Decided(producer)));
}

#[test]
fn a_late_add_does_not_let_a_late_end_in() {
    let s = &mut Shard::new();
    let producer = s.initialize(None).unwrap();
    for connection in [1, 3, 1] {
        s.connection = connection;
        s.add(producer, 0).unwrap();
    }
    s.connection = 2;
    assert_eq!(s.end(First, producer, COMMIT), Ok(FromOlderConnection));
}

#[test]
fn offsets_from_an_older_connection_do_not_replace_those_from_a_newer_one() {
    let mut leader = ShardLeader::new(&Default::default(), &Arc::default(), 0, 1, 0, 0);
    let cx = RequestContext { now_ms: 0, client_id: "", client_host: "", version: 3, topics: &Catalog::default() };
    for (producer_id, serial, connection, is_late) in
        [(7, 1, 2, false), (7, 1, 1, true), (8, 2, 1, false), (7, 3, 1, true), (7, 3, 2, false), (7, 3, 3, false)]
    {
        let request = TxnOffsetCommitRequest { group_id: "group".into(), producer_id, ..Default::default() };
        let staging = leader.stage_offsets(&cx, &request, serial, connection);
        assert_eq!(staging == Staging::FromOlderConnection, is_late, "producer {producer_id} on {connection}");
    }
}
