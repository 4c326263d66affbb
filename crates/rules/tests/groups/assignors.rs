//! Properties of the assignors, over random groups.

use std::collections::BTreeSet;

use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use semel_rules::groups::{Assignor, Candidate, Partition, Subscription};
use uuid::Uuid;

type Shares = Vec<BTreeSet<Partition>>;

#[derive(Clone, Debug)]
struct Case {
    subscriptions: Vec<Subscription>,
    /// Each member's place in `subscriptions`.
    members: Vec<usize>,
    /// Arbitrary, and may hold partitions that are gone or no longer subscribed.
    current: Shares,
}

fn cases(max_subscriptions: usize) -> impl Strategy<Value = Case> {
    let sizes = vec(1..12i32, 4);
    let choices = vec(btree_set(0..4usize, 0..=4), 1..=max_subscriptions);
    let owners = vec(0..12usize, 5 * 12);
    (sizes, choices, vec(0..4usize, 1..9), owners).prop_map(|(sizes, choices, members, owners)| {
        let id = |topic: usize| Uuid::from_u128(topic as u128);
        let mut current = vec![BTreeSet::new(); members.len()];
        for (slot, owner) in owners.into_iter().enumerate() {
            if let Some(share) = current.get_mut(owner) {
                share.insert(Partition { topic: id(slot / 12), index: (slot % 12) as i32 });
            }
        }
        Case {
            members: members.iter().map(|choice| choice % choices.len()).collect(),
            subscriptions: choices.iter().map(|topics| topics.iter().map(|&t| (id(t), sizes[t])).collect()).collect(),
            current,
        }
    })
}

impl Case {
    /// Members are static, and `incarnation` decides the order of their member ids.
    fn assign_as(&self, assignor: Assignor, incarnation: usize) -> Shares {
        let names = (0..self.members.len()).map(|i| ((i ^ incarnation).to_string(), i.to_string()));
        let names: Vec<_> = names.collect();
        let members = names.iter().zip(&self.members).zip(&self.current);
        let members = members.map(|(((member_id, instance_id), &subscription), current)| Candidate {
            member_id,
            instance_id: Some(instance_id),
            subscription,
            current,
        });
        assignor.assign(&self.subscriptions, &members.collect::<Vec<_>>())
    }

    fn assign(&self, assignor: Assignor) -> Shares {
        self.assign_as(assignor, 0)
    }

    fn wanted_by(&self, member: usize) -> BTreeSet<Partition> {
        let topics = self.subscriptions[self.members[member]].iter();
        topics.flat_map(|(&topic, &size)| (0..size).map(move |index| Partition { topic, index })).collect()
    }
}

proptest! {
    #![proptest_config(crate::seeded(1_000))]

    #[test]
    fn every_partition_goes_to_exactly_one_subscriber(case in cases(4)) {
        for assignor in [Assignor::Uniform, Assignor::Range] {
            let shares = case.assign(assignor);
            let mut dealt: Vec<Partition> = shares.iter().flatten().copied().collect();
            dealt.sort();
            let wanted: BTreeSet<_> = (0..shares.len()).flat_map(|m| case.wanted_by(m)).collect();
            prop_assert_eq!(dealt, Vec::from_iter(wanted));
            for (member, share) in shares.iter().enumerate() {
                prop_assert!(share.is_subset(&case.wanted_by(member)));
            }
        }
    }

    #[test]
    fn a_result_stands_when_static_members_restart(case in cases(4)) {
        for assignor in [Assignor::Uniform, Assignor::Range] {
            let settled = Case { current: case.assign(assignor), ..case.clone() };
            prop_assert_eq!(settled.assign_as(assignor, 5), settled.current);
        }
    }

    #[test]
    fn uniform_leaves_nothing_that_a_lighter_member_could_take(case in cases(4)) {
        let shares = case.assign(Assignor::Uniform);
        for (member, light) in shares.iter().enumerate() {
            for heavy in shares.iter().filter(|heavy| heavy.len() > light.len() + 1) {
                prop_assert!(heavy.is_disjoint(&case.wanted_by(member)));
            }
        }
    }

    #[test]
    fn uniform_keeps_all_that_balance_allows_among_like_members(case in cases(1)) {
        let (wanted, members) = (case.wanted_by(0), case.members.len());
        let (quota, spare) = (wanted.len() / members, wanted.len() % members);
        let held = || case.current.iter().map(|share| share.intersection(&wanted).count());
        let most = held().map(|count| count.min(quota)).sum::<usize>()
            + held().filter(|&count| count > quota).count().min(spare);

        let shares = case.assign(Assignor::Uniform);
        let kept = shares.iter().zip(&case.current).map(|(new, old)| new.intersection(old).count());
        prop_assert_eq!(kept.sum::<usize>(), most);
    }

    #[test]
    fn range_cuts_each_topic_into_even_runs_in_one_order(case in cases(4)) {
        let shares = case.assign(Assignor::Range);
        for (topic, &size) in case.subscriptions.iter().flatten() {
            let subscribers = shares.iter().zip(&case.members);
            let runs: Vec<Vec<i32>> = subscribers
                .filter(|&(_, &place)| case.subscriptions[place].contains_key(topic))
                .map(|(share, _)| share.iter().filter(|p| p.topic == *topic).map(|p| p.index).collect())
                .collect();
            if let (Some(first), Some(last)) = (runs.first(), runs.last()) {
                prop_assert_eq!(runs.concat(), Vec::from_iter(0..size));
                prop_assert!(runs.iter().rev().is_sorted_by_key(Vec::len));
                prop_assert!(first.len() <= last.len() + 1);
            }
        }
    }
}

#[test]
fn the_setting_names_assignors_as_kafka_does() {
    let class = "org.apache.kafka.coordinator.group.assignor.RangeAssignor";
    assert_eq!(
        ["uniform", class, "sticky"].map(Assignor::from_setting),
        [Some(Assignor::Uniform), Some(Assignor::Range), None]
    );
}
