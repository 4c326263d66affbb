//! The server's side of SCRAM.

use subtle::ConstantTimeEq;

use super::{
    Credential, Error,
    text::{decode, encode, expect, random_word, unescape_name, utf8},
};

/// A client's first token.
pub struct Claim {
    pub user: String,
    header: String,
    bare: String,
    nonce: String,
}

/// Waits for the client's second token.
pub struct Challenge {
    claim: Claim,
    credential: Credential,
    nonce: String,
    token: String,
}

impl Claim {
    pub fn parse(token: &[u8]) -> Result<Self, Error> {
        let text = utf8(token)?;
        let ["n" | "y", acts_as, bare] = text.splitn(3, ',').collect::<Vec<_>>()[..] else {
            return Err(Error::Malformed);
        };
        let mut attributes = bare.split(',');
        let (name, nonce) = (expect(&mut attributes, "n=")?, expect(&mut attributes, "r=")?);
        if !acts_as.is_empty() && acts_as.strip_prefix("a=") != Some(name) {
            return Err(Error::OtherIdentity);
        }
        if attributes.any(|extension| extension.eq_ignore_ascii_case("tokenauth=true")) {
            return Err(Error::DelegationToken);
        }
        let header = text[..text.len() - bare.len()].into();
        Ok(Self { user: unescape_name(name)?, header, bare: bare.into(), nonce: nonce.into() })
    }

    /// Give a decoy for a user who does not exist, so that the answer does not tell.
    pub fn challenge(self, credential: Credential) -> Challenge {
        self.challenge_with(credential, &random_word())
    }

    pub(super) fn challenge_with(self, credential: Credential, own_nonce: &str) -> Challenge {
        let nonce = format!("{}{own_nonce}", self.nonce);
        let token = format!("r={nonce},s={},i={}", encode(&credential.salt), credential.iterations);
        Challenge { claim: self, credential, nonce, token }
    }
}

impl Challenge {
    pub fn token(&self) -> Vec<u8> {
        self.token.clone().into()
    }

    pub fn user(&self) -> &str {
        &self.claim.user
    }

    /// Gives the last token, which proves the server to the client.
    pub fn verify(&self, token: &[u8]) -> Result<Vec<u8>, Error> {
        let Credential { hash, stored_key, server_key, .. } = &self.credential;
        let (unproven, proof) = utf8(token)?.rsplit_once(",p=").ok_or(Error::Malformed)?;
        let mut attributes = unproven.split(',');
        let (header, nonce) = (decode(expect(&mut attributes, "c=")?)?, expect(&mut attributes, "r=")?);
        // librdkafka before 2.6.1 puts its own nonce in front once more.
        let is_fresh = nonce == self.nonce || nonce.strip_prefix(&self.claim.nonce) == Some(&self.nonce);
        let proof = decode(proof)?;
        if header != self.claim.header.as_bytes() || !is_fresh || proof.len() != hash.output_bytes() {
            return Err(Error::Malformed);
        }
        let transcript = format!("{},{},{unproven}", self.claim.bare, self.token);
        let client_key = hash.mask(&proof, stored_key, &transcript);
        if !bool::from(hash.digest(&client_key).ct_eq(stored_key)) {
            return Err(Error::WrongCredentials);
        }
        Ok(format!("v={}", encode(hash.hmac(server_key, &transcript))).into())
    }
}
