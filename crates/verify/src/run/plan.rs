//! What to run, and against what.

use std::path::PathBuf;

use semel_client::Settings;

use crate::{Error, FaultKind, Workload};

pub enum Target {
    /// Child processes of `program`, the `semel` binary.
    Local {
        program: PathBuf,
        nodes: usize,
    },
    Remote(Settings),
}

pub struct Plan {
    pub target: Target,
    pub seconds: u64,
    /// Records a second, in each workload.
    pub rate: u32,
    pub named_workloads: Vec<Workload>,
    /// Also run whatever must hold on the target.
    pub all_workloads: bool,
    /// None for all that the target allows.
    pub faults: Option<Vec<FaultKind>>,
    pub history: Option<PathBuf>,
}

impl Plan {
    pub(super) fn workloads(&self) -> impl Iterator<Item = Workload> {
        let is_chosen = |workload: &_| {
            self.named_workloads.contains(workload) || (self.all_workloads && *workload != Workload::Plain)
        };
        Workload::ALL.into_iter().filter(is_chosen)
    }

    pub(super) fn fault_kinds(&self) -> Result<Vec<FaultKind>, Error> {
        let Some(named) = &self.faults else {
            return Ok(FaultKind::ALL.into_iter().filter(|&kind| self.obstacle(kind).is_none()).collect());
        };
        match named.iter().find_map(|&kind| Some((kind, self.obstacle(kind)?))) {
            Some((kind, obstacle)) => Err(Error::Usage(format!("the fault {kind} {obstacle}"))),
            None => Ok(FaultKind::ALL.into_iter().filter(|kind| named.contains(kind)).collect()),
        }
    }

    fn obstacle(&self, kind: FaultKind) -> Option<&'static str> {
        match (&self.target, kind) {
            (_, FaultKind::LostAck) => None,
            (Target::Remote(_), _) => {
                Some("needs a cluster of its own (--nodes); with --bootstrap there is only lost-ack")
            }
            (Target::Local { nodes: 1, .. }, FaultKind::Partition) => Some("needs at least two nodes"),
            (Target::Local { .. }, _) => None,
        }
    }
}
