//! A group's stored state: a whole copy, then the steps that it has taken since.
//!
//! ```text
//! envelope | state bytes u64 | state | steps
//! ```

mod states;
#[cfg(test)]
mod tests;
mod trail;

use bytes::{Buf, Bytes};
use postcard::Error::{DeserializeBadEncoding, DeserializeUnexpectedEnd};
use rules::{controller::ReplicaId, partition::compaction::Milestone};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
pub use states::Kept;
use store::Payload;
pub use trail::{Sequel, Trail};

use crate::consensus::{Members, Standing};

/// Stands for the fields that a state has gained since it was written. They come last, and zeros are their defaults.
const LATER_FIELDS: [u8; 64] = [0; 64];
const LENGTH_BYTES: usize = size_of::<u64>();

/// An idle group's checkpoint is never rewritten, so each names its own layout.
#[derive(Serialize, Deserialize)]
enum Envelope {
    /// Only the state follows this one and the next.
    First {
        term: u64,
        vote: u64,
        voters: Vec<ReplicaId>,
        applied_index: u64,
        applied_term: u64,
    },
    Second(ReplicaId, Standing),
    Third(ReplicaId, Standing),
}

#[derive(Serialize, Deserialize)]
enum Step {
    /// Ends the steps of one handover.
    Stood(Standing),
    /// An entry, without its records.
    Applied {
        term: u64,
        head: Bytes,
    },
    Compacted(Milestone),
}

pub struct Checkpoint<'a> {
    /// The member that wrote it. A node may have been in the same group before, under another id.
    pub member: ReplicaId,
    standing: Standing,
    state: &'a [u8],
    /// None in a layout that takes none.
    steps: Option<&'a [u8]>,
    bytes: usize,
}

impl<'a> Checkpoint<'a> {
    fn encode(member: ReplicaId, standing: Standing, state: &impl Serialize) -> Bytes {
        let head = postcard::to_stdvec(&(Envelope::Third(member, standing), [0u8; LENGTH_BYTES]));
        let head = head.expect("an envelope encodes");
        let start = head.len();
        let mut whole = postcard::to_extend(state, head).expect("a state encodes");
        let length = (whole.len() - start) as u64;
        whole[start - LENGTH_BYTES..start].copy_from_slice(&length.to_le_bytes());
        whole.into()
    }

    /// Reads no more than the envelope.
    pub fn open(bytes: &'a [u8]) -> postcard::Result<Self> {
        let (envelope, mut rest) = postcard::take_from_bytes(bytes)?;
        let (member, standing, state, steps) = match envelope {
            Envelope::Third(member, standing) => {
                let length = rest.try_get_u64_le().map_err(|_| DeserializeUnexpectedEnd)?;
                let (state, steps) = rest.split_at_checked(length as usize).ok_or(DeserializeUnexpectedEnd)?;
                (member, standing, state, Some(steps))
            }
            Envelope::Second(member, standing) => (member, standing, rest, None),
            Envelope::First { term, vote, voters, applied_index, applied_term } => {
                let member = *voters.first().ok_or(DeserializeBadEncoding)?;
                let members = Members { voters, ..Members::default() };
                (member, Standing { term, vote, members, applied_index, applied_term }, rest, None)
            }
        };
        Ok(Self { member, standing, state, steps, bytes: bytes.len() })
    }

    pub fn restore<State: Kept>(self) -> postcard::Result<(Standing, State, Trail)> {
        let padded = |_| decode_state(&[self.state, &LATER_FIELDS].concat());
        let (mut standing, mut state): (_, State) = (self.standing, decode_state(self.state).or_else(padded)?);
        let Some(mut steps) = self.steps else { return Ok((standing, state, Trail::default())) };
        let trail = Trail::stored(self.bytes - steps.len(), steps.len());
        while !steps.is_empty() {
            let step;
            (step, steps) = postcard::take_from_bytes(steps)?;
            match step {
                Step::Stood(later) => standing = later,
                Step::Applied { term, head } => state.replay(term, &Payload { head, body: Bytes::new() }),
                Step::Compacted(milestone) => state.partition().ok_or(DeserializeBadEncoding)?.compacted(milestone),
            }
        }
        Ok((standing, state, trail))
    }
}

pub fn encode_state(state: &impl Serialize) -> Bytes {
    postcard::to_stdvec(state).expect("a state encodes").into()
}

pub fn decode_state<State: DeserializeOwned>(state: &[u8]) -> postcard::Result<State> {
    postcard::from_bytes(state)
}
