//! The only owner of some groups. It takes events, and gathers their effects until it is flushed.

mod cleaning;
mod hosting;
mod journaling;
mod peering;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    mem,
    sync::Arc,
};

use journaling::{Collection, InJournal};
use rules::settings::Settings;
use store::{GroupId, RecoveredGroup};

use crate::{
    CONTROLLER, Cluster, Command, Effects, Event, Fault, Survey,
    context::{Context, Surroundings},
    errand::{Done, Outcome},
    group::{Group, turn_away},
    host::Host,
    note::{Note, Relayed},
    partition::PartitionHost,
    question::Questions,
};

/// The number of the worker that owns a group.
pub fn owner_of(group: GroupId, workers: usize) -> usize {
    (group.0 % workers as u64) as usize
}

pub struct Worker {
    number: usize,
    node: Surroundings,
    groups: BTreeMap<GroupId, Group>,
    /// Recovered, and waiting for the controller to say what they are.
    dormant: BTreeMap<GroupId, RecoveredGroup>,
    /// Deleted or moved away, and maybe still in the manifest.
    forgotten: BTreeSet<GroupId>,
    in_journal: InJournal,
    /// Those that may concern the mover, so that a move costs nothing for the others.
    unmoved: BTreeSet<GroupId>,
    collection: Option<Collection>,
    touched: VecDeque<GroupId>,
    /// Those that do not sleep.
    ticking: BTreeSet<GroupId>,
    last_retold: GroupId,
    timers: BTreeSet<(i64, GroupId)>,
    questions: Questions,
    retention_due_ms: i64,
    producer_expiry_due_ms: i64,
}

impl Worker {
    /// Shares what a store recovered among the node's workers. Flush each of them once to begin.
    ///
    /// Topic and member ids come from `seed`, so it must differ from every earlier start's.
    pub fn start_all(
        cluster: &Arc<Cluster>,
        recovered: BTreeMap<GroupId, RecoveredGroup>,
        settings: &Arc<Settings>,
        now_ms: i64,
        seed: u64,
    ) -> Vec<Self> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut worker =
            |number| Self::new(number, Surroundings::new(cluster.clone(), settings.clone(), now_ms, random.fork()));
        let mut all: Vec<_> = (0..cluster.workers).map(&mut worker).collect();
        for (id, stored) in recovered {
            all[owner_of(id, cluster.workers)].dormant.insert(id, stored);
        }
        all[owner_of(CONTROLLER, cluster.workers)].host_controller();
        all
    }

    fn new(number: usize, node: Surroundings) -> Self {
        Self {
            number,
            groups: BTreeMap::new(),
            dormant: BTreeMap::new(),
            forgotten: BTreeSet::new(),
            in_journal: InJournal::default(),
            unmoved: BTreeSet::new(),
            collection: None,
            touched: VecDeque::new(),
            ticking: BTreeSet::new(),
            last_retold: CONTROLLER,
            timers: BTreeSet::new(),
            questions: Questions::default(),
            retention_due_ms: node.now_ms.saturating_add(node.settings.retention_check_interval_ms),
            producer_expiry_due_ms: node.now_ms + i64::from(node.settings.producer_expiration_check_interval_ms),
            node,
        }
    }

    /// Call before each round of events, with a clock that never jumps.
    pub fn pass_time(&mut self, steady_ms: i64) {
        self.node.steady_ms = steady_ms;
    }

    /// `now_ms` is the wall clock.
    pub fn handle(&mut self, event: Event, now_ms: i64) {
        self.node.now_ms = now_ms;
        match event {
            Event::Command(id, command) => self.command(id, command),
            Event::Persisted(places) => places.into_iter().for_each(|place| self.persisted(place)),
            Event::Changed(change) => self.changed(change),
            Event::Collect { through_journal_file, reply } => self.collect(through_journal_file, reply),
            Event::Moved(moved) => self.moved(&moved),
            Event::Cleaner(request) => self.serve_cleaner(request),
            Event::Tick => self.tick(),
            Event::PeersChanged => self.peers_changed(),
            Event::Letter(letter) => self.letter(letter),
            Event::Done(id, done) => self.done(id, *done),
            Event::Survey(look) => look(Survey(&self.groups)),
        }
    }

    fn done(&mut self, id: GroupId, done: Done) {
        self.node.merges.is_busy &= !matches!(done.outcome, Outcome::Merged(_));
        match self.groups.contains_key(&id) {
            true => self.touch(id, |group, node| group.done(node, done)),
            false => self.node.effects.delete(done.files()),
        }
    }

    /// Does what is due, and returns the effects of all events since the last flush.
    pub fn flush(&mut self, now_ms: i64) -> Result<Effects, Fault> {
        self.node.now_ms = now_ms;
        self.run_timers();
        self.questions.give_up_overdue(&self.node);
        self.settle();
        self.start_merge();
        self.answer_collection();
        self.node.fault.take().map_or_else(|| Ok(mem::take(&mut self.node.effects)), Err)
    }

    /// When to flush again, if no event comes first.
    pub fn next_deadline(&self) -> i64 {
        let sweep_ms = self.retention_due_ms.min(self.producer_expiry_due_ms);
        let timer_ms = self.timers.first().map(|(due_ms, _)| *due_ms);
        [timer_ms, self.questions.next_deadline(&self.node)].into_iter().flatten().fold(sweep_ms, i64::min)
    }

    fn owns(&self, id: GroupId) -> bool {
        owner_of(id, self.node.cluster.workers) == self.number
    }

    fn command(&mut self, id: GroupId, command: Command) {
        match (self.groups.get_mut(&id), command) {
            (_, Command::Ask(question, reply)) => self.questions.ask(&mut self.node, id, question, reply),
            (_, Command::Note(Relayed { note: Note::Found { ticket, finding }, .. })) => {
                self.questions.found(&mut self.node, ticket, *finding);
            }
            (group, Command::Measure(reply)) => {
                if let Some(partition) = group.and_then(|group| group.host.partition()) {
                    let bytes = partition.log.segments().map(|segment| segment.batch_bytes).sum();
                    self.node.effects.answers.push(Box::new(move || reply(bytes)));
                }
            }
            (Some(group), command) => {
                group.handle(&mut self.node, command);
                mark(&mut self.touched, group);
            }
            (None, command) => turn_away(&mut self.node, id, None, command),
        }
    }

    /// Acts on a group, if it is here, and has it advanced at the next flush.
    fn touch(&mut self, id: GroupId, act: impl FnOnce(&mut Group, &mut Surroundings)) {
        if let Some(group) = self.groups.get_mut(&id) {
            act(group, &mut self.node);
            mark(&mut self.touched, group);
        }
    }

    fn act(&mut self, id: GroupId, act: impl FnOnce(&mut Host, &mut Context)) {
        self.touch(id, |group, node| group.act(node, act));
    }

    fn settle(&mut self) {
        loop {
            while let Some(id) = self.touched.pop_front() {
                self.advance(id);
            }
            self.announce_statuses();
            self.report_settled();
            if self.node.outbox.is_empty() {
                return;
            }
            // Only now has every proposal that these may rest on its place in the queue.
            mem::take(&mut self.node.outbox).into_iter().for_each(|note| self.deliver(note));
        }
    }

    fn advance(&mut self, id: GroupId) {
        let Some(group) = self.groups.get_mut(&id) else { return };
        group.is_touched = false;
        let earlier_frames = self.node.effects.frames.len();
        group.advance(&mut self.node);
        self.in_journal.add(&self.node.effects.frames[earlier_frames..]);
        if !group.is_unmoved && group.concerns_mover() {
            group.is_unmoved = true;
            self.unmoved.insert(id);
        }
        let wants_ticks = group.wants_ticks(&self.node);
        match (mem::replace(&mut group.is_ticking, wants_ticks), wants_ticks) {
            (false, true) => drop(self.ticking.insert(id)),
            (true, false) => drop(self.ticking.remove(&id)),
            _ => {}
        }
        // A timer is only ever moved forward, since most deadlines are called off within a millisecond.
        if let Some(due_ms) =
            group.host.next_deadline().filter(|due_ms| group.timer_ms.is_none_or(|set_ms| *due_ms < set_ms))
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
                group.act(node, Host::meet_deadlines);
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
        if !self.node.cluster.may_discard() {
            return;
        }
        for id in self.groups.keys().copied().collect::<Vec<_>>() {
            self.act(id, |host, cx| host.partition_mut().into_iter().for_each(|partition| act(partition, cx)));
        }
    }
}

fn mark(touched: &mut VecDeque<GroupId>, group: &mut Group) {
    if !mem::replace(&mut group.is_touched, true) {
        touched.push_back(group.replica.id);
    }
}
