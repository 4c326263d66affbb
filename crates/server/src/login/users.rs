//! Who can log in: stored users, the bootstrap user, and for PLAIN those that JAAS lists.

use rules::{
    access::Principal,
    controller::{ScramHash, ScramKeys, Users},
    settings::Secret,
};
use security::sasl::{Credential, Hash, Mechanism, plain::is_same_password};
use tokio::{
    sync::Semaphore,
    task::spawn_blocking,
    time::{Instant, sleep_until},
};

use super::{LoginError, guard::Offer};
use crate::{broker::Broker, clock::millis};

/// One at a time, so that logins cannot take the threads that read the disk.
static DERIVING: Semaphore = Semaphore::const_new(1);

pub fn stored_hash(hash: Hash) -> ScramHash {
    match hash {
        Hash::Sha256 => ScramHash::Sha256,
        Hash::Sha512 => ScramHash::Sha512,
    }
}

/// Whether any password at all would be accepted.
pub fn has_users(broker: &Broker) -> bool {
    let view = broker.engine.view();
    broker.settings.bootstrap_user.is_some()
        || broker.listeners.iter().any(|listener| !listener.guard.passwords.is_empty())
        || Hash::ALL.into_iter().any(|hash| view.catalog.users().with_hash(stored_hash(hash)).next().is_some())
}

/// For whoever could log in on some listener. A failure takes `connection.failed.authentication.delay.ms`.
pub async fn check_password(broker: &Broker, user: &str, password: &str) -> Option<Principal> {
    let refusal_due = refusal_due(broker);
    let listed = Vec::from_iter(broker.listeners.iter().filter_map(|listener| listener.guard.passwords.get(user)));
    if verify_password(broker, &listed, user, password).await.is_ok() {
        return Some(Principal::user(user));
    }
    sleep_until(refusal_due).await;
    None
}

/// Counted from before the check, so that it also hides how long that took.
pub(super) fn refusal_due(broker: &Broker) -> Instant {
    Instant::now() + millis(broker.settings.failed_login_delay_ms)
}

pub(super) async fn verify_password(
    broker: &Broker,
    listed: &[&Secret],
    user: &str,
    password: &str,
) -> Result<(), LoginError> {
    let view = broker.engine.view();
    let users = view.catalog.users();
    let known = Vec::from_iter(listed.iter().copied().chain(bootstrap_password(broker, users, user)));
    if !password.is_empty() && known.iter().any(|known| is_same_password(known.expose(), password)) {
        return Ok(());
    }
    let stored = Vec::from_iter(Hash::ALL.into_iter().filter_map(|hash| stored(users, user, hash)));
    let exists = !known.is_empty() || !stored.is_empty();
    let candidates = if stored.is_empty() { vec![decoy(broker, users, user, Hash::Sha256)] } else { stored };
    let (turn, password) = (DERIVING.acquire().await, password.to_owned());
    let checked = spawn_blocking(move || {
        let _until_done = turn;
        candidates.iter().any(|candidate| candidate.accepts(&password))
    });
    if checked.await.unwrap_or(false) { Ok(()) } else { Err(refusal(Mechanism::Plain, exists.then_some(user))) }
}

/// The error is a decoy, to go on with as if the user existed.
pub(super) fn credential(broker: &Broker, offer: &Offer, user: &str, hash: Hash) -> Result<Credential, Credential> {
    let view = broker.engine.view();
    let users = view.catalog.users();
    // Made for every user, or the time would tell.
    let (decoy, bootstrap) = (decoy(broker, users, user, hash), bootstrap_credential(broker, offer, hash));
    stored(users, user, hash).or_else(|| bootstrap_password(broker, users, user).and(bootstrap.cloned())).ok_or(decoy)
}

/// Its salt is as steady as a decoy's, or a restart would tell the two apart.
fn bootstrap_credential<'a>(broker: &Broker, offer: &'a Offer, hash: Hash) -> Option<&'a Credential> {
    let (name, password) = broker.settings.bootstrap_user.as_ref()?;
    Some(offer.bootstrap.get_or_init(|| {
        let Credential { salt, iterations, .. } = Credential::blank(hash).decoy_for(name, &broker.decoy_seed);
        Credential::from_password(hash, salt, iterations, password.expose())
    }))
}

pub(super) fn refusal(mechanism: Mechanism, existing_user: Option<&str>) -> LoginError {
    existing_user.map_or(LoginError::UnknownUser(mechanism), |user| LoginError::WrongPassword(mechanism, user.into()))
}

/// A stored user of the same name replaces the bootstrap user.
fn bootstrap_password<'a>(broker: &'a Broker, users: &Users, user: &str) -> Option<&'a Secret> {
    let (name, password) = broker.settings.bootstrap_user.as_ref()?;
    (name == user && Hash::ALL.into_iter().all(|hash| stored(users, user, hash).is_none())).then_some(password)
}

fn stored(users: &Users, user: &str, hash: Hash) -> Option<Credential> {
    users.keys(user, stored_hash(hash)).map(|keys| credential_of(keys, hash))
}

fn decoy(broker: &Broker, users: &Users, user: &str, hash: Hash) -> Credential {
    let model = users.with_hash(stored_hash(hash)).next().map(|(_, keys)| credential_of(keys, hash));
    model.unwrap_or_else(|| Credential::blank(hash)).decoy_for(user, &broker.decoy_seed)
}

fn credential_of(keys: &ScramKeys, hash: Hash) -> Credential {
    let ScramKeys { salt, iterations, stored_key, server_key } = keys.clone();
    Credential { hash, salt, iterations, stored_key, server_key }
}
