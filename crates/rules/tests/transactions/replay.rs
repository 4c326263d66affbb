//! Whatever is asked, in whatever order, the facts alone give the leader's state.

use std::collections::BTreeMap;

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use semel_rules::transactions::{Ending, Phase};

use crate::shard::{Version::*, *};

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(890), failure_persistence: None, ..Config::default() })]

    /// A step is an action, how many identities ago the caller got its own, and a coin.
    /// The shard compares follower and leader after each.
    #[test]
    fn followers_agree_and_each_transaction_has_one_outcome(
        first_epoch in prop_oneof![Just(0), i16::MAX - 4..i16::MAX],
        steps in prop::collection::vec((0..12u8, prop_oneof![4 => Just(0), 1 => 1..3usize], any::<bool>()), 60),
    ) {
        let s = &mut Shard::new();
        let mut given = vec![s.start_at_epoch(first_epoch)];
        let mut outcomes = BTreeMap::new();
        for (action, age, coin) in steps {
            let caller = given[(given.len() - 1).saturating_sub(age)];
            match action {
                0 => given.extend(s.initialize(coin.then_some(caller))),
                1..=3 => drop(s.add(caller, coin.into())),
                4..=6 => {
                    if let Ok(Ending::Decided(next)) = s.end(if action == 4 { First } else { Second }, caller, coin) {
                        given.push(next);
                    }
                }
                7 => s.tick_at(s.now_ms + TIMEOUT_MS / 2),
                8 => s.fail_over(),
                _ => drop(s.land()),
            }
            let transaction = s.follower.get(ID).unwrap();
            if let Phase::Ending { commit, marker } = transaction.phase {
                prop_assert_eq!(*outcomes.entry(transaction.serial).or_insert((commit, marker)), (commit, marker));
            }
        }
        prop_assert!(given.iter().all(|producer| (0..i16::MAX).contains(&producer.epoch)));
        s.tick_at(s.now_ms + TIMEOUT_MS);
        s.land();
        prop_assert!(matches!(s.phase(), Some(Phase::Empty | Phase::Ended { .. })), "it hangs in {:?}", s.phase());
    }
}
