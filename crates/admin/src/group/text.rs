//! Groups, for people.

use std::fmt;

use super::{Group, Groups, Lag, Member, Move, Moves, Position, Summary};
use crate::{
    printable,
    table::{write_fields, write_section, write_table},
    words::{list, some_of},
};

impl fmt::Display for Lag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_estimate { "~" } else { "" }, list(self.records))
    }
}

impl fmt::Display for Groups {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |Summary { id, state, members, topics, lag }: &Summary| {
            [id.clone(), state.clone(), members.to_string(), lag.to_string(), some_of(topics)]
        };
        write_table(f, ["GROUP", "STATE", "MEMBERS", "LAG", "TOPICS"], self.groups.iter().map(row))?;
        self.notes.fmt(f)
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let assignor = if self.assignor.is_empty() { String::new() } else { format!(", {}", self.assignor) };
        let held = match self.lag.held {
            0 => String::new(),
            held => format!(", {held} of it behind an open transaction: see `semel txn list --open`"),
        };
        let fields = [
            ("Group", self.id.clone()),
            ("State", self.state.clone()),
            ("Protocol", format!("{}{assignor}", self.protocol)),
            ("Coordinator", format!("node {}", self.coordinator)),
            ("Lag", format!("{}{held}", self.lag)),
        ];
        write_fields(f, fields)?;
        let headings = ["TOPIC", "PARTITION", "COMMITTED", "STABLE", "END", "LAG", "CLIENT"];
        write_section(f, headings, self.partitions.iter().map(position_row))?;
        write_section(f, ["MEMBER", "CLIENT", "HOST", "PARTITIONS"], self.members.iter().map(member_row))?;
        self.notes.fmt(f)
    }
}

fn position_row(of: &Position) -> [String; 7] {
    let [committed, stable, end] = [of.committed_offset, of.stable_offset, of.end_offset].map(list);
    [of.at.topic.clone(), of.at.partition.to_string(), committed, stable, end, of.lag.to_string(), list(&of.client_id)]
}

fn member_row(Member { id, instance_id, client_id, host, partitions }: &Member) -> [String; 4] {
    [instance_id.as_ref().unwrap_or(id).clone(), client_id.clone(), host.clone(), some_of(partitions)]
}

impl fmt::Display for Moves {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row =
            |Move { at, from, to }: &Move| [at.topic.clone(), at.partition.to_string(), list(from), to.to_string()];
        write_table(f, ["TOPIC", "PARTITION", "FROM", "TO"], self.partitions.iter().map(row))?;
        match self.applied {
            true => writeln!(f, "\nMoved the group {}.", printable(&self.group)),
            false => writeln!(f, "\nNothing was changed. Leave out --dry-run to do it."),
        }
    }
}
