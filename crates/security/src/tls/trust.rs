//! Whose certificates are believed.

use std::{env, path::PathBuf, sync::Arc};

use rustls::{RootCertStore, pki_types::CertificateDer};
use x509_cert::{Certificate, Version, der::Decode, ext::pkix::BasicConstraints};

use super::{Error, Material, Problem, limits::may_issue};

const SYSTEM_FILES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

#[derive(Debug, Clone)]
pub struct Trust {
    /// Each vouches for itself.
    pub(super) listed: Arc<[CertificateDer<'static>]>,
    /// Those that vouch for others too. A client's own certificate does not, or it could sign any name.
    pub(super) authorities: Arc<RootCertStore>,
}

impl Trust {
    pub fn load(material: &Material, password: Option<&str>) -> Result<Self, Error> {
        let listed = material.open(password)?.certificates;
        if listed.is_empty() {
            return Err(material.error(Problem::NoCertificate));
        }
        let mut authorities = RootCertStore::empty();
        authorities.add_parsable_certificates(listed.iter().filter(|der| is_authority(der)).cloned());
        if authorities.is_empty() && listed.iter().any(|der| Certificate::from_der(der).is_err()) {
            return Err(material.error(Problem::BadCertificate));
        }
        Ok(Self { listed: listed.into(), authorities: authorities.into() })
    }

    /// The operating system's authorities, or those in the file that `SSL_CERT_FILE` names.
    pub fn system() -> Result<Self, Error> {
        let usual = || SYSTEM_FILES.into_iter().map(PathBuf::from).find(|path| path.is_file());
        match env::var_os("SSL_CERT_FILE").map(PathBuf::from).or_else(usual) {
            Some(path) => Self::load(&Material::read(path)?, None),
            None => {
                Err(Error { origin: "the system's CA certificates".into(), problem: Problem::NoSystemCertificates })
            }
        }
    }
}

/// Version 1 cannot say, so there it is enough to be self-issued, as it is for Java.
fn is_authority(der: &CertificateDer<'_>) -> bool {
    Certificate::from_der(der).is_ok_and(|certificate| {
        let facts = certificate.tbs_certificate();
        match facts.get_extension::<BasicConstraints>() {
            Ok(Some((_, constraints))) => constraints.ca && may_issue(der),
            _ => facts.version() == Version::V1 && facts.subject() == facts.issuer(),
        }
    })
}
