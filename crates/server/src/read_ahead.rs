//! Reads a consumer's next records from the disk while it works through the last.
//!
//! Segments are read past the page cache, so the kernel does not do this.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use store::{Batches, ReadPlan, Reader, SegmentId};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

const MEMORY_BYTES: usize = 32 << 20;
/// A consumer that takes longer would not notice the disk.
const LIFETIME: Duration = Duration::from_secs(1);

struct Guess {
    read: oneshot::Receiver<Batches>,
    max_bytes: usize,
    _memory: OwnedSemaphorePermit,
}

pub struct ReadAhead {
    /// By where they start. A rewritten segment has another id, so none is ever stale.
    guesses: Mutex<BTreeMap<(SegmentId, i64), Guess>>,
    memory: Arc<Semaphore>,
}

impl Default for ReadAhead {
    fn default() -> Self {
        Self { guesses: Mutex::default(), memory: Arc::new(Semaphore::new(MEMORY_BYTES)) }
    }
}

impl ReadAhead {
    /// Starts on these plans, each up to its number of bytes, as far as memory allows.
    pub fn start(self: &Arc<Self>, reader: &Reader, plans: impl Iterator<Item = (ReadPlan, usize)>) {
        let (starts, (plans, senders)): (Vec<_>, (Vec<_>, Vec<_>)) = plans
            .filter_map(|(plan, max_bytes)| {
                let start = plan.start_in_segment()?;
                let _memory = self.memory.clone().try_acquire_many_owned(max_bytes as u32).ok()?;
                let (sender, read) = oneshot::channel();
                self.guesses.lock().insert(start, Guess { read, max_bytes, _memory });
                Some((start, ((plan, max_bytes), sender)))
            })
            .unzip();
        if starts.is_empty() {
            return;
        }
        let (reader, this) = (reader.clone(), self.clone());
        tokio::task::spawn_blocking(move || {
            // A failure is left for the fetch itself to meet and report.
            let reads = reader.read_segments(&plans).unwrap_or_default();
            senders.into_iter().zip(reads).for_each(|(sender, read)| drop(sender.send(read)));
        });
        tokio::spawn(async move {
            tokio::time::sleep(LIFETIME).await;
            let mut guesses = this.guesses.lock();
            starts.iter().for_each(|start| drop(guesses.remove(start)));
        });
    }

    /// What reading `plan` would give, or the first of it, if that was guessed.
    pub async fn take(&self, plan: &ReadPlan, max_bytes: usize) -> Option<Batches> {
        let guess = self.guesses.lock().remove(&plan.start_in_segment()?)?;
        let read = guess.read.await.ok()?;
        let fits = read.bytes <= max_bytes && read.end_offset <= plan.until_offset;
        // A much smaller guess was made for another consumer.
        (fits && read.bytes > 0 && guess.max_bytes >= max_bytes / 2).then_some(read)
    }
}
