//! Transactions, for people.

use std::fmt;

use super::{Transaction, Transactions};
use crate::{
    table::{write_fields, write_section, write_table},
    words::{duration, list, some_of},
};

impl fmt::Display for Transactions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |of: &Transaction| {
            let (producer, epoch) = (of.producer_id.to_string(), of.producer_epoch.to_string());
            [
                of.id.clone(),
                of.state.clone(),
                list(of.open_for_ms.map(duration)),
                producer,
                epoch,
                some_of(&of.partitions),
            ]
        };
        let headings = ["TRANSACTIONAL ID", "STATE", "OPEN FOR", "PRODUCER", "EPOCH", "PARTITIONS"];
        write_table(f, headings, self.transactions.iter().map(row))?;
        self.notes.fmt(f)
    }
}

impl fmt::Display for Transaction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = [
            ("Transactional id", self.id.clone()),
            ("State", self.state.clone()),
            ("Open for", list(self.open_for_ms.map(duration))),
            ("Timeout", duration(self.timeout_ms.into())),
            ("Producer", format!("{}, epoch {}", self.producer_id, self.producer_epoch)),
            ("Coordinator", format!("node {}", self.coordinator)),
        ];
        write_fields(f, fields)?;
        let rows = self.partitions.iter().map(|at| [at.topic.clone(), at.partition.to_string()]);
        write_section(f, ["TOPIC", "PARTITION"], rows)
    }
}
