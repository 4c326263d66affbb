//! Carries an [`Admission`]'s questions and answers.

use std::time::Instant;

use node::handshake::{Admission, Decision, Hello, ROUND_MS};
use tokio::{task::JoinSet, time::timeout};

use super::{
    PULSE,
    greeting::{Door, dial},
    metronome,
};
use crate::clock::millis;

const FIRST_REPORT_MS: i64 = 2000;
const REPORT_EVERY_MS: i64 = 30_000;

pub async fn admit(me: &Hello, join: Option<String>, door: &Door) -> Decision {
    let (started, node_id) = (Instant::now(), me.node_id());
    let now_ms = || started.elapsed().as_millis() as i64;
    let mut admission = Admission::new(me.clone(), join, now_ms());
    let (mut questions, mut callers) = (JoinSet::new(), JoinSet::new());
    let (mut rounds, mut report_ms) = (metronome(millis(ROUND_MS / 2)), FIRST_REPORT_MS);
    loop {
        if let Some(decision) = admission.decision(now_ms()) {
            return decision;
        }
        for (address, hello) in admission.questions(now_ms()) {
            let trust = door.trust.clone();
            questions
                .spawn(async move { (dial(&trust, &address, &hello).await.ok().map(|(_, answer)| answer), address) });
        }
        if now_ms() >= report_ms {
            report_ms += REPORT_EVERY_MS;
            tracing::warn!("waiting for peers: {}", admission.progress());
        }
        tokio::select! {
            _ = rounds.tick() => {}
            Some(Ok((answer, address))) = questions.join_next() => admission.answered(&address, answer, now_ms()),
            caller = door.accept() => drop(callers.spawn(caller.hello(node_id))),
            Some(Ok(call)) = callers.join_next() => {
                if let Some((mut line, hello, place)) = call {
                    let answer = admission.greeted(&hello, now_ms());
                    tokio::spawn(async move { (timeout(PULSE, line.say(node_id, &answer)).await, drop(place)) });
                }
            }
        }
    }
}
