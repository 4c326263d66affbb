//! SCRAM's functions, for each of its hashes.

use hmac::{Hmac, KeyInit, Mac};
use pbkdf2::pbkdf2_hmac_array;
use sha2::{Digest, Sha256, Sha512};

const ANY_KEY: &str = "HMAC takes a key of any length";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hash {
    Sha256,
    Sha512,
}

impl Hash {
    pub const ALL: [Self; 2] = [Self::Sha256, Self::Sha512];

    /// The mechanism's number in the admin API.
    pub fn code(self) -> i8 {
        match self {
            Self::Sha256 => 1,
            Self::Sha512 => 2,
        }
    }

    pub fn from_code(code: i8) -> Option<Self> {
        Self::ALL.into_iter().find(|hash| hash.code() == code)
    }

    pub fn output_bytes(self) -> usize {
        match self {
            Self::Sha256 => 32,
            Self::Sha512 => 64,
        }
    }

    /// What AlterUserScramCredentials carries. Slow on purpose: it takes milliseconds.
    pub fn salted_password(self, password: &str, salt: &[u8], iterations: u32) -> Vec<u8> {
        match self {
            Self::Sha256 => pbkdf2_hmac_array::<Sha256, 32>(password.as_bytes(), salt, iterations).into(),
            Self::Sha512 => pbkdf2_hmac_array::<Sha512, 64>(password.as_bytes(), salt, iterations).into(),
        }
    }

    pub(super) fn digest(self, bytes: &[u8]) -> Vec<u8> {
        match self {
            Self::Sha256 => Sha256::digest(bytes).to_vec(),
            Self::Sha512 => Sha512::digest(bytes).to_vec(),
        }
    }

    pub(super) fn hmac(self, key: &[u8], text: &str) -> Vec<u8> {
        fn sign<M: Mac + KeyInit>(key: &[u8], text: &str) -> Vec<u8> {
            M::new_from_slice(key).expect(ANY_KEY).chain_update(text).finalize().into_bytes().to_vec()
        }
        match self {
            Self::Sha256 => sign::<Hmac<Sha256>>(key, text),
            Self::Sha512 => sign::<Hmac<Sha512>>(key, text),
        }
    }

    pub(super) fn client_key(self, salted_password: &[u8]) -> Vec<u8> {
        self.hmac(salted_password, "Client Key")
    }

    /// Turns a client's key into its proof, and back.
    pub(super) fn mask(self, bytes: &[u8], stored_key: &[u8], transcript: &str) -> Vec<u8> {
        bytes.iter().zip(self.hmac(stored_key, transcript)).map(|(byte, mask)| byte ^ mask).collect()
    }
}
