//! Keeps the Raft logs of one node: the shared journal, segments, checkpoints and recovery.
//!
//! Never knows what a producer or a transaction is, starts a thread or reads a clock. All IO
//! goes through [`Disk`], so that the simulator can lose power at any write.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod aside;
mod blocks;
mod bulk;
mod disk;
mod entries;
mod error;
mod file_system;
mod frame;
mod identity;
mod ids;
mod journal;
mod kafka_data;
mod log;
mod manifest;
mod mover;
mod reader;
mod received;
mod recovery;
mod rewriter;
mod segment;
mod window;
mod write;

pub use blocks::BLOCK_BYTES;
pub use disk::{Access, Disk, File};
pub use entries::{EntryPlan, SegmentEntries, SegmentOutline};
pub use error::{Damage, Error};
pub use file_system::FileSystem;
pub use frame::{Frame, GroupId, Kind, Payload};
pub use identity::{FORMAT_VERSION, Identity};
pub use ids::{Findings, IdEntry, IdIndex, Merge, Merged, RunFailure, RunId, RunPart, RunPlace, Search, StoredIds};
pub use journal::{Journal, JournalFiles, Place, Room};
pub use log::{Log, LogHandover, LogName, ReadPlan, SegmentSummary, StoredLog};
pub use manifest::Checkpoint;
pub use mover::{FileId, GroupHandover, Handover, Moved, Mover};
pub use reader::{Batches, ReadFailure, Reader, Source};
pub use received::ReceivedLog;
pub use recovery::{RecoveredEntry, RecoveredGroup, Store};
pub use rewriter::{Draft, Replacement, Rewriter, SettledSegment, StoredBatch, StoredBatches};
pub use segment::SegmentId;
