//! The users who may log in. Of a password, only what SCRAM needs to check it is kept.

use std::{fmt, ops::RangeInclusive, sync::Arc};

use rpds::RedBlackTreeMapSync;
use serde::{Deserialize, Serialize};
use wire::ErrorCode;

use super::{Controller, ControllerFact};
use crate::Refusal;

const MAX_CREDENTIALS: usize = 100_000;
const NAME_BYTES: RangeInclusive<usize> = 1..=255;
const SALT_BYTES: RangeInclusive<usize> = 1..=256;
const ITERATIONS: RangeInclusive<u32> = 4096..=16384;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ScramHash {
    Sha256,
    Sha512,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScramKeys {
    pub salt: Vec<u8>,
    pub iterations: u32,
    pub stored_key: Vec<u8>,
    pub server_key: Vec<u8>,
}

/// The keys are enough to guess passwords at leisure.
impl fmt::Debug for ScramKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScramKeys").field("iterations", &self.iterations).finish_non_exhaustive()
    }
}

/// All of it takes effect, or nothing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct UserChange {
    pub name: String,
    /// Without keys, the credential is removed.
    pub credentials: Vec<(ScramHash, Option<Arc<ScramKeys>>)>,
}

/// By hash, and then by name.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Users([RedBlackTreeMapSync<String, Arc<ScramKeys>>; 2]);

impl Users {
    pub fn keys(&self, name: &str, hash: ScramHash) -> Option<&ScramKeys> {
        self.0[hash as usize].get(name).map(Arc::as_ref)
    }

    /// In order of name.
    pub fn with_hash(&self, hash: ScramHash) -> impl Iterator<Item = (&str, &ScramKeys)> {
        self.0[hash as usize].iter().map(|(name, keys)| (name.as_str(), keys.as_ref()))
    }

    pub(super) fn apply(&mut self, UserChange { name, credentials }: &UserChange) {
        for (hash, keys) in credentials {
            match keys {
                Some(keys) => self.0[*hash as usize].insert_mut(name.clone(), keys.clone()),
                None => _ = self.0[*hash as usize].remove_mut(name),
            }
        }
    }

    fn check(&self, UserChange { name, credentials }: &UserChange) -> Result<(), Refusal> {
        let unacceptable = |what: &str| Err(Refusal::new(ErrorCode::UNACCEPTABLE_CREDENTIAL, what.to_owned()));
        if !NAME_BYTES.contains(&name.len()) {
            return unacceptable(&format!("a user's name must be 1 to {} bytes long", NAME_BYTES.end()));
        }
        let mut count: usize = self.0.iter().map(RedBlackTreeMapSync::size).sum();
        for (position, (hash, keys)) in credentials.iter().enumerate() {
            if credentials[..position].iter().any(|(earlier, _)| earlier == hash) {
                return Err(Refusal::new(ErrorCode::DUPLICATE_RESOURCE, "the request changes one credential twice"));
            }
            match (keys, self.keys(name, *hash)) {
                (None, None) => {
                    return Err(Refusal::new(ErrorCode::RESOURCE_NOT_FOUND, "the user has no such credential"));
                }
                (Some(keys), _) if !ITERATIONS.contains(&keys.iterations) => {
                    return unacceptable(&format!("iterations must be {} to {}", ITERATIONS.start(), ITERATIONS.end()));
                }
                (Some(keys), _) if !SALT_BYTES.contains(&keys.salt.len()) => {
                    return unacceptable(&format!("a salt must be 1 to {} bytes long", SALT_BYTES.end()));
                }
                (Some(_), None) => count += 1,
                (_, Some(_)) => {}
            }
        }
        if count > MAX_CREDENTIALS {
            let message = format!("a cluster holds at most {MAX_CREDENTIALS} credentials. Delete some first");
            return Err(Refusal::new(ErrorCode::POLICY_VIOLATION, message));
        }
        Ok(())
    }
}

impl Controller {
    pub(super) fn alter_user(&mut self, change: UserChange) -> Result<(), Refusal> {
        self.catalog.users().check(&change)?;
        self.record(ControllerFact::UserChanged(change));
        Ok(())
    }
}
