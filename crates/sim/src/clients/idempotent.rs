//! A producer with no transactions. It raises its own epoch when it gives a batch up.

use fastrand::Rng;
use node::CONTROLLER;
use rules::{
    controller::{Outcome, Request},
    transactions::ProducerIdentity,
};

use super::{
    Link, Shift,
    pipeline::{MAX_IN_FLIGHT, Pipeline},
};
use crate::invariant::{Checked, violation};

pub async fn run(shift: Shift, mut random: Rng) -> Checked {
    let world = &shift.world;
    while shift.goes_on() {
        let answer =
            Link::new(world).insist(CONTROLLER, async |front| front.decide(Request::NewProducerId).await).await;
        let Ok(Outcome::ProducerId(id)) = answer else {
            return Err(violation!(Progress, "a producer id was refused with {:?}", answer.err()));
        };
        world.history.borrow_mut().producers.idempotent_given(id)?;
        let mut pipeline = Pipeline::new(world, ProducerIdentity { id, epoch: 0 });
        while shift.goes_on() && random.u8(..15) > 0 {
            let choices = [shift.any_partition(&mut random), shift.any_partition(&mut random)];
            let partitions: Vec<_> = (0..random.usize(1..=MAX_IN_FLIGHT)).map(|_| choices[random.usize(..2)]).collect();
            if pipeline.send(&partitions, None).await?.is_err() {
                pipeline.go_on_as(ProducerIdentity { id, epoch: pipeline.producer().epoch + 1 });
            }
            shift.rest(&mut random).await;
        }
    }
    Ok(())
}
