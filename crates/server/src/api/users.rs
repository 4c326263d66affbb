//! DescribeUserScramCredentials and AlterUserScramCredentials.
//!
//! Unlike in Kafka, one request may set both of a user's mechanisms.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use rules::{
    Refusal,
    controller::{Request, ScramHash, ScramKeys, UserChange, Users},
};
use security::sasl::{Credential, Hash};
use wire::{
    ErrorCode,
    messages::{alter_user_scram_credentials::*, describe_user_scram_credentials::*},
};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    controller::{Asked, code_and_message},
    distinct, repeated,
};
use crate::login::stored_hash;

type Change = Result<(ScramHash, Option<Arc<ScramKeys>>), Refusal>;

impl Serve for DescribeUserScramCredentialsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DescribeUserScramCredentialsResponse, Close> {
        let (allowed, view) = (call.peer.authorize(Operation::Describe, Resource::Cluster), call.engine().view());
        let (users, asked) = (view.catalog.users(), self.users.unwrap_or_default());
        let mut names = Vec::from_iter(asked.iter().map(|user| user.name.as_str()));
        if names.is_empty() && allowed.is_ok() {
            let all = Hash::ALL.into_iter().flat_map(|hash| users.with_hash(stored_hash(hash)));
            names.extend(BTreeSet::from_iter(all.map(|(name, _)| name)));
        }
        let twice = repeated(names.iter().copied());
        let results = distinct(names, |name| *name).map(|name| {
            let found = allowed.clone().and_then(|()| describe(users, name, twice.contains(name)));
            let credential_infos = found.clone().unwrap_or_default();
            let (error_code, error_message) = code_and_message(found);
            DescribeUserScramCredentialsResult { user: name.into(), error_code, error_message, credential_infos }
        });
        let results = results.collect();
        let (error_code, error_message) = code_and_message(allowed);
        Ok(DescribeUserScramCredentialsResponse { error_code, error_message, results, ..Default::default() })
    }
}

fn describe(users: &Users, name: &str, is_repeated: bool) -> Result<Vec<CredentialInfo>, Refusal> {
    let info = |hash: Hash| {
        let keys = users.keys(name, stored_hash(hash))?;
        Some(CredentialInfo { mechanism: hash.code(), iterations: keys.iterations.cast_signed() })
    };
    match Vec::from_iter(Hash::ALL.into_iter().filter_map(info)) {
        _ if is_repeated => Err(Refusal::new(ErrorCode::DUPLICATE_RESOURCE, "the request names this user twice")),
        infos if infos.is_empty() => Err(Refusal::new(ErrorCode::RESOURCE_NOT_FOUND, "no stored user has this name")),
        infos => Ok(infos),
    }
}

impl Serve for AlterUserScramCredentialsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<AlterUserScramCredentialsResponse, Close> {
        let allowed = call.peer.authorize(Operation::Alter, Resource::Cluster);
        let mut by_user = BTreeMap::<String, Vec<Change>>::new();
        for ScramCredentialDeletion { name, mechanism } in self.deletions {
            by_user.entry(name).or_default().push(hash_of(mechanism).map(|hash| (stored_hash(hash), None)));
        }
        for upsertion in self.upsertions {
            let change = allowed.clone().and_then(|()| keys_of(&upsertion));
            by_user.entry(upsertion.name).or_default().push(change);
        }
        let asked = Vec::from_iter(by_user.into_iter().map(|(name, changes)| {
            let credentials = allowed.clone().and_then(|()| changes.into_iter().collect());
            let request = credentials.map(|credentials| UserChange { name: name.clone(), credentials });
            (name, Asked::new(call.engine(), request.map(Request::AlterUser)))
        }));
        let mut response = AlterUserScramCredentialsResponse::default();
        for (user, asked) in asked {
            let (error_code, error_message) = code_and_message(asked.outcome().await);
            response.results.push(AlterUserScramCredentialsResult { user, error_code, error_message });
        }
        Ok(response)
    }
}

fn hash_of(mechanism: i8) -> Result<Hash, Refusal> {
    let message = "the mechanism must be SCRAM-SHA-256 or SCRAM-SHA-512";
    Hash::from_code(mechanism).ok_or_else(|| Refusal::new(ErrorCode::UNSUPPORTED_SASL_MECHANISM, message))
}

/// The salted password goes no further than this, since it is enough to log in.
fn keys_of(
    ScramCredentialUpsertion { mechanism, iterations, salt, salted_password, .. }: &ScramCredentialUpsertion,
) -> Change {
    let hash = hash_of(*mechanism)?;
    if salted_password.len() != hash.output_bytes() {
        let message = format!("a salted password must be {} bytes long for this mechanism", hash.output_bytes());
        return Err(Refusal::new(ErrorCode::UNACCEPTABLE_CREDENTIAL, message));
    }
    let Credential { salt, iterations, stored_key, server_key, .. } =
        Credential::from_salted_password(hash, salt.to_vec(), iterations.cast_unsigned(), salted_password);
    Ok((stored_hash(hash), Some(Arc::new(ScramKeys { salt, iterations, stored_key, server_key }))))
}
