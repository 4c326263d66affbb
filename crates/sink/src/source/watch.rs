//! Looks at the topic every few seconds, apart from the reading, so that one slow broker delays no record.

use std::{
    mem,
    sync::mpsc::{Receiver, RecvTimeoutError},
    time::Duration,
};

use parking_lot::Mutex;

use super::{Source, Survey};
use crate::{Failure, Progress};

const INTERVAL: Duration = Duration::from_secs(2);

/// What the last look found.
#[derive(Default)]
pub struct Findings {
    pub survey: Option<Survey>,
    pub has_grown: bool,
    pub trouble: Option<Failure>,
}

impl Source<'_> {
    /// Until `closed` is hung up. A run that is `bounded` keeps the partitions and the ends that it began with.
    pub fn watch(
        &self,
        partitions: &[i32],
        bounded: bool,
        findings: &Mutex<Findings>,
        progress: &Progress,
        closed: Receiver<()>,
    ) {
        let mut was_failing = false;
        while closed.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
            let mut found = Findings::default();
            match self.partitions() {
                Err(failure) => found.trouble = Some(failure),
                Ok(None) => found.trouble = Some(Failure::Outage(format!("the topic {:?} is gone", self.topic))),
                Ok(Some(now)) => {
                    found.has_grown = !bounded && now.len() > partitions.len();
                    let survey = self.survey(partitions);
                    // The other partitions go on.
                    if let (false, Err(failure)) = (mem::replace(&mut was_failing, survey.is_err()), &survey) {
                        tracing::warn!("{failure}");
                    }
                    found.survey = survey.ok().filter(|_| !bounded).inspect(|survey| progress.aim_at(&survey.ends));
                }
            }
            *findings.lock() = found;
        }
    }
}
