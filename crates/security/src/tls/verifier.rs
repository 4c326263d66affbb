//! Judges the other side's certificate.
//!
//! rustls does, but for three things that Java accepts and Kafka's users rely on: a certificate that is itself
//! in the trust store, one of version 1, and a host that is named only as the common name.
//! As in Java, a key serves only for what its certificate allows.

use std::sync::Arc;

use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, Error, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{
        WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature, verify_tls13_signature_with_raw_key,
    },
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::{
        ParsedCertificate, WebPkiClientVerifier,
        danger::{ClientCertVerified, ClientCertVerifier},
    },
};
use x509_cert::{
    Certificate, SubjectPublicKeyInfo, Version,
    der::{Decode, Encode},
    ext::pkix::{SubjectAltName, name::GeneralName},
};

use super::{
    Trust,
    limits::{may_issue, may_issue_any_name, may_sign},
    protocols::provider,
    signatures::{is_issued_by, signs_tls12},
    subject::common_name,
};

/// More would not fit into a handshake message, and none means that any will do.
const MAX_HINTS: usize = 64;

#[derive(Debug)]
pub struct Verifier {
    trust: Trust,
    algorithms: WebPkiSupportedAlgorithms,
    /// None if no authority is trusted.
    of_clients: Option<Arc<dyn ClientCertVerifier>>,
    /// Java offers only a certificate whose issuer is among these.
    hints: Vec<DistinguishedName>,
    pub checks_host: bool,
    pub demands_certificate: bool,
}

impl Verifier {
    pub fn new(trust: &Trust) -> Self {
        let provider = Arc::new(provider());
        let has_few_authorities_only = trust.listed.len() <= MAX_HINTS.min(trust.authorities.len());
        Self {
            trust: trust.clone(),
            algorithms: provider.signature_verification_algorithms,
            of_clients: WebPkiClientVerifier::builder_with_provider(trust.authorities.clone(), provider).build().ok(),
            hints: if has_few_authorities_only { trust.authorities.subjects() } else { Vec::new() },
            checks_host: true,
            demands_certificate: true,
        }
    }

    fn judge(&self, der: &CertificateDer<'_>, now: UnixTime, by_rustls: impl FnOnce() -> Verdict) -> Verdict {
        let Ok(certificate) = Certificate::from_der(der) else { return by_rustls() };
        if self.trust.listed.iter().all(|listed| listed[..] != der[..]) {
            if certificate.tbs_certificate().version() != Version::V1 {
                by_rustls()?;
                return if may_sign(der) { Ok(()) } else { Err(CertificateError::InvalidPurpose.into()) };
            }
            if !is_issued_by(&certificate, &self.trust.authorities, &self.algorithms) {
                return Err(CertificateError::UnknownIssuer.into());
            }
        }
        let validity = certificate.tbs_certificate().validity();
        match now.as_secs() {
            now if now < validity.not_before.to_unix_duration().as_secs() => Err(CertificateError::NotValidYet.into()),
            now if now > validity.not_after.to_unix_duration().as_secs() => Err(CertificateError::Expired.into()),
            _ => Ok(()),
        }
    }

    fn judge_server(&self, der: &CertificateDer<'_>, chain: &Chain, roots: &RootCertStore, now: UnixTime) -> Verdict {
        self.judge(der, now, || {
            let parsed = ParsedCertificate::try_from(der)?;
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, chain, now, self.algorithms.all)
        })
    }

    /// rustls holds no common name against an authority's limits on names, so it counts only where there are none.
    fn vouches_for_common_name(&self, der: &CertificateDer<'_>, chain: &Chain, now: UnixTime) -> bool {
        let free = self.trust.authorities.roots.iter().filter(|root| root.name_constraints.is_none());
        self.judge_server(der, &those_that(may_issue_any_name, chain), &free.cloned().collect(), now).is_ok()
    }

    fn check_tls12(&self, message: &[u8], der: &CertificateDer<'_>, signed: &DigitallySignedStruct) -> Signed {
        match key_of_version_1(der) {
            None => verify_tls12_signature(message, der, signed, &self.algorithms),
            Some(key) if signs_tls12(&key, message, signed, &self.algorithms) => {
                Ok(HandshakeSignatureValid::assertion())
            }
            Some(_) => Err(CertificateError::BadSignature.into()),
        }
    }

    fn check_tls13(&self, message: &[u8], der: &CertificateDer<'_>, signed: &DigitallySignedStruct) -> Signed {
        match key_of_version_1(der).and_then(|key| key.to_der().ok()) {
            None => verify_tls13_signature(message, der, signed, &self.algorithms),
            Some(key) => verify_tls13_signature_with_raw_key(message, &key.into(), signed, &self.algorithms),
        }
    }
}

type Chain<'a> = [CertificateDer<'a>];
type Verdict = Result<(), Error>;
type Signed = Result<HandshakeSignatureValid, Error>;

fn those_that<'a>(fit: fn(&CertificateDer<'_>) -> bool, chain: &Chain<'a>) -> Vec<CertificateDer<'a>> {
    chain.iter().filter(|der| fit(der)).cloned().collect()
}

fn key_of_version_1(der: &CertificateDer<'_>) -> Option<SubjectPublicKeyInfo> {
    let certificate = Certificate::from_der(der).ok()?;
    let facts = certificate.tbs_certificate();
    (facts.version() == Version::V1).then(|| facts.subject_public_key_info().clone())
}

fn check_host(der: &CertificateDer<'_>, host: &ServerName<'_>, believes_common_name: impl Fn() -> bool) -> Verdict {
    if let (ServerName::DnsName(host), Ok(certificate)) = (host, Certificate::from_der(der))
        && let Ok(others) = certificate.tbs_certificate().get_extension::<SubjectAltName>()
        && others.is_none_or(|(_, names)| !names.0.iter().any(|name| matches!(name, GeneralName::DnsName(_))))
        && common_name(certificate.tbs_certificate().subject()).is_some_and(|name| names_host(&name, host.as_ref()))
        && believes_common_name()
    {
        return Ok(());
    }
    verify_server_name(&ParsedCertificate::try_from(der).map_err(|_| CertificateError::NotValidForName)?, host)
}

fn names_host(name: &str, host: &str) -> bool {
    match name.strip_prefix("*.") {
        Some(domain) => host.split_once('.').is_some_and(|(_, parent)| parent.eq_ignore_ascii_case(domain)),
        None => name.eq_ignore_ascii_case(host),
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        der: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.judge_server(der, &those_that(may_issue, intermediates), &self.trust.authorities, now)?;
        if self.checks_host {
            check_host(der, host, || self.vouches_for_common_name(der, intermediates, now))?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(&self, message: &[u8], der: &CertificateDer<'_>, by: &DigitallySignedStruct) -> Signed {
        self.check_tls12(message, der, by)
    }

    fn verify_tls13_signature(&self, message: &[u8], der: &CertificateDer<'_>, by: &DigitallySignedStruct) -> Signed {
        self.check_tls13(message, der, by)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

impl ClientCertVerifier for Verifier {
    fn client_auth_mandatory(&self) -> bool {
        self.demands_certificate
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &self.hints
    }

    fn verify_client_cert(
        &self,
        der: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.judge(der, now, || {
            let verifier = self.of_clients.as_ref().ok_or(CertificateError::UnknownIssuer)?;
            verifier.verify_client_cert(der, &those_that(may_issue, intermediates), now).map(drop)
        })?;
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(&self, message: &[u8], der: &CertificateDer<'_>, by: &DigitallySignedStruct) -> Signed {
        self.check_tls12(message, der, by)
    }

    fn verify_tls13_signature(&self, message: &[u8], der: &CertificateDer<'_>, by: &DigitallySignedStruct) -> Signed {
        self.check_tls13(message, der, by)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
