//! `semel user`: those who log in by password.

use std::fmt;

use security::sasl::{DEFAULT_ITERATIONS, Hash, Mechanism, new_salt};
use serde::Serialize;
use wire::messages::{alter_user_scram_credentials::*, describe_user_scram_credentials::*};

use crate::{Client, Error, error::Subject, table::write_table, words::list as joined};

#[derive(Serialize)]
pub struct Users {
    pub users: Vec<User>,
}

#[derive(Serialize)]
pub struct User {
    pub name: String,
    pub mechanisms: Vec<&'static str>,
    #[serde(skip)]
    hashes: Vec<Hash>,
}

pub fn list(client: &mut Client) -> Result<Users, Error> {
    let described = client.persist(|client| client.call(&DescribeUserScramCredentialsRequest { users: None }))?;
    Error::unless_none(described.error_code, &described.error_message)?;
    let mut users = Vec::from_iter(described.results.into_iter().map(|found| {
        let hashes = Vec::from_iter(found.credential_infos.iter().filter_map(|info| Hash::from_code(info.mechanism)));
        let mut mechanisms = Vec::from_iter(hashes.iter().map(|hash| Mechanism::Scram(*hash).name()));
        mechanisms.sort_unstable();
        User { name: found.user, mechanisms, hashes }
    }));
    users.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(Users { users })
}

/// Creates the user if need be. Both mechanisms get the password, so that no old one stays valid.
pub fn set_password(client: &mut Client, name: &str, password: &str) -> Result<String, Error> {
    // Kafka takes only one change for a user in a request.
    for hash in [Hash::Sha256, Hash::Sha512] {
        let salt = new_salt();
        let upsertion = ScramCredentialUpsertion {
            name: name.into(),
            mechanism: hash.code(),
            iterations: DEFAULT_ITERATIONS as i32,
            salted_password: hash.salted_password(password, &salt, DEFAULT_ITERATIONS).into(),
            salt: salt.into(),
        };
        alter(client, name, &AlterUserScramCredentialsRequest { deletions: Vec::new(), upsertions: vec![upsertion] })?;
    }
    Ok(format!("Set the password of {name}."))
}

pub fn delete(client: &mut Client, name: &str) -> Result<String, Error> {
    let user = list(client)?.users.into_iter().find(|user| user.name == name);
    for hash in user.ok_or_else(|| Subject::User(name).missing())?.hashes {
        let deletions = vec![ScramCredentialDeletion { name: name.into(), mechanism: hash.code() }];
        alter(client, name, &AlterUserScramCredentialsRequest { deletions, upsertions: Vec::new() })?;
    }
    Ok(format!("Deleted the user {name}. ACLs that name it stay."))
}

fn alter(client: &mut Client, name: &str, request: &AlterUserScramCredentialsRequest) -> Result<(), Error> {
    let results = client.call(request)?.results;
    results.iter().try_for_each(|altered| Subject::User(name).check(altered.error_code, &altered.error_message))
}

impl fmt::Display for Users {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_table(
            f,
            ["USER", "MECHANISMS"],
            self.users.iter().map(|user| [user.name.clone(), joined(&user.mechanisms)]),
        )
    }
}
