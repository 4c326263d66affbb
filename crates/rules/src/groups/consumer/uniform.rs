//! The uniform assignor: keep what still fits, give the rest to whoever has least, then even out.
//!
//! It stops when no member holds a partition that a subscriber with two fewer could take. Where
//! all subscribe alike, shares differ by one at most, and no balanced result moves fewer partitions.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use super::assignor::{Candidate, Subscription};
use crate::groups::Partition;

/// A member's number of partitions, and its place in the list of members.
type Load = (usize, usize);

struct Table<'a> {
    subscriptions: &'a [Subscription],
    members: &'a [Candidate<'a>],
    shares: Vec<BTreeSet<Partition>>,
    /// The loads of each subscription's members, so that no search walks every member.
    loads: Vec<BTreeSet<Load>>,
}

pub fn assign(subscriptions: &[Subscription], members: &[Candidate]) -> Vec<BTreeSet<Partition>> {
    let mut table = Table::keeping_what_fits(subscriptions, members);
    table.deal_unassigned();
    // Every move lowers the sum of the squared loads, so this ends.
    while table.even_out() {}
    table.shares
}

impl<'a> Table<'a> {
    fn keeping_what_fits(subscriptions: &'a [Subscription], members: &'a [Candidate<'a>]) -> Self {
        let mut shares = Vec::with_capacity(members.len());
        let mut loads = vec![BTreeSet::new(); subscriptions.len()];
        for (place, member) in members.iter().enumerate() {
            let topics = &subscriptions[member.subscription];
            let fits = |p: &&Partition| topics.get(&p.topic).is_some_and(|&count| p.index < count);
            let share: BTreeSet<Partition> = member.current.iter().filter(fits).copied().collect();
            loads[member.subscription].insert((share.len(), place));
            shares.push(share);
        }
        Self { subscriptions, members, shares, loads }
    }

    fn deal_unassigned(&mut self) {
        let taken: BTreeSet<Partition> = self.shares.iter().flatten().copied().collect();
        let mut wanted_by: BTreeMap<(Uuid, i32), Vec<usize>> = BTreeMap::new();
        for (subscription, topics) in self.subscriptions.iter().enumerate() {
            for (&topic, &partitions) in topics {
                wanted_by.entry((topic, partitions)).or_default().push(subscription);
            }
        }
        // Topics with few takers go first, and the flexible ones fill in around them.
        let mut topics: Vec<_> = wanted_by.into_iter().collect();
        topics.sort_by_cached_key(|(_, by)| by.iter().map(|&s| self.loads[s].len()).sum::<usize>());

        for ((topic, partitions), wanted_by) in topics {
            for partition in (0..partitions).map(|index| Partition { topic, index }) {
                if !taken.contains(&partition)
                    && let Some(&(_, taker)) = wanted_by.iter().filter_map(|&s| self.loads[s].first()).min()
                {
                    self.edit_share(taker, |share| share.insert(partition));
                }
            }
        }
    }

    /// One pass from the heaviest member down. Says whether anything moved.
    fn even_out(&mut self) -> bool {
        let mut givers: BTreeSet<Load> = self.loads.iter().flatten().copied().collect();
        let mut moved = false;
        while let Some((load, giver)) = givers.pop_last() {
            let Some(((taker_load, taker), partition)) = self.relief_for(giver) else {
                continue;
            };
            self.edit_share(giver, |share| share.remove(&partition));
            self.edit_share(taker, |share| share.insert(partition));
            givers.remove(&(taker_load, taker));
            givers.extend([(load - 1, giver), (taker_load + 1, taker)]);
            moved = true;
        }
        moved
    }

    /// The lightest member that is two behind `giver` and can take one of its partitions.
    fn relief_for(&self, giver: usize) -> Option<(Load, Partition)> {
        let share = &self.shares[giver];
        let offers = self.subscriptions.iter().zip(&self.loads).filter_map(|(topics, loads)| {
            let lightest = loads.first().filter(|(load, _)| load + 2 <= share.len())?;
            Some((*lightest, last_among(share, topics)?))
        });
        offers.min()
    }

    fn edit_share(&mut self, place: usize, edit: impl FnOnce(&mut BTreeSet<Partition>) -> bool) {
        let loads = &mut self.loads[self.members[place].subscription];
        let share = &mut self.shares[place];
        loads.remove(&(share.len(), place));
        edit(share);
        loads.insert((share.len(), place));
    }
}

/// The last partition of `share` that belongs to one of `topics`, skipping a topic at a time.
fn last_among(share: &BTreeSet<Partition>, topics: &Subscription) -> Option<Partition> {
    let mut last = *share.last()?;
    while !topics.contains_key(&last.topic) {
        last = *share.range(..Partition { index: 0, ..last }).next_back()?;
    }
    Some(last)
}
