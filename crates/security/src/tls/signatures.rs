//! Checks signatures for certificates of version 1, which rustls does not parse.
//!
//! `openssl x509 -req` made those until release 3.2, so many Kafka clients have one.

use rustls::{
    DigitallySignedStruct, RootCertStore,
    crypto::WebPkiSupportedAlgorithms,
    pki_types::{AlgorithmIdentifier, SignatureVerificationAlgorithm, TrustAnchor},
};
use x509_cert::{
    Certificate, SubjectPublicKeyInfo,
    der::{Any, Decode, Encode, Tag},
};

/// Only directly, and not by an authority with limits on names, since those are not checked here.
pub fn is_issued_by(certificate: &Certificate, roots: &RootCertStore, algorithms: &WebPkiSupportedAlgorithms) -> bool {
    let facts = certificate.tbs_certificate();
    let (Ok(signed), Some(signature)) = (facts.to_der(), certificate.signature().as_bytes()) else { return false };
    let (issuer, named) = (contents(facts.issuer()), contents(certificate.signature_algorithm()));
    let fitting = || algorithms.all.iter().copied().filter(|it| is_same(it.signature_alg_id(), &named));
    let issuers = roots.roots.iter().filter(|root| Some(&*root.subject) == issuer.as_deref());
    issuers
        .filter(|root| root.name_constraints.is_none())
        .filter_map(key_of)
        .any(|key| is_signed(&key, fitting(), &signed, signature))
}

/// TLS 1.2 leaves the curve open, so a scheme stands for several algorithms.
pub fn signs_tls12(
    key: &SubjectPublicKeyInfo,
    message: &[u8],
    signed: &DigitallySignedStruct,
    algorithms: &WebPkiSupportedAlgorithms,
) -> bool {
    let of_scheme = algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
    is_signed(key, of_scheme.flat_map(|(_, all)| all.iter().copied()), message, signed.signature())
}

fn is_signed<'a>(
    key: &SubjectPublicKeyInfo,
    algorithms: impl Iterator<Item = &'a dyn SignatureVerificationAlgorithm>,
    message: &[u8],
    signature: &[u8],
) -> bool {
    let kind = contents(&key.algorithm);
    algorithms
        .filter(|algorithm| is_same(algorithm.public_key_alg_id(), &kind))
        .any(|algorithm| algorithm.verify_signature(key.subject_public_key.raw_bytes(), message, signature).is_ok())
}

fn is_same(known: AlgorithmIdentifier, found: &Option<Vec<u8>>) -> bool {
    found.as_deref() == Some(known.as_ref())
}

fn key_of(root: &TrustAnchor<'_>) -> Option<SubjectPublicKeyInfo> {
    let whole = Any::new(Tag::Sequence, &*root.subject_public_key_info).ok()?.to_der().ok()?;
    SubjectPublicKeyInfo::from_der(&whole).ok()
}

/// rustls keeps sequences without their tag and length.
fn contents(sequence: &impl Encode) -> Option<Vec<u8>> {
    Some(Any::from_der(&sequence.to_der().ok()?).ok()?.value().to_vec())
}
