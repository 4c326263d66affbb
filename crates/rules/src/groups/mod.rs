//! Decides who belongs to each consumer group, what each member reads, and how far it has read.
//!
//! [`Groups`] is what one coordinator shard stores, and only a [`GroupFact`] changes it. The
//! shard's leader runs a [`GroupCoordinator`], which turns requests and the passing of time into
//! facts and replies.
//!
//! Never reads a clock, draws a random number or lets hash order reach its output. Leaves to its
//! host: authorization, fencing of producers, and holding each reply until its facts commit.

mod admin;
mod classic;
mod consumer;
mod context;
mod coordinator;
mod deadlines;
mod ids;
mod offsets;
mod overview;
mod roster;
mod settings;
mod state;

pub use consumer::assignor::{Assignor, Candidate, Subscription};
pub(crate) use consumer::pattern::TopicPattern;
pub use context::{Partition, RequestContext, TopicInfo, TopicLookup};
pub use coordinator::{Deferred, GroupCoordinator, Ticket};
pub use overview::Subscriber;
pub use settings::{GroupSettings, Timing};
pub use state::{GroupFact, Groups};
