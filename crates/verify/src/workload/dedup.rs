//! The relay of an outbox, which crashes again and again. Idempotence cannot help it: each life has a new producer id.

use std::collections::VecDeque;

use super::{
    pace::{Occasion, Pace, RESTART_DELAY, TICK},
    producer::Producer,
    settings::Guarantee,
    stage::{Job, Topic},
};
use crate::history::{Send, Value};

/// How many acknowledged messages a crash finds not yet crossed off.
const NOT_CROSSED_OFF: usize = 10;

struct Message {
    id: u64,
    partition: i32,
    latest_send: Value,
}

impl Message {
    fn send(producer: &Producer, id: u64, partition: i32) -> Self {
        Self { id, partition, latest_send: producer.send(partition, Send { id: Some(id), ..Send::default() }) }
    }
}

pub fn produce(job: &Job, topic: &Topic) {
    let mut outbox: VecDeque<Message> = VecDeque::new();
    let mut pace = Pace::new(job.stage.rate_per_producer());
    while job.sleep(RESTART_DELAY) {
        let Some(producer) = Producer::new(job.new_client(), topic, Guarantee::Idempotence) else { continue };
        for message in &mut outbox {
            *message = Message::send(&producer, message.id, message.partition);
        }
        let mut crash = Occasion::every(700..2_500);
        // A life that got no answer would only repeat its sends.
        let mut was_answered = false;
        while job.sleep(TICK) {
            let oldest = producer.oldest_unacknowledged().unwrap_or(Value::MAX);
            let acknowledged = outbox.partition_point(|message| message.latest_send < oldest);
            outbox.drain(..acknowledged.saturating_sub(NOT_CROSSED_OFF));
            was_answered |= acknowledged > 0;
            for _ in 0..pace.take(producer.room()) {
                outbox.push_back(Message::send(&producer, job.stage.new_number(), Topic::any_partition()));
            }
            if producer.has_failed() || (was_answered && crash.has_come()) {
                break;
            }
        }
        if !job.goes_on() {
            producer.flush(|| job.may_finish());
        }
    }
}
