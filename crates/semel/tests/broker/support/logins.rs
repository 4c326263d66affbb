//! Users, and logging in as one.

use bytes::Bytes;
use security::sasl::{self, Hash, Mechanism, new_salt};
use wire::messages::alter_user_scram_credentials::*;
use wire::messages::describe_user_scram_credentials::{DescribeUserScramCredentialsRequest, UserName};
use wire::messages::sasl_authenticate::{SaslAuthenticateRequest, SaslAuthenticateResponse};
use wire::messages::sasl_handshake::SaslHandshakeRequest;

use super::{Answer, Client, answer};

pub fn upsertion(name: &str, hash: Hash, password: &str) -> ScramCredentialUpsertion {
    let salt = new_salt();
    let salted_password = hash.salted_password(password, &salt, 4096).into();
    let (name, mechanism) = (name.into(), hash.code());
    ScramCredentialUpsertion { name, mechanism, iterations: 4096, salt: salt.into(), salted_password }
}

impl Client {
    /// The changes are all of one user.
    pub fn alter_user(&self, deletions: &[(&str, Hash)], upsertions: &[ScramCredentialUpsertion]) -> Answer {
        let deletion =
            |&(name, hash): &(&str, Hash)| ScramCredentialDeletion { name: name.into(), mechanism: hash.code() };
        let (deletions, upsertions) = (deletions.iter().map(deletion).collect(), upsertions.into());
        let results = self.call(&AlterUserScramCredentialsRequest { deletions, upsertions }).results;
        assert_eq!(results.len(), 1);
        answer(results[0].error_code, ())
    }

    /// With both of SCRAM's hashes.
    #[track_caller]
    pub fn add_user(&self, name: &str, password: &str) {
        self.alter_user(&[], &Hash::ALL.map(|hash| upsertion(name, hash, password))).unwrap();
    }

    /// Each with its mechanisms. No names stand for all.
    pub fn users(&self, names: &[&str]) -> Answer<Vec<(String, Answer<Vec<i8>>)>> {
        let users = Some(names.iter().map(|&name| UserName { name: name.into() }).collect());
        let response = self.call(&DescribeUserScramCredentialsRequest { users });
        let described = response.results.into_iter().map(|result| {
            (
                result.user,
                answer(result.error_code, result.credential_infos.iter().map(|info| info.mechanism).collect()),
            )
        });
        answer(response.error_code, described.collect())
    }

    pub fn choose_mechanism(&self, mechanism: Mechanism) -> Answer {
        answer(self.call(&SaslHandshakeRequest { mechanism: mechanism.name().into() }).error_code, ())
    }

    pub fn send_token(&self, token: impl Into<Bytes>) -> SaslAuthenticateResponse {
        self.call(&SaslAuthenticateRequest { auth_bytes: token.into() })
    }

    /// Gives the session's lifetime, or the broker's message.
    pub fn log_in(&self, mechanism: Mechanism, user: &str, password: &str) -> Result<i64, String> {
        self.choose_mechanism(mechanism).map_err(|code| code.to_string())?;
        let (mut login, mut token) = sasl::Client::start(mechanism, user, password);
        loop {
            let SaslAuthenticateResponse { error_code, error_message, auth_bytes, session_lifetime_ms } =
                self.send_token(token);
            answer(error_code, ()).map_err(|code| format!("{code}: {}", error_message.unwrap_or_default()))?;
            match login.step(&auth_bytes).unwrap() {
                Some(next) => token = next,
                None => return Ok(session_lifetime_ms),
            }
        }
    }
}
