//! A producer that only sends, and the consumer that follows each workload.

use super::{
    pace::{Occasion, Pace, RESTART_DELAY, TICK},
    producer::Producer,
    reader::{Positions, Reader},
    settings::Guarantee,
    stage::{Job, Topic},
};
use crate::{Workload, history::Send};

const READS_PER_TICK: usize = 20_000;
const LONGEST_SEEK: i64 = 100;

/// A record that fails is not sent again: only the client's own retries are on trial.
pub fn produce(job: &Job, topic: &Topic) {
    let guarantee = if topic.workload == Workload::Plain { Guarantee::None } else { Guarantee::Idempotence };
    let mut pace = Pace::new(job.stage.rate_per_producer());
    while job.sleep(RESTART_DELAY) {
        let Some(producer) = Producer::new(job.new_client(), topic, guarantee) else { continue };
        while !producer.has_failed() && job.sleep(TICK) {
            for _ in 0..pace.take(producer.room()) {
                producer.send(Topic::any_partition(), Send::default());
            }
        }
        producer.flush(|| job.may_finish());
    }
}

/// Its seeks land inside batches and aborted transactions, and read again what a new leader must still have.
pub fn watch(job: &Job, topic: &Topic) {
    let mut positions = Positions::default();
    let mut seek = Occasion::every(500..3_000);
    while job.sleep(RESTART_DELAY) {
        let Some(reader) = Reader::at(job.new_client(), topic, &positions) else { continue };
        while job.sleep(TICK) {
            reader.drain(&mut positions, None, READS_PER_TICK);
            let partition = Topic::any_partition();
            let position = &mut positions[partition as usize];
            if *position > 0 && seek.has_come() {
                *position -= fastrand::i64(1..=LONGEST_SEEK.min(*position));
                if !reader.seek(partition, *position) {
                    break;
                }
            }
        }
    }
}
