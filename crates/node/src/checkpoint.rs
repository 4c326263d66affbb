//! The envelope around a group's stored state.

use bytes::Bytes;
use rules::controller::ReplicaId;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::consensus::{Members, Standing};

/// Stands for the fields that a state has gained since it was written. They come last, and zeros are their defaults.
const LATER_FIELDS: [u8; 64] = [0; 64];

/// An idle group's checkpoint is never rewritten, so each names its own layout. The state follows it.
#[derive(Serialize, Deserialize)]
enum Envelope {
    First { term: u64, vote: u64, voters: Vec<ReplicaId>, applied_index: u64, applied_term: u64 },
    Second(ReplicaId, Standing),
}

pub struct Checkpoint {
    /// The member that wrote it. A node may have been in the same group before, under another id.
    pub member: ReplicaId,
    pub standing: Standing,
    pub state: Bytes,
}

impl Checkpoint {
    pub fn encode(member: ReplicaId, standing: Standing, state: &impl Serialize) -> Bytes {
        postcard::to_stdvec(&(Envelope::Second(member, standing), state)).expect("a checkpoint encodes").into()
    }

    pub fn decode(bytes: &Bytes) -> postcard::Result<Self> {
        let (envelope, state) = postcard::take_from_bytes(bytes)?;
        let (member, standing) = match envelope {
            Envelope::Second(member, standing) => (member, standing),
            Envelope::First { term, vote, voters, applied_index, applied_term } => {
                let member = *voters.first().ok_or(postcard::Error::DeserializeBadEncoding)?;
                let members = Members { voters, ..Members::default() };
                (member, Standing { term, vote, members, applied_index, applied_term })
            }
        };
        Ok(Self { member, standing, state: [state, &LATER_FIELDS].concat().into() })
    }
}

pub fn encode_state(state: &impl Serialize) -> Bytes {
    postcard::to_stdvec(state).expect("a state encodes").into()
}

pub fn decode_state<State: DeserializeOwned>(state: &[u8]) -> postcard::Result<State> {
    postcard::from_bytes(state)
}
