//! The client's side of every mechanism.

use std::{mem, ops::RangeInclusive};

use subtle::ConstantTimeEq;

use super::{
    Credential, DEFAULT_ITERATIONS, Error, Hash, Mechanism,
    text::{decode, encode, escape_name, expect, random_word, utf8},
};

const HEADER: &str = "n,,";
/// Fewer would give a false server a proof that is cheap to crack, and more would let it stall the client.
const ITERATIONS: RangeInclusive<u32> = DEFAULT_ITERATIONS..=1 << 20;

pub struct Client(State);

enum State {
    Claimed { hash: Hash, password: String, bare: String, nonce: String },
    Proved { signature: Vec<u8> },
    SentPassword,
    Over,
}

impl Client {
    /// Also gives the first token to send.
    pub fn start(mechanism: Mechanism, user: &str, password: &str) -> (Self, Vec<u8>) {
        match mechanism {
            Mechanism::Plain => (Self(State::SentPassword), format!("\0{user}\0{password}").into()),
            Mechanism::Scram(hash) => Self::claim(hash, user, password, random_word()),
        }
    }

    pub(super) fn claim(hash: Hash, user: &str, password: &str, nonce: String) -> (Self, Vec<u8>) {
        let bare = format!("n={},r={nonce}", escape_name(user));
        let token = format!("{HEADER}{bare}").into();
        (Self(State::Claimed { hash, password: password.into(), bare, nonce }), token)
    }

    /// Takes the server's token, and gives the next to send, or none once the login is complete.
    pub fn step(&mut self, token: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        let challenge = utf8(token)?;
        let mut attributes = challenge.split(',');
        match mem::replace(&mut self.0, State::Over) {
            State::Claimed { hash, password, bare, nonce: own_nonce } => {
                let nonce = expect(&mut attributes, "r=")?;
                let salt = decode(expect(&mut attributes, "s=")?)?;
                let iterations = expect(&mut attributes, "i=")?.parse().map_err(|_| Error::Malformed)?;
                if !nonce.starts_with(&own_nonce) {
                    return Err(Error::UnprovenServer);
                }
                if !ITERATIONS.contains(&iterations) {
                    return Err(Error::Iterations);
                }
                let salted = hash.salted_password(&password, &salt, iterations);
                let keys = Credential::from_salted_password(hash, salt, iterations, &salted);
                let unproven = format!("c={},r={nonce}", encode(HEADER));
                let transcript = format!("{bare},{challenge},{unproven}");
                let proof = hash.mask(&hash.client_key(&salted), &keys.stored_key, &transcript);
                self.0 = State::Proved { signature: hash.hmac(&keys.server_key, &transcript) };
                Ok(Some(format!("{unproven},p={}", encode(proof)).into()))
            }
            State::Proved { .. } if challenge.starts_with("e=") => Err(Error::WrongCredentials),
            State::Proved { signature } => {
                let is_proven = decode(expect(&mut attributes, "v=")?)?.ct_eq(&signature);
                if is_proven.into() { Ok(None) } else { Err(Error::UnprovenServer) }
            }
            State::SentPassword => Ok(None),
            State::Over => Err(Error::Malformed),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sasl::scram::Claim;

    /// The values are those of RFC 7677, section 3.
    #[test]
    fn both_sides_compute_the_standards_example() {
        let (mut client, first) = Client::claim(Hash::Sha256, "user", "pencil", "rOprNGfwEbeRWgbNEkqO".into());
        let salt = decode("W22ZaJ0SNY7soEsUEjb6gQ==").unwrap();
        let credential = Credential::from_password(Hash::Sha256, salt, 4096, "pencil");
        let challenge = Claim::parse(&first).unwrap().challenge_with(credential, "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0");
        let proof = client.step(&challenge.token()).unwrap().unwrap();
        assert!(proof.ends_with(b",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ="));
        let last = challenge.verify(&proof).unwrap();
        assert_eq!(last, b"v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
        assert_eq!(client.step(&last), Ok(None));
    }
}
