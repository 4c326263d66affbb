//! What goes into a worker, and what comes out.

use std::sync::Arc;

use rules::NodeId;
use store::{FileId, Frame, GroupId, Handover, Moved, Place};

use crate::{
    Change, CleanerRequest, ControllerCommand, Errand, Finding, Packet, PartitionCommand, Question, ShardCommand,
    Survey,
    errand::Done,
    note::{Note, Relayed},
    packet::Letter,
};

/// Called once with the outcome. It is dropped instead if this node does not lead the group.
pub type Reply<T> = Box<dyn FnOnce(T) + Send>;
/// A reply together with its outcome.
pub type Answer = Box<dyn FnOnce() + Send>;

pub enum Command {
    Controller(ControllerCommand),
    Partition(PartitionCommand),
    Shard(ShardCommand),
    /// For the group's leader, on whichever node. The reply is dropped if no answer comes.
    Ask(Question, Reply<Finding>),
    /// The bytes of batches that this node's replica of a partition holds, whether it leads or not.
    Measure(Reply<u64>),
    /// From another group.
    Note(Relayed),
}

impl Command {
    /// For a group on any node. Its leader hands over to the preferred one, if that is in sync.
    pub fn elect_preferred() -> Self {
        Self::Note(Note::ElectPreferred.relayed())
    }
}

pub enum Event {
    /// Waits in the group for a moment, if that is electing a leader.
    Command(GroupId, Command),
    /// The oldest of this worker's frames that were not yet reported are durable, at these places.
    Persisted(Vec<Place>),
    Changed(Change),
    /// The mover asks for what replaces the closed journal files, whose frames have all been reported.
    /// The answer is `None` while groups are being recovered. It may take two ticks.
    Collect {
        through_journal_file: u64,
        reply: Reply<Option<Handover>>,
    },
    Moved(Arc<Moved>),
    Cleaner(CleanerRequest),
    Tick,
    PeersChanged,
    Letter(Letter),
    /// An errand's outcome.
    Done(GroupId, Box<Done>),
    Survey(Box<dyn FnOnce(Survey<'_>) + Send>),
}

/// Work for the shell, to be done in the order of these fields.
#[derive(Default)]
pub struct Effects {
    /// To the back of the journal's queue, which keeps the order of all workers' frames.
    pub frames: Vec<Frame>,
    /// To every worker, this one too. Only then may clients see the view.
    pub changes: Vec<Change>,
    /// To the workers that own these groups. A lost one is sent again or times out.
    pub messages: Vec<(GroupId, Command)>,
    /// To other nodes. They need not wait for the frames.
    pub packets: Vec<(NodeId, Packet)>,
    /// To a thread that may block.
    pub errands: Vec<Errand>,
    /// The mover is to take a handover soon, even if no journal file is closed.
    pub wants_checkpoint: bool,
    /// To the mover, to be deleted after any move that is under way.
    pub deletions: Vec<FileId>,
    pub answers: Vec<Answer>,
}

impl Effects {
    pub(crate) fn delete(&mut self, files: impl IntoIterator<Item: Into<FileId>>) {
        self.deletions.extend(files.into_iter().map(Into::into));
    }
}
