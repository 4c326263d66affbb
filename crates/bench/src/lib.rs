//! Measures what each step towards exactly-once costs on any Kafka-compatible cluster.
//!
//! Never lets the modes differ in anything but the guarantee: they send the same records with the same
//! settings, in short turns of random order, so that a cluster's drift hits all alike.

mod error;
mod mode;
mod plan;
mod receipts;
mod report;
mod statistics;
mod topics;
mod writer;

use std::{
    hash::{BuildHasher, RandomState},
    sync::atomic::AtomicBool,
    time::Instant,
};

use semel_client::Settings;

pub use error::Error;
use mode::Mode;
pub use plan::Plan;
pub use report::Report;
use report::{Row, Tally};
use topics::Topics;
use writer::Writer;

/// Removes its topics however it ends. Raising `stop` ends it early, without a report.
pub fn run(settings: Settings, plan: &Plan, stop: &AtomicBool, tell: impl Fn(&str)) -> Result<Report, Error> {
    plan.check()?;
    let settings = mode::common_settings(settings)?;
    settings.reach()?;
    let mut random = fastrand::Rng::with_seed(RandomState::new().hash_one(()));
    let mut topics = Topics::new(&settings, format!("semel-bench-{:012x}", random.u64(..1 << 48)))?;
    tell(&format!("Measuring {} for about {} s", settings.bootstrap(), plan.duration().as_secs()));
    let outcome = measure(&settings, plan, &mut topics, &mut random, stop);
    match (outcome, topics.remove()) {
        (outcome, Ok(())) => outcome,
        (Err(first), Err(last)) => {
            tell(&first.to_string());
            Err(last)
        }
        (Ok(report), Err(last)) => {
            tell(&report.to_string());
            Err(last)
        }
    }
}

fn measure(
    settings: &Settings,
    plan: &Plan,
    topics: &mut Topics,
    random: &mut fastrand::Rng,
    stop: &AtomicBool,
) -> Result<Report, Error> {
    let (mut entrants, mut rows) = (Vec::new(), Vec::new());
    for mode in Mode::ALL {
        match topics.create(mode, plan).and_then(|topic| Writer::open(settings, plan, mode, topic, stop)) {
            Ok(writer) => entrants.push((writer, Tally::new(mode))),
            Err(Error::NotAvailable(cause)) => rows.push(Row::not_available(mode, cause)),
            Err(error) => return Err(error),
        }
    }

    let started = Instant::now();
    for round in 0..plan.rounds() {
        // Turns overrun on a slow cluster.
        if round >= plan::FEWEST_ROUNDS && started.elapsed() > plan.duration() {
            break;
        }
        random.shuffle(&mut entrants);
        for (writer, tally) in &mut entrants {
            let turn = writer.take_turn()?;
            if round >= plan::WARM_UP_ROUNDS {
                tally.add(&turn);
            }
        }
    }

    entrants.sort_by_key(|(_, tally)| tally.mode);
    let (_, plain) = &entrants[0];
    rows.extend(entrants.iter().map(|(_, tally)| tally.beside(plain, plan.record_bytes)));
    Ok(Report::new(settings.bootstrap(), plan, plain.rounds(), rows))
}
