//! What a server keeps of a password. It cannot be used to log in.

use subtle::ConstantTimeEq;

use super::{Hash, text::random_word};

pub const DEFAULT_ITERATIONS: u32 = 4096;
const BASE_36: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";

#[derive(Clone)]
pub struct Credential {
    pub hash: Hash,
    pub salt: Vec<u8>,
    pub iterations: u32,
    pub stored_key: Vec<u8>,
    pub server_key: Vec<u8>,
}

pub fn new_salt() -> Vec<u8> {
    random_word().into()
}

impl Credential {
    pub fn from_salted_password(hash: Hash, salt: Vec<u8>, iterations: u32, salted_password: &[u8]) -> Self {
        let stored_key = hash.digest(&hash.client_key(salted_password));
        Self { hash, salt, iterations, stored_key, server_key: hash.hmac(salted_password, "Server Key") }
    }

    /// Slow on purpose.
    pub fn from_password(hash: Hash, salt: Vec<u8>, iterations: u32, password: &str) -> Self {
        let salted_password = hash.salted_password(password, &salt, iterations);
        Self::from_salted_password(hash, salt, iterations, &salted_password)
    }

    /// Slow on purpose.
    pub fn accepts(&self, password: &str) -> bool {
        let given = Self::from_password(self.hash, self.salt.clone(), self.iterations, password);
        given.stored_key.ct_eq(&self.stored_key).into()
    }

    /// For a user who does not exist. It looks like this one and costs as much, is the same for the same `seed`,
    /// and accepts nothing.
    ///
    /// Anyone is told its salt. So that must owe nothing to a key, or guesses at a password could be tested against it.
    pub fn decoy_for(&self, user: &str, seed: &[u8]) -> Self {
        let noise = (0..).flat_map(|block| self.hash.hmac(seed, &format!("decoy {block} {user}")));
        let is_text = self.salt.iter().all(|byte| BASE_36.contains(byte));
        let salt = noise.map(|byte| if is_text { BASE_36[usize::from(byte) % BASE_36.len()] } else { byte });
        let nothing = vec![0; self.hash.output_bytes()];
        Self { salt: salt.take(self.salt.len()).collect(), stored_key: nothing.clone(), server_key: nothing, ..*self }
    }

    /// A model for decoys while there is no user at all.
    pub fn blank(hash: Hash) -> Self {
        Self::from_salted_password(hash, vec![b'0'; random_word().len()], DEFAULT_ITERATIONS, &[])
    }
}
