//! What a partition does about records that no longer read back.

use rules::Refusal;
use store::ReadFailure;
use wire::ErrorCode;

use super::PartitionHost;

impl PartitionHost {
    /// Such a member gives up its leadership, and asks the next leader for a snapshot.
    pub fn needs_repair(&self) -> bool {
        self.repairs_below > self.committed.start_offset() || (self.repairs_ids && self.log.ids.is_damaged())
    }

    /// `Ok` if the plan was merely stale.
    pub fn read_failed(&mut self, failure: &ReadFailure, has_other_voters: bool) -> Result<(), Refusal> {
        let &ReadFailure { source, resume_offset, ref error } = failure;
        if !self.log.holds(source) {
            return Ok(());
        }
        let (topic, partition) = (&self.topic.topic.name, self.index);
        let unreadable = Refusal::new(ErrorCode::KAFKA_STORAGE_ERROR, "the broker could not read its disk");
        let store::Error::Damaged(damage) = error else {
            tracing::error!(topic, partition, "{error}");
            return Err(unreadable);
        };
        if has_other_voters {
            if resume_offset > self.repairs_below {
                self.repairs_below = resume_offset;
                tracing::error!(topic, partition, "{damage}. The partition is copied anew from another node");
            }
            return Err(unreadable);
        }
        if resume_offset > self.damaged_below {
            self.damaged_below = resume_offset;
            tracing::error!(
                topic,
                partition,
                "{damage}. The partition refuses writes, and reads of the damaged records. Restore the file from a \
                 backup and restart, or give those records up with DeleteRecords to offset {resume_offset}"
            );
        }
        Err(Refusal::new(ErrorCode::CORRUPT_MESSAGE, "stored records are damaged: see the broker's log"))
    }
}
