//! The server's side of PLAIN.

use subtle::ConstantTimeEq;

use super::{Error, Hash, text::utf8};

/// The user and the password.
pub fn parse(token: &[u8]) -> Result<(&str, &str), Error> {
    match utf8(token)?.splitn(4, '\0').collect::<Vec<_>>()[..] {
        [_, "", _] | [_, _, ""] => Err(Error::WrongCredentials),
        [acts_as, user, password] if acts_as.is_empty() || acts_as == user => Ok((user, password)),
        [_, _, _] => Err(Error::OtherIdentity),
        _ => Err(Error::Malformed),
    }
}

/// In a time that tells nothing about where they differ.
pub fn is_same_password(known: &str, given: &str) -> bool {
    Hash::Sha256.digest(known.as_bytes()).ct_eq(&Hash::Sha256.digest(given.as_bytes())).into()
}
