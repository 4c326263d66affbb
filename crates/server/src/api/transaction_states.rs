//! ListTransactions and DescribeTransactions.

use std::sync::Arc;

use node::{Command, ShardCommand};
use rules::transactions::{ListFilter, TransactionCoordinator};
use store::GroupId;
use wire::{
    ErrorCode,
    messages::{
        describe_transactions::{DescribeTransactionsRequest, DescribeTransactionsResponse, TransactionState},
        list_transactions::{ListTransactionsRequest, ListTransactionsResponse},
    },
};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    distinct,
    groups::gather_allowed,
};
use crate::engine::Pending;

impl Call<'_> {
    /// `look` is also told the time.
    pub(super) fn look_at_transactions<T: Send + 'static>(
        &self,
        shard: GroupId,
        look: impl FnOnce(&TransactionCoordinator, i64) -> T + Send + 'static,
    ) -> Pending<T> {
        self.engine().ask(shard, |reply| {
            Command::Shard(ShardCommand::LookAtTransactions(Box::new(|transactions, now_ms| {
                let seen = look(transactions, now_ms);
                Box::new(|| reply(seen))
            })))
        })
    }
}

impl Serve for ListTransactionsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<ListTransactionsResponse, Close> {
        let refused = |error_code| Ok(ListTransactionsResponse { error_code, ..Default::default() });
        let filter = match ListFilter::new(self) {
            Ok(filter) => Arc::new(filter),
            Err(code) => return refused(code),
        };
        let view = call.engine().view();
        let asked = view.catalog.coordinator_shards().iter().map(|shard| {
            let (shard, filter) = (GroupId(shard.group), filter.clone());
            (shard, call.look_at_transactions(shard, move |transactions, now_ms| transactions.list(&filter, now_ms)))
        });
        let mut transaction_states = Vec::new();
        for (shard, pending) in Vec::from_iter(asked) {
            match pending.await {
                Ok(listed) => transaction_states.extend(listed),
                Err(_) if call.peer.leader_of(shard).is_some_and(|leader| leader != call.broker().node_id) => {}
                // A client asks every node, and no other would list this shard's transactions.
                Err(_) => return refused(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS),
            }
        }
        transaction_states
            .retain(|listed| call.peer.may(Operation::Describe, Resource::TransactionalId(&listed.transactional_id)));
        let unknown_state_filters = filter.unknown_states();
        Ok(ListTransactionsResponse { unknown_state_filters, transaction_states, ..Default::default() })
    }
}

impl Serve for DescribeTransactionsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DescribeTransactionsResponse, Close> {
        let view = call.engine().view();
        let asked = distinct(self.transactional_ids, String::clone).map(|id| {
            let (shard, view) = (view.coordinator_of(&id), view.clone());
            let allowed = call.peer.authorize(Operation::Describe, Resource::TransactionalId(&id));
            let ask = |id| call.look_at_transactions(shard, move |all, _| all.describe(id, &view.catalog));
            (id.clone(), allowed.map(|()| ask(id)).map_err(|denial| denial.code))
        });
        let refused =
            |transactional_id, error_code| TransactionState { error_code, transactional_id, ..Default::default() };
        let mut transaction_states = gather_allowed(Vec::from_iter(asked), refused).await;
        for described in &mut transaction_states {
            described.topics.retain(|each| call.peer.may(Operation::Describe, Resource::Topic(&each.topic)));
        }
        Ok(DescribeTransactionsResponse { transaction_states, throttle_time_ms: 0 })
    }
}
