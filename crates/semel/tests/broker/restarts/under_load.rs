//! Kills at arbitrary moments, while clients write as fast as they can.

use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::thread;

use crate::support::*;

const KILLS: i32 = 6;

/// Long enough that the journal wraps several times in each test.
fn value(number: i32) -> String {
    format!("{number:5000}")
}

/// Kills the broker once `write`, which runs until it loses its connection, has made some progress.
fn interrupt(semel: &mut Semel, progress: &AtomicI32, write: impl FnOnce(Client) -> Option<()> + Send) {
    let (client, goal) = (semel.new_connection(), progress.load(SeqCst) + 60);
    thread::scope(|scope| {
        let writer = scope.spawn(|| write(client));
        eventually("the writer makes progress", || progress.load(SeqCst) >= goal || writer.is_finished());
        semel.kill();
    });
    semel.resume();
}

#[test]
fn an_idempotent_producer_that_resends_is_stored_once_in_order() {
    for workers in ["semel.workers=1", "semel.workers=3"] {
        let mut semel = Launcher::new().set(workers).start();
        let (partition, producer) = (semel.partition(), semel.idempotent_producer());
        let acknowledged = AtomicI32::new(0);
        for _ in 0..KILLS {
            interrupt(&mut semel, &acknowledged, |client| {
                let send = |sequence| {
                    client.send(&produce_request(&[(&partition, producer.batch(sequence, &[value(sequence)]))]))
                };
                loop {
                    let first = acknowledged.load(SeqCst);
                    for (sequence, pending) in (first..).zip((first..first + 5).map(send).collect::<Vec<_>>()) {
                        assert_eq!(first_offset(client.try_receive(pending).ok()?), Ok(sequence.into()));
                        acknowledged.store(sequence + 1, SeqCst);
                    }
                }
            });
        }
        let stored = semel.read(&partition, Committed);
        assert!(stored.len() >= acknowledged.into_inner() as usize);
        assert!(stored == Vec::from_iter((0..stored.len() as i32).map(value)));
    }
}

#[test]
fn a_transactions_records_and_offset_take_effect_together() {
    for workers in ["semel.workers=1", "semel.workers=3"] {
        let mut semel = Launcher::new().set(workers).start();
        let ([left, right], group) = (semel.partitions(), semel.new_group());
        let mut transactor = semel.transactor(Protocol::Second);
        let committed = AtomicI32::new(0);
        for _ in 0..KILLS {
            interrupt(&mut semel, &committed, |client| {
                loop {
                    let next = committed.load(SeqCst);
                    first_offset(client.try_call(&transactor.produce_request(&[&left, &right], 0, &[&value(next)]))?)
                        .unwrap();
                    client.try_call(&staging_request(&transactor, &group, &left, i64::from(next) + 1))?;
                    let ended = client.try_call(&transactor.end_request(Commit))?;
                    transactor = transactor.at_epoch(answer(ended.error_code, ended.producer_epoch).unwrap());
                    committed.store(next + 1, SeqCst);
                }
            });
            transactor = semel.successor(&transactor);
            let position = semel.settled_offset(&group, &left).unwrap() as i32;
            let acknowledged = committed.swap(position, SeqCst);
            assert!((acknowledged..=acknowledged + 1).contains(&position), "{position} after {acknowledged} commits");
            for partition in [&left, &right] {
                assert!(semel.read(partition, Committed) == Vec::from_iter((0..position).map(value)));
            }
        }
    }
}
