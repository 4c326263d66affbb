//! Runs a node's workers, its journal, its mover and its cleaner, and carries events between them.

mod cleaner;
mod courtesy;
mod currency;
mod journal;
mod mover;
mod running;
mod workers;

use std::{
    sync::{Arc, mpsc},
    time::Duration,
};

use courtesy::Courtesy;
use journal::JournalQueue;
use mover::Chore;
use node::{
    CONTROLLER, Cluster, Command, ControllerCommand, Dispatch, Event, PartitionCommand, PartitionState, Reply, Survey,
    TopicView, View,
};
use parking_lot::RwLock;
use rules::Refusal;
pub use running::Running;
use store::{GroupId, JournalFiles, Reader, Room};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, oneshot};
use wire::ErrorCode;
use workers::{Gathering, Mailbox};

use crate::{observe::Observer, peers::Links};

/// Room also comes and goes with the disk's free space, which nothing announces.
const ROOM_POLL: Duration = Duration::from_millis(100);

/// Fails if this node does not lead the group.
pub type Pending<T> = oneshot::Receiver<T>;

pub struct Engine {
    pub reader: Reader,
    pub cluster: Arc<Cluster>,
    pub links: Links,
    pub observer: Observer,
    mailboxes: Vec<Mailbox>,
    view: RwLock<Arc<View>>,
    journal: Arc<JournalQueue>,
    files: Arc<JournalFiles>,
    mover: mpsc::Sender<Chore>,
    in_flight: Arc<Semaphore>,
    room_freed: Notify,
    courtesy: Arc<Courtesy>,
}

impl Engine {
    pub fn view(&self) -> Arc<View> {
        self.view.read().clone()
    }

    pub fn workers(&self) -> usize {
        self.mailboxes.len()
    }

    pub fn owner_of(&self, group: GroupId) -> usize {
        node::owner_of(group, self.workers())
    }

    fn mailbox_of(&self, group: GroupId) -> &Mailbox {
        &self.mailboxes[self.owner_of(group)]
    }

    pub fn dispatch(&self, Dispatch { packets, events }: Dispatch) {
        self.links.send(packets);
        events.into_iter().for_each(|(worker, event)| self.mailboxes[worker].send(event));
    }

    /// Sends the command at once, so that commands keep their order however they are awaited.
    pub fn ask<T: Send + 'static>(&self, group: GroupId, command: impl FnOnce(Reply<T>) -> Command) -> Pending<T> {
        self.ask_within(None, group, command)
    }

    /// For commands that should share a sync. A lone worker's do anyway.
    pub fn gathering(&self) -> Option<Gathering> {
        (self.mailboxes.len() > 1).then(|| Gathering::for_request(self.journal.starter()))
    }

    pub fn ask_within<T: Send + 'static>(
        &self,
        gathering: Option<Gathering>,
        group: GroupId,
        command: impl FnOnce(Reply<T>) -> Command,
    ) -> Pending<T> {
        let (reply, pending) = reply_channel();
        self.mailbox_of(group).send_within(gathering, Event::Command(group, command(reply)));
        pending
    }

    pub fn ask_controller<T: Send + 'static>(&self, command: impl FnOnce(Reply<T>) -> ControllerCommand) -> Pending<T> {
        self.ask(CONTROLLER, |reply| Command::Controller(command(reply)))
    }

    pub fn inspect<T: Send + 'static>(
        &self,
        partition: GroupId,
        look: impl FnOnce(PartitionState<'_>) -> T + Send + 'static,
    ) -> Pending<T> {
        self.ask(partition, |reply| Command::Partition(PartitionCommand::Inspect(Box::new(|state| reply(look(state))))))
    }

    /// Fails only while the node stops.
    pub fn survey<T: Send + 'static>(
        &self,
        worker: usize,
        look: impl FnOnce(Survey<'_>) -> T + Send + 'static,
    ) -> Pending<T> {
        self.mailboxes[worker].ask(|reply| Event::Survey(Box::new(|survey| reply(look(survey)))))
    }

    pub async fn until_serving(&self) {
        let _ = self.ask_controller(ControllerCommand::WhenServing).await;
    }

    /// For a node that leads them all.
    pub async fn until_all_led(&self) {
        self.until_serving().await;
        for topic in self.view().topics() {
            self.until_led(topic).await;
        }
    }

    pub async fn until_led(&self, topic: &TopicView) {
        for pending in topic.groups().map(|group| self.inspect(group, |_| ())).collect::<Vec<_>>() {
            let _ = pending.await;
        }
    }

    /// Waits while the mover is behind. Whatever adds data must pass here, and what frees it need not.
    pub async fn room(&self) -> Result<(), Refusal> {
        self.room_for(0).await
    }

    async fn room_for(&self, bytes: usize) -> Result<(), Refusal> {
        loop {
            let freed = self.room_freed.notified();
            match self.files.room() {
                Room::Free if bytes <= courtesy::SMALL_BYTES || !self.files.outruns_mover() => return Ok(()),
                Room::Free | Room::MoverBehind => drop(tokio::time::timeout(ROOM_POLL, freed).await),
                Room::DiskFull => {
                    return Err(Refusal::new(ErrorCode::KAFKA_STORAGE_ERROR, "the broker's disk is full"));
                }
            }
        }
    }

    pub fn is_disk_full(&self) -> bool {
        self.files.room() == Room::DiskFull
    }

    /// On a full disk the journal's last file is kept for deletions and elections. Until then readers may join groups.
    pub fn is_on_reserve(&self) -> bool {
        self.is_disk_full() && !self.files.has_spare()
    }

    /// Leave to send this much to the journal. Keep it until that is durable.
    pub async fn admit(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Refusal> {
        // Before it takes its share, which small writes would have to wait for.
        self.room_for(bytes).await?;
        let bytes = bytes.min(self.files.in_flight_bytes()) as u32;
        let mut acquiring = std::pin::pin!(self.in_flight.clone().acquire_many_owned(bytes));
        loop {
            // On a full disk the writes ahead may never finish.
            let acquired = tokio::time::timeout(ROOM_POLL, &mut acquiring).await;
            self.room().await?;
            if let Ok(permit) = acquired {
                return Ok(permit.expect("the semaphore is never closed"));
            }
        }
    }
}

fn reply_channel<T: Send + 'static>() -> (Reply<T>, Pending<T>) {
    let (sender, pending) = oneshot::channel();
    (Box::new(|outcome| drop(sender.send(outcome))), pending)
}
