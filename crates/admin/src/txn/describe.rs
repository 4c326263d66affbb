//! Lists transactional ids, and describes one.

use std::{cmp::Reverse, collections::BTreeMap};

use wire::messages::{describe_transactions::*, list_transactions::ListTransactionsRequest};

use super::{Transaction, Transactions, report::OPEN_STATES};
use crate::{Client, Endpoint, Error, Notes, TopicPartition, error::Subject, words::now_ms};

const IDS_PER_REQUEST: usize = 1000;

pub fn list(client: &mut Client, only_open: bool) -> Result<Transactions, Error> {
    let state_filters = Vec::from_iter(OPEN_STATES.into_iter().filter(|_| only_open).map(String::from));
    let mut listed = matching(client, &ListTransactionsRequest { state_filters, ..Default::default() })?;
    listed.transactions.retain(|found| found.is_open() || !only_open);
    Ok(listed)
}

/// Those whose producers have these ids.
pub fn of_producers(client: &mut Client, ids: Vec<i64>) -> Result<Transactions, Error> {
    // An empty filter would let all pass.
    if ids.is_empty() {
        return Ok(Transactions { transactions: Vec::new(), notes: Notes::default() });
    }
    matching(client, &ListTransactionsRequest { producer_id_filters: ids, ..Default::default() })
}

fn matching(client: &mut Client, request: &ListTransactionsRequest) -> Result<Transactions, Error> {
    let lists = client.ask_nodes(|client, node| coordinated_by(client, node, request))?;
    let mut notes = Notes::default();
    let listed = notes.keep_some("which transactions there are", lists)?.into_iter().flatten();
    // An id whose coordinator has just moved may be listed twice.
    let by_id = BTreeMap::from_iter(listed.map(|transaction| (transaction.id.clone(), transaction)));
    let mut transactions = Vec::from_iter(by_id.into_values());
    transactions.sort_by_key(|transaction| Reverse(transaction.open_for_ms));
    Ok(Transactions { transactions, notes })
}

fn coordinated_by(
    client: &mut Client,
    node: &Endpoint,
    request: &ListTransactionsRequest,
) -> Result<Vec<Transaction>, Error> {
    let listed = client.call_at(Some(node), request)?;
    Subject::Node(&node.id.to_string()).check(listed.error_code, &None)?;
    let mut transactions = Vec::new();
    for some in listed.transaction_states.chunks(IDS_PER_REQUEST) {
        let transactional_ids = some.iter().map(|listed| listed.transactional_id.clone()).collect();
        for state in client.call_at(Some(node), &DescribeTransactionsRequest { transactional_ids })?.transaction_states
        {
            match transaction(state, node) {
                // It has expired since.
                Err(Error::Missing { .. }) => {}
                described => transactions.push(described?),
            }
        }
    }
    Ok(transactions)
}

pub fn describe(client: &mut Client, id: &str) -> Result<Transaction, Error> {
    let (subject, request) =
        (Subject::Transaction(id), DescribeTransactionsRequest { transactional_ids: vec![id.into()] });
    client.persist(|client| {
        let node = client.coordinator(subject)?;
        let state = client.call_at(Some(&node), &request)?.transaction_states.pop();
        transaction(state.ok_or_else(|| subject.missing())?, &node)
    })
}

fn transaction(state: TransactionState, coordinator: &Endpoint) -> Result<Transaction, Error> {
    Subject::Transaction(&state.transactional_id).check(state.error_code, &None)?;
    let is_open = OPEN_STATES.contains(&state.transaction_state.as_str());
    let started_ms = Some(state.transaction_start_time_ms).filter(|time| is_open && *time >= 0);
    let topics = state.topics.iter();
    let partitions = topics.flat_map(|of| of.partitions.iter().map(|number| TopicPartition::new(&of.topic, *number)));
    let mut partitions = Vec::from_iter(partitions);
    partitions.sort();
    Ok(Transaction {
        id: state.transactional_id,
        state: state.transaction_state,
        producer_id: state.producer_id,
        producer_epoch: state.producer_epoch,
        timeout_ms: state.transaction_timeout_ms,
        coordinator: coordinator.id,
        started_ms,
        open_for_ms: started_ms.map(|time| (now_ms() - time).max(0)),
        partitions,
    })
}
