//! The diagnosis, for people.

use std::fmt;

use super::{Diagnosis, Finding, Unchecked};
use crate::{
    printable,
    words::{count, duration},
};

const MAX_OF_A_KIND: usize = 10;

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for of_a_kind in self.findings.chunk_by(|one, other| one.kind == other.kind) {
            for Finding { title, summary, cure, .. } in of_a_kind.iter().take(MAX_OF_A_KIND) {
                writeln!(f, "{title}\n  {}\n  What to do: {}\n", printable(summary), printable(cure))?;
            }
            if of_a_kind.len() > MAX_OF_A_KIND {
                writeln!(f, "and {} more of that kind; --json lists them all\n", of_a_kind.len() - MAX_OF_A_KIND)?;
            }
        }
        for Unchecked { kinds, reason } in &self.unchecked {
            let titles = Vec::from_iter(kinds.iter().map(|kind| kind.title().to_lowercase()));
            writeln!(f, "Not checked: {}\n  Because {}.\n", titles.join(", "), printable(reason))?;
        }
        match self.findings.len() {
            0 => write!(f, "No problem found.")?,
            found => write!(f, "{} found.", count(found, "problem"))?,
        }
        match self.window_ms {
            Some(window_ms) => writeln!(f, " This covers what clients did in the last {}.", duration(window_ms))?,
            None => writeln!(f)?,
        }
        self.notes.fmt(f)
    }
}
