//! Idempotent and transactional clients that retry as Kafka's do, and an audit of what they were told.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

use crate::support::*;

/// As many as Kafka's producers keep in flight.
const PIPELINE: i32 = 5;
/// Leaves the cores to the nodes.
const REST: Duration = Duration::from_millis(80);

/// Long enough that the journal wraps during a test.
fn value(number: i32) -> String {
    format!("record {number}.") + &" ".repeat(8000)
}

fn outcome_of(transaction: i32) -> Outcome {
    if transaction % 3 == 2 { Abort } else { Commit }
}

pub struct Load<'a> {
    /// One producer's each, and led by different nodes.
    pub plain: &'a [Partition; 3],
    /// Each client's pipelines or transactions.
    progress: &'a [AtomicI32; 4],
    clients: Vec<ScopedJoinHandle<'a, ()>>,
    partitions: &'a [Partition; 6],
}

impl Load<'_> {
    /// Waits until every client has begun and finished another round.
    pub fn advance(&self) {
        for (count, client) in self.progress.iter().zip(&self.clients) {
            let goal = count.load(SeqCst) + 2;
            eventually("a client makes progress", || {
                assert!(!client.is_finished(), "a client failed");
                count.load(SeqCst) >= goal
            });
        }
    }

    /// Waits until the cluster has made up for the faults so far.
    pub fn settle(&self, cluster: &Cluster) {
        cluster.await_settled(self.partitions);
        self.advance();
    }
}

struct Raise<'a>(&'a AtomicBool);

impl Drop for Raise<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

/// Runs `faults` under load, and then checks that nothing acknowledged is lost, doubled, reordered or torn.
pub fn under_load(cluster: &mut Cluster, faults: impl FnOnce(&mut Cluster, &Load<'_>)) {
    let partitions: [Partition; 6] = cluster.partitions(-1, &[]);
    let (plain, shared) = partitions.split_first_chunk::<3>().unwrap();
    let (progress, is_over) = ([const { AtomicI32::new(0) }; 4], &AtomicBool::new(false));
    let group = &Member::outsider_to_new_group();
    thread::scope(|scope| {
        let _ends_clients = Raise(is_over);
        let mut clients = Vec::new();
        for (partition, count) in plain.iter().zip(&progress) {
            let router = cluster.router();
            clients.push(scope.spawn(move || produce(router, partition, count, is_over)));
        }
        let (router, count) = (cluster.router(), &progress[3]);
        clients.push(scope.spawn(move || transact(router, shared, group, count, is_over)));
        let load = Load { plain, progress: &progress, clients, partitions: &partitions };
        load.advance();
        faults(cluster, &load);
        load.advance();
    });

    let (mut router, progress) = (cluster.router(), progress.map(AtomicI32::into_inner));
    for (partition, count) in plain.iter().zip(progress) {
        assert_numbers(&router.read(partition, Committed), 0..count * PIPELINE);
    }
    let committed = (0..progress[3]).filter(|number| outcome_of(*number) == Commit);
    assert_eq!(router.settled_offset(group, &shared[0]), i64::from(committed.clone().max().unwrap()));
    for partition in shared {
        // Past the limit of its hold, EndTxn is answered before the markers have landed.
        eventually("no transaction is open", || {
            router.find_offset(partition, LATEST, Committed) == router.find_offset(partition, LATEST, Uncommitted)
        });
        assert_numbers(&router.read(partition, Committed), committed.clone());
    }
}

#[track_caller]
fn assert_numbers(stored: &[String], expected: impl Iterator<Item = i32>) {
    let expected: Vec<_> = expected.map(value).collect();
    let labels =
        |values: &[String]| Vec::from_iter(values.iter().flat_map(|value| value.split('.').next().map(String::from)));
    assert_eq!(labels(stored), labels(&expected));
    assert!(stored == expected);
}

/// After any error it resends the whole pipeline, of which some batches may be stored.
fn produce(mut router: Router, partition: &Partition, count: &AtomicI32, is_over: &AtomicBool) {
    let producer = router.idempotent_producer();
    while !is_over.load(SeqCst) {
        let sequences = count.load(SeqCst) * PIPELINE..(count.load(SeqCst) + 1) * PIPELINE;
        router.insist(&Target::Leader(partition.clone()), "a pipeline of batches", |client| {
            let send =
                |sequence| client.send(&produce_request(&[(partition, producer.batch(sequence, &[value(sequence)]))]));
            let mut first_error = None;
            for (sequence, pending) in sequences.clone().zip(Vec::from_iter(sequences.clone().map(send))) {
                match first_offset(client.try_receive(pending).ok()?) {
                    Ok(offset) => assert_eq!(offset, i64::from(sequence)),
                    Err(code) => {
                        assert_ne!(code, ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER, "{sequence} after {first_error:?}");
                        first_error.get_or_insert(code);
                    }
                }
            }
            Some((first_error.unwrap_or(ErrorCode::NONE), ()))
        });
        count.fetch_add(1, SeqCst);
        thread::sleep(REST);
    }
}

fn transact(mut router: Router, partitions: &[Partition], group: &Member, count: &AtomicI32, is_over: &AtomicBool) {
    let mut transactor = router.transactor(Protocol::Second);
    while !is_over.load(SeqCst) {
        let number = count.load(SeqCst);
        for partition in partitions {
            router.write(&transactor, partition, &value(number));
        }
        router.stage(&transactor, group, &partitions[0], number.into());
        router.end(&mut transactor, outcome_of(number));
        count.store(number + 1, SeqCst);
        thread::sleep(REST / 4);
    }
}
