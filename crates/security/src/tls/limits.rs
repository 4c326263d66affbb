//! The limits in a certificate that Java heeds and rustls passes over.

use rustls::pki_types::CertificateDer;
use x509_cert::{
    Certificate,
    der::Decode,
    ext::pkix::{KeyUsage, NameConstraints},
};

/// Every handshake that is offered proves a key by a signature.
pub fn may_sign(der: &CertificateDer<'_>) -> bool {
    key_usage(der).is_none_or(|usage| usage.digital_signature())
}

pub fn may_issue(der: &CertificateDer<'_>) -> bool {
    key_usage(der).is_none_or(|usage| usage.key_cert_sign())
}

pub fn may_issue_any_name(der: &CertificateDer<'_>) -> bool {
    let is_free = |it: Certificate| matches!(it.tbs_certificate().get_extension::<NameConstraints>(), Ok(None));
    may_issue(der) && Certificate::from_der(der).is_ok_and(is_free)
}

fn key_usage(der: &CertificateDer<'_>) -> Option<KeyUsage> {
    Some(Certificate::from_der(der).ok()?.tbs_certificate().get_extension().ok()??.1)
}
