//! Links to the other nodes: one connection to each for sending, and one from each for receiving.
//!
//! A link may lose packets, when it breaks or falls behind. It never reorders, doubles or alters one.

mod admission;
mod consultation;
mod description;
mod frames;
mod greeting;
mod guests;
mod incoming;
mod links;
mod mesh;
mod outgoing;
mod outlet;
mod trust;

use std::time::Duration;

pub use admission::admit;
pub use consultation::Consultation;
pub use description::describe;
pub use greeting::Door;
pub use links::Links;
pub use mesh::Mesh;
pub use trust::PeerTrust;

/// The receiving end of a link sends a byte this often, and heartbeats come the other way more often still.
const PULSE: Duration = Duration::from_secs(1);
/// A link is closed after this many pulses without a byte. Counted, so that a pause of this process is not silence.
const SILENT_PULSES: u32 = 3;

/// Ticks that were missed stay missed.
fn metronome(period: Duration) -> tokio::time::Interval {
    let mut interval = tokio::time::interval(period);
    interval.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    interval
}
