//! Transactions over several partitions. Each also reads the topic that they all write, so that a circle could form.

use std::time::Duration;

use super::{
    pace::{Occasion, Pace},
    reader::{Positions, Reader},
    stage::{Job, Topic},
    transactor::{End, Mischief, Transactor},
};
use crate::history::{Send, TxnId};

const BETWEEN_TRANSACTIONS: Duration = Duration::from_millis(60);
const READS_PER_TRANSACTION: usize = 20_000;
/// A shorter run has no time to wait for a timeout.
const SHORTEST_RUN_TO_ABANDON_IN: Duration = Duration::from_secs(60);

pub fn write(job: &Job, topic: &Topic, slot: u32) {
    let (mut pace, mut mischief) = (Pace::new(job.stage.rate_per_producer()), Mischief::default());
    let mut positions = Positions::default();
    let third_millis = job.stage.length.as_millis() as u64 / 3;
    let mut abandonment = (slot == 0 && job.stage.length >= SHORTEST_RUN_TO_ABANDON_IN)
        .then(|| Occasion::every(third_millis..2 * third_millis));

    Transactor::keep_running(job, topic, &format!("{}-writer-{slot}", job.stage.name), |transactor| {
        let reader = Reader::at(job.new_client(), topic, &positions)?;
        while job.sleep(BETWEEN_TRANSACTIONS) {
            if abandonment.take_if(Occasion::has_come).is_some() {
                abandon(job, topic);
            }
            let records @ 1.. = pace.take(transactor.producer.room()) else { continue };
            let txn = begin_and_send(transactor, records)?;
            reader.drain(&mut positions, Some(txn), READS_PER_TRANSACTION);
            if transactor.end(txn, &mut mischief) == End::Broken {
                return None;
            }
        }
        Some(())
    });
}

fn begin_and_send(transactor: &Transactor, records: usize) -> Option<TxnId> {
    let txn = transactor.begin()?;
    for _ in 0..records {
        transactor.producer.send(Topic::any_partition(), Send { txn: Some(txn), ..Send::default() });
    }
    Some(txn)
}

/// Its id is never used again, so only the cluster's own timeout can end it.
fn abandon(job: &Job, topic: &Topic) {
    if let Some(transactor) = Transactor::start(job, topic, &format!("{}-abandoned", job.stage.name)) {
        begin_and_send(&transactor, 5);
        transactor.producer.flush(|| job.may_finish());
    }
}
