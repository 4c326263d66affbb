//! A private key, and the chain of certificates that vouches for it.

use std::{fmt, sync::Arc, time::SystemTime};

use rustls::{
    pki_types::CertificateDer,
    sign::{CertifiedKey, SigningKey},
};
use x509_cert::{
    Certificate,
    der::{Decode, Encode},
};

use super::{Error, Material, Problem, material::Contents, protocols::provider, subject::java_name};

#[derive(Clone)]
pub struct Identity {
    pub(super) certified: Arc<CertifiedKey>,
    /// As [`super::subject_of`] gives it.
    pub subject: String,
    pub expires: SystemTime,
}

type Parsed = (Certificate, CertificateDer<'static>);

impl Identity {
    /// The certificates are beside the key, unless `chain` is given. They may be in any order.
    pub fn load(key: &Material, chain: Option<&Material>, password: Option<&str>) -> Result<Self, Error> {
        let mut contents = key.open(password)?;
        if contents.keys.is_empty() {
            return Err(key.error(Problem::NoKey));
        }
        let loader = provider().key_provider;
        let keys = Vec::from_iter(contents.keys.drain(..).filter_map(|der| loader.load_private_key(der).ok()));
        if keys.is_empty() {
            return Err(key.error(Problem::UnusableKey));
        }
        let (holder, Contents { certificates, issuers, .. }) = match chain {
            Some(chain) => (chain, chain.open(password)?),
            None => (key, contents),
        };
        let parsed = certificates.into_iter().chain(issuers).map(|der| Some((Certificate::from_der(&der).ok()?, der)));
        let mut pool: Vec<Parsed> =
            parsed.collect::<Option<_>>().ok_or_else(|| holder.error(Problem::BadCertificate))?;
        let with_leaf = |key: Arc<dyn SigningKey>| Some((pool.iter().position(|(it, _)| certifies(it, &*key))?, key));
        let missing = if pool.is_empty() { Problem::NoCertificate } else { Problem::KeyMismatch };
        let (position, key) = keys.into_iter().find_map(with_leaf).ok_or_else(|| holder.error(missing))?;
        let leaf = pool.remove(position);
        let facts = leaf.0.tbs_certificate();
        Ok(Self {
            subject: java_name(facts.subject()),
            expires: facts.validity().not_after.to_system_time(),
            certified: Arc::new(CertifiedKey::new(chain_from(leaf, pool), key)),
        })
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Identity").field(&self.subject).finish()
    }
}

/// rustls has this check too, but not for certificates of version 1.
fn certifies(certificate: &Certificate, key: &dyn SigningKey) -> bool {
    let certified = certificate.tbs_certificate().subject_public_key_info().to_der();
    key.public_key().is_some_and(|public| certified.is_ok_and(|certified| certified == *public))
}

/// Leaves out what else a key store holds.
fn chain_from(leaf: Parsed, mut pool: Vec<Parsed>) -> Vec<CertificateDer<'static>> {
    let (mut chain, mut next) = (vec![leaf], 0);
    while let Some((certificate, _)) = chain.get(next) {
        let issuer = certificate.tbs_certificate().issuer().clone();
        for parsed in pool.extract_if(.., |(candidate, _)| *candidate.tbs_certificate().subject() == issuer) {
            if !chain.contains(&parsed) {
                chain.push(parsed);
            }
        }
        next += 1;
    }
    chain.into_iter().map(|(_, der)| der).collect()
}
