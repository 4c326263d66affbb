//! The only owner of some groups. It takes events, and gathers their effects until it is flushed.

mod cleaning;
mod hosting;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    mem,
    sync::Arc,
};

use rules::{controller::ReplicaId, settings::Settings};
use store::{GroupId, Handover, Identity, Moved, RecoveredGroup};

use crate::{
    CONTROLLER, Command, Effects, Event, Fault,
    context::{Context, Surroundings},
    group::{Group, Host},
    partition::PartitionHost,
};

/// The number of the worker that owns a group.
pub fn owner_of(group: GroupId, workers: usize) -> usize {
    (group.0 % workers as u64) as usize
}

pub struct Worker {
    number: usize,
    workers: usize,
    node: Surroundings,
    groups: BTreeMap<GroupId, Group>,
    /// Recovered, and waiting for the controller to say what they are.
    dormant: BTreeMap<GroupId, RecoveredGroup>,
    /// Deleted, and maybe still in the manifest.
    forgotten: BTreeSet<GroupId>,
    /// The group of each frame that is on its way to the disk.
    in_journal: VecDeque<GroupId>,
    touched: VecDeque<GroupId>,
    timers: BTreeSet<(i64, GroupId)>,
    retention_due_ms: i64,
    producer_expiry_due_ms: i64,
}

impl Worker {
    /// Shares what a store recovered among `workers` workers. Flush each of them once to begin.
    ///
    /// Topic and member ids come from `seed`, so it must differ from every earlier start's.
    pub fn start_all(
        workers: usize,
        identity: &Identity,
        recovered: BTreeMap<GroupId, RecoveredGroup>,
        settings: &Arc<Settings>,
        now_ms: i64,
        seed: u64,
    ) -> Vec<Self> {
        let me = ReplicaId::new(identity.node_id, identity.directory_id);
        let mut random = fastrand::Rng::with_seed(seed);
        let surroundings = |random| Surroundings {
            me,
            settings: settings.clone(),
            view: Arc::default(),
            now_ms,
            random,
            outbox: Vec::new(),
            effects: Effects::default(),
            fault: None,
        };
        let mut all: Vec<_> =
            (0..workers).map(|number| Self::new(number, workers, surroundings(random.fork()))).collect();
        for (id, stored) in recovered {
            all[owner_of(id, workers)].dormant.insert(id, stored);
        }
        all[owner_of(CONTROLLER, workers)].host_controller();
        all
    }

    fn new(number: usize, workers: usize, node: Surroundings) -> Self {
        Self {
            number,
            workers,
            groups: BTreeMap::new(),
            dormant: BTreeMap::new(),
            forgotten: BTreeSet::new(),
            in_journal: VecDeque::new(),
            touched: VecDeque::new(),
            timers: BTreeSet::new(),
            retention_due_ms: node.now_ms.saturating_add(node.settings.retention_check_interval_ms),
            producer_expiry_due_ms: node.now_ms + i64::from(node.settings.producer_expiration_check_interval_ms),
            node,
        }
    }

    /// `now_ms` is the wall clock.
    pub fn handle(&mut self, event: Event, now_ms: i64) {
        self.node.now_ms = now_ms;
        match event {
            Event::Command(id, command) => self.command(id, command),
            Event::Persisted(places) => {
                for place in places {
                    let id = self.in_journal.pop_front().expect("only frames that were sent are persisted");
                    self.touch(id, |group, _| group.replica.persisted(place));
                }
            }
            Event::Changed(change) => self.changed(change),
            Event::Collect { through_journal_file, reply } => {
                self.settle();
                let handover = self.hand_over(through_journal_file).filter(|_| self.node.fault.is_none());
                self.node.effects.answers.push(Box::new(|| reply(handover)));
            }
            Event::Moved(moved) => self.moved(&moved),
            Event::Cleaner(request) => self.serve_cleaner(request),
        }
    }

    /// Does what is due, and returns the effects of all events since the last flush.
    pub fn flush(&mut self, now_ms: i64) -> Result<Effects, Fault> {
        self.node.now_ms = now_ms;
        self.run_timers();
        self.settle();
        self.node.fault.take().map_or_else(|| Ok(mem::take(&mut self.node.effects)), Err)
    }

    /// When to flush again, if no event comes first.
    pub fn next_deadline(&self) -> i64 {
        let sweep_ms = self.retention_due_ms.min(self.producer_expiry_due_ms);
        self.timers.first().map_or(sweep_ms, |(due_ms, _)| sweep_ms.min(*due_ms))
    }

    fn owns(&self, id: GroupId) -> bool {
        owner_of(id, self.workers) == self.number
    }

    fn command(&mut self, id: GroupId, command: Command) {
        self.touch(id, |group, node| group.handle(node, command));
    }

    /// Acts on a group, if it exists, and has it advanced at the next flush.
    fn touch(&mut self, id: GroupId, act: impl FnOnce(&mut Group, &mut Surroundings)) {
        if let Some(group) = self.groups.get_mut(&id) {
            act(group, &mut self.node);
            if !mem::replace(&mut group.is_touched, true) {
                self.touched.push_back(id);
            }
        }
    }

    fn settle(&mut self) {
        while !self.touched.is_empty() || !self.node.outbox.is_empty() {
            while let Some(id) = self.touched.pop_front() {
                self.advance(id);
            }
            // Only now has every proposal that these may rest on its place in the queue.
            for (to, command) in mem::take(&mut self.node.outbox) {
                if self.owns(to) { self.command(to, command) } else { self.node.effects.messages.push((to, command)) }
            }
        }
    }

    fn advance(&mut self, id: GroupId) {
        let Some(group) = self.groups.get_mut(&id) else { return };
        group.is_touched = false;
        let earlier_frames = self.node.effects.frames.len();
        group.advance(&mut self.node);
        self.in_journal.extend(self.node.effects.frames[earlier_frames..].iter().map(|frame| frame.group));
        // A timer is only ever moved forward, since most deadlines are called off within a millisecond.
        if let Some(due_ms) =
            group.next_deadline().filter(|due_ms| group.timer_ms.is_none_or(|set_ms| *due_ms < set_ms))
        {
            if let Some(set_ms) = group.timer_ms.replace(due_ms) {
                self.timers.remove(&(set_ms, id));
            }
            self.timers.insert((due_ms, id));
        }
    }

    fn run_timers(&mut self) {
        let now_ms = self.node.now_ms;
        while let Some(&(due_ms, id)) = self.timers.first().filter(|(due_ms, _)| *due_ms <= now_ms) {
            self.timers.remove(&(due_ms, id));
            self.touch(id, |group, node| {
                group.timer_ms = None;
                group.tick(node);
            });
        }
        if self.retention_due_ms <= now_ms {
            self.retention_due_ms = now_ms.saturating_add(self.node.settings.retention_check_interval_ms);
            self.sweep(PartitionHost::apply_retention);
        }
        if self.producer_expiry_due_ms <= now_ms {
            self.producer_expiry_due_ms = now_ms + i64::from(self.node.settings.producer_expiration_check_interval_ms);
            self.sweep(PartitionHost::expire_producers);
        }
    }

    fn sweep(&mut self, act: fn(&mut PartitionHost, &mut Context)) {
        for id in self.groups.keys().copied().collect::<Vec<_>>() {
            self.touch(id, |Group { replica, host, .. }, node| {
                if let Host::Partition(partition) = host {
                    act(partition, &mut Context { replica, node });
                }
            });
        }
    }

    fn hand_over(&self, through_journal_file: u64) -> Option<Handover> {
        let changed = self.groups.values().filter(|group| group.needs_handover(through_journal_file));
        self.dormant.is_empty().then(|| Handover {
            groups: changed.map(|group| group.hand_over(through_journal_file)).collect(),
            forgotten: self.forgotten.iter().copied().collect(),
        })
    }

    fn moved(&mut self, moved: &Moved) {
        for (id, stored) in &moved.groups {
            if let Some(group) = self.groups.get_mut(id) {
                group.moved(moved.through_journal_file, stored.as_ref(), &mut self.node.effects.deletions);
            }
        }
        for id in &moved.forgotten {
            self.forgotten.remove(id);
        }
    }
}
