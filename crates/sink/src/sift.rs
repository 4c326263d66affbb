//! Finds the records to blame when many are tried at once.

use std::slice;

use crate::Failure;

pub enum Step<'a, T> {
    /// All of these or none.
    Apply(&'a [T]),
    /// This one failed on its own, for this reason.
    Bury(&'a T, String),
}

impl<'a, T> Step<'a, T> {
    pub fn records(&self) -> &'a [T] {
        match self {
            Self::Apply(records) => records,
            Self::Bury(record, _) => slice::from_ref(record),
        }
    }
}

/// How a step went that did not end the whole search.
pub enum Outcome {
    Done,
    /// Undone, because of some record among them.
    Refused(String),
}

impl Outcome {
    pub fn of(result: Result<(), Failure>) -> Result<Self, Failure> {
        match result {
            Ok(()) => Ok(Self::Done),
            Err(Failure::Record(reason)) => Ok(Self::Refused(reason)),
            Err(failure) => Err(failure),
        }
    }
}

/// Applies or buries every record, in order.
///
/// The stride halves after a refusal and doubles after a success. Each success thus pays for the refusals that
/// follow it, and the work stays linear however the bad records are spread.
pub fn sift<T>(records: &[T], mut take: impl FnMut(Step<T>) -> Result<Outcome, Failure>) -> Result<(), Failure> {
    let (mut rest, mut stride) = (records, records.len());
    // How many of the next records are known to hold a bad one.
    let mut suspects = 0;
    while !rest.is_empty() {
        let tried = &rest[..stride.min(rest.len())];
        match (take(Step::Apply(tried))?, tried) {
            (Outcome::Done, _) => {
                rest = &rest[tried.len()..];
                suspects -= tried.len().min(suspects);
                stride = if suspects > 0 { suspects.div_ceil(2) } else { tried.len() * 2 };
            }
            (Outcome::Refused(reason), [culprit]) => {
                if let Outcome::Refused(cause) = take(Step::Bury(culprit, reason))? {
                    return Err(Failure::Fatal(format!("cannot store a dead letter: {cause}")));
                }
                (rest, suspects) = (&rest[1..], 0);
            }
            (Outcome::Refused(_), _) => (suspects, stride) = (tried.len(), tried.len() / 2),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_bad_are_buried_and_the_work_is_linear() {
        let records: Vec<usize> = (0..10_000).collect();
        for every in [1, 2, 3, 7, 64, 65, 1_000, 9_999, 20_000] {
            let is_bad = |record: &usize| (record + 1).is_multiple_of(every);
            let (mut settled, mut work) = (Vec::new(), 0);
            sift(&records, |step| {
                match step {
                    Step::Apply(tried) => {
                        work += tried.len();
                        if tried.iter().any(is_bad) {
                            return Ok(Outcome::Refused("bad".into()));
                        }
                        settled.extend(tried.iter().map(|record| (*record, false)));
                    }
                    Step::Bury(record, _) => settled.push((*record, true)),
                }
                Ok(Outcome::Done)
            })
            .unwrap();
            assert!(settled.into_iter().eq(records.iter().map(|record| (*record, is_bad(record)))), "{every}");
            assert!(work <= 7 * records.len(), "one in {every} took {work}");
        }
    }
}
