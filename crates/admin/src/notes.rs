//! What a report could not find out. The rest of it is still worth having.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

use crate::{Error, printable};

const MAX_NOTES: usize = 10;

#[derive(Clone, Default, Serialize)]
pub struct Notes(Vec<String>);

impl Notes {
    /// The value, or else a note of why `what` is unknown.
    pub fn keep<T>(&mut self, what: &str, answer: Result<T, Error>) -> Option<T> {
        answer.map_err(|error| self.add(format!("{what}: {error}"))).ok()
    }

    /// What the nodes that answered said. If none did, that is an error.
    pub fn keep_some<T>(&mut self, what: &str, answers: BTreeMap<i32, Result<T, Error>>) -> Result<Vec<T>, Error> {
        match answers.values().next() {
            Some(Err(error)) if answers.values().all(Result::is_err) => Err(error.clone()),
            _ => Ok(answers.into_values().filter_map(|answer| self.keep(what, answer)).collect()),
        }
    }

    fn add(&mut self, note: String) {
        if self.0.len() < MAX_NOTES && !self.0.contains(&note) {
            self.0.push(note);
        }
    }

    pub(crate) fn append(&mut self, other: Self) {
        other.0.into_iter().for_each(|note| self.add(note));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Notes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_empty() {
            writeln!(f)?;
        }
        self.0.iter().try_for_each(|note| writeln!(f, "Could not learn {}", printable(note)))
    }
}
