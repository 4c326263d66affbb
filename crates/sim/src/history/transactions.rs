//! Each transaction's outcome, from whichever evidence comes first.

use std::collections::BTreeMap;

use crate::invariant::{Checked, require};

/// Rises with each transaction begun. It is also the offset that the transaction commits.
pub type TransactionId = usize;

#[derive(Clone, Default)]
struct Transaction {
    /// Its producer asked for a commit, and had no known successor at the time.
    may_commit: bool,
    outcome: Option<(bool, &'static str)>,
    group: Option<String>,
}

#[derive(Clone, Default)]
pub struct Transactions {
    all: Vec<Transaction>,
    /// The latest that is known to have committed an offset, by group.
    latest_offsets: BTreeMap<String, TransactionId>,
}

impl Transactions {
    pub fn begin(&mut self) -> TransactionId {
        self.all.push(Transaction::default());
        self.all.len() - 1
    }

    pub fn stages_offset(&mut self, id: TransactionId, group: &str) {
        self.all[id].group = Some(group.to_owned());
    }

    pub fn allow_commit(&mut self, id: TransactionId) {
        self.all[id].may_commit = true;
    }

    pub fn conclude(&mut self, id: TransactionId, commit: bool, witness: &'static str) -> Checked {
        let transaction = &mut self.all[id];
        require!(NoAbortedRead, transaction.may_commit || !commit, "transaction {id} has committed, says {witness}");
        let (earlier, first_witness) = *transaction.outcome.get_or_insert((commit, witness));
        let word = |commit| if commit { "committed" } else { "aborted" };
        require!(
            AllOrNothing,
            earlier == commit,
            "transaction {id} has {}, says {first_witness}, and {}, says {witness}",
            word(earlier),
            word(commit)
        );
        if let Some(group) = transaction.group.clone().filter(|_| commit) {
            let latest = self.latest_offsets.entry(group).or_default();
            *latest = id.max(*latest);
        }
        Ok(())
    }

    /// Whether it has committed, if that is known by now.
    pub fn outcome(&self, id: TransactionId) -> Option<bool> {
        let Transaction { may_commit, outcome, .. } = self.all[id];
        outcome.map(|(commit, _)| commit).or((!may_commit).then_some(false))
    }

    /// The least that a stable read of the group's offset may return, if it is sent now.
    pub fn least_offset(&self, group: &str) -> i64 {
        self.latest_offsets.get(group).map_or(-1, |id| *id as i64)
    }

    pub fn offset_read(&mut self, group: &str, offset: i64, least: i64) -> Checked {
        require!(NoStaleAnswer, offset >= least, "{group} is at {offset}, though transaction {least} has committed");
        usize::try_from(offset).map_or(Ok(()), |id| self.conclude(id, true, "its offset"))
    }
}
