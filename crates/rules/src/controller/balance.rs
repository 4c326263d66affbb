//! Plans the next moves after the nodes have changed.
//!
//! Each step lessens, in this order of weight, replicas that share a rack, the unevenness of the nodes' loads, and that
//! of one topic's. So planning comes to an end.

use super::{
    Catalog, MoveCause, Placement, Retarget, Subject,
    seats::{Load, Seats},
};

/// How far a giver is ahead of a taker, in the topic and overall.
type Lead = (i64, i64);

/// What a step needs. Steps that suit the topic come first.
const LEADS: [Lead; 3] = [(2, 1), (1, 2), (i64::MIN, 2)];

struct Group<'a> {
    subject: Subject,
    placed: &'a Placement,
    seats: Vec<usize>,
    is_changed: bool,
}

pub struct Plan<'a> {
    catalog: &'a Catalog,
    seats: Seats,
    groups: Vec<Group<'a>>,
    /// How many more groups may change.
    room: usize,
}

impl<'a> Plan<'a> {
    pub fn new(catalog: &'a Catalog, seats: Seats, room: usize) -> Self {
        let group = |(subject, placed)| Group { subject, placed, seats: seats.positions(placed), is_changed: false };
        Self { catalog, groups: catalog.placements().map(group).collect(), seats, room }
    }

    /// Takes groups off draining nodes, and brings them up to the cluster's factor if they follow it.
    pub fn fill_and_drain(&mut self) {
        let (catalog, default_factor) = (self.catalog, self.seats.default_factor());
        self.revise(|seats, group| {
            let follows = catalog.follows_cluster(group.subject, group.placed.group);
            let factor = if follows { default_factor } else { group.seats.len() };
            let mut target: Vec<_> = group.seats.iter().copied().filter(|seat| !seats.0[*seat].is_draining).collect();
            while target.len() < factor
                && let Some(next) = seats.next_for(&target)
            {
                target.push(next);
            }
            (target != group.seats).then_some(target)
        });
    }

    pub fn even_out(&mut self) {
        self.improve(move_replica);
        if self.groups.iter().all(|group| !group.is_changed) {
            // Another order copies nothing.
            self.room = usize::MAX;
            self.improve(move_leader);
        }
    }

    fn improve(&mut self, step: fn(&Seats, &[usize], Lead) -> Option<Vec<usize>>) {
        let catalog = self.catalog;
        let is_free = |group| !catalog.is_placed_by_hand(group) && catalog.move_of(group).is_none();
        for lead in LEADS {
            while self.revise(|seats, group| is_free(group.placed.group).then(|| step(seats, &group.seats, lead))?) {}
        }
    }

    /// Offers each group to `step`, and says whether any changed.
    fn revise(&mut self, step: impl Fn(&Seats, &Group) -> Option<Vec<usize>>) -> bool {
        let topic_of = |group: &Group| match group.subject {
            Subject::Partition(topic, _) => Some(topic),
            Subject::Controller | Subject::Shard(_) => None,
        };
        let mut has_changed = false;
        for topic in self.groups.chunk_by_mut(|one, next| topic_of(one) == topic_of(next)) {
            self.seats.turn_to(topic.iter().map(|group| &group.seats));
            for group in topic {
                if (group.is_changed || self.room > 0)
                    && let Some(target) = step(&self.seats, group)
                {
                    self.seats.count(&group.seats, -1);
                    self.seats.count(&target, 1);
                    self.room -= usize::from(!group.is_changed);
                    (group.seats, group.is_changed, has_changed) = (target, true, true);
                }
            }
        }
        has_changed
    }

    pub fn finish(self) -> Vec<Retarget> {
        let changed = self.groups.iter().filter(|group| group.is_changed);
        let retarget = |group: &Group| {
            let target: Vec<_> = group.seats.iter().map(|seat| self.seats.0[*seat].directory).collect();
            let cause = self.catalog.move_of(group.placed.group).map_or(MoveCause::Planned, |moving| moving.cause);
            self.catalog.send(group.subject, group.placed, &target, cause)
        };
        changed.map(retarget).collect()
    }
}

fn lead_of(seats: &Seats, giver: usize, taker: usize, measure: fn(Load) -> i64) -> Lead {
    let (giver, taker) = (&seats.0[giver], &seats.0[taker]);
    (measure(giver.in_topic) - measure(taker.in_topic), measure(giver.overall) - measure(taker.overall))
}

fn reaches(lead: Lead, needed: Lead) -> bool {
    lead.0 >= needed.0 && lead.1 >= needed.1
}

fn move_replica(seats: &Seats, group: &[usize], needed: Lead) -> Option<Vec<usize>> {
    let takers = seats.staying().filter(|taker| !group.contains(taker));
    let steps = takers.flat_map(|taker| {
        group.iter().enumerate().filter_map(move |(rank, &giver)| {
            let left = seats.rack_mates(giver, group) - 1;
            let joined = seats.rack_mates(taker, group) - seats.rack_mates(taker, &[giver]);
            let (rack_gain, lead) = (left.checked_sub(joined)?, lead_of(seats, giver, taker, |load| load.replicas));
            (rack_gain > 0 || reaches(lead, needed)).then_some((rack_gain, lead, rank, taker))
        })
    });
    let (_, _, rank, taker) = steps.max()?;
    let mut target = group.to_vec();
    target[rank] = taker;
    Some(target)
}

fn move_leader(seats: &Seats, group: &[usize], needed: Lead) -> Option<Vec<usize>> {
    let leads = (1..group.len()).map(|rank| (lead_of(seats, group[0], group[rank], |load| load.leaders), rank));
    let (_, rank) = leads.filter(|(lead, _)| reaches(*lead, needed)).max()?;
    let mut target = group.to_vec();
    target.swap(0, rank);
    Some(target)
}
