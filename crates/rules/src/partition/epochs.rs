//! Where each leader's records begin. It outlives retention.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct EpochStart {
    epoch: i32,
    offset: i64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeaderEpochs(Vec<EpochStart>);

impl LeaderEpochs {
    pub(super) fn begin(&mut self, epoch: i32, offset: i64) {
        // A leader that wrote nothing leaves no trace, so restarts do not grow the table.
        self.0.pop_if(|last| last.offset == offset);
        self.0.push(EpochStart { epoch, offset });
    }

    pub fn epoch_at(&self, offset: i64) -> Option<i32> {
        self.0[..self.0.partition_point(|start| start.offset <= offset)].last().map(|start| start.epoch)
    }

    /// The latest epoch that is not after `epoch`, and the offset at which it ends.
    pub fn end_of(&self, epoch: i32, log_end: i64) -> Option<(i32, i64)> {
        let (earlier, later) = self.0.split_at(self.0.partition_point(|start| start.epoch <= epoch));
        let found = earlier.last().map_or(epoch, |start| start.epoch);
        match later.first() {
            _ if epoch < 0 => None,
            Some(next) => Some((found, next.offset)),
            None => (found == epoch).then_some((epoch, log_end)),
        }
    }
}
