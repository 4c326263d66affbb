//! What outlives `kill -9`, and what the passing of time takes away.

mod bulk;
mod expiry;
mod groups;
mod records;
mod transactions;
mod under_load;

use crate::support::Semel;

/// Runs `scenario` twice: with a restart that replays the journal, and with one that starts from
/// checkpoints and segments.
fn through_each_recovery(scenario: impl Fn(Semel, fn(&mut Semel))) {
    scenario(Semel::start(), Semel::kill_and_resume);
    println!("recovery from the journal passed");
    scenario(Semel::start(), |semel| {
        semel.flush_journal();
        semel.kill_and_resume();
    });
}
