//! A shard that holds its share of transactional ids.

use std::sync::Arc;

use semel_rules::{settings::Settings, transactions::*};
use wire::ErrorCode;

#[test]
fn only_new_ids_are_refused_until_others_expire() {
    let settings = Settings { max_transactional_ids: 3, coordinator_shards: 2, ..Settings::default() };
    let expiry_ms = i64::from(settings.transactional_id_expiration_ms);
    let mut leader = TransactionCoordinator::new(Transactions::default(), Arc::new(settings), 0, 1, 0);
    for id in ["a", "b", "a"] {
        leader.initialize(&id.into(), None, 1000, 0).unwrap();
    }
    leader.take_facts();
    let Err(Denial::Refused(refusal)) = leader.initialize(&"c".into(), None, 1000, 0) else { panic!("it had room") };
    assert_eq!(refusal.code, ErrorCode::POLICY_VIOLATION);
    assert!(refusal.message.contains("semel.max.transactional.ids, which is 2"), "{refusal}");
    assert!(leader.take_facts().is_empty());
    leader.tick(expiry_ms);
    leader.initialize(&"c".into(), None, 1000, expiry_ms).unwrap();
}
