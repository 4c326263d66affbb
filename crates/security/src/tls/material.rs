//! The bytes of a key store or a trust store. They tell their own format, as they do to Java.

use std::{fs::File, io::Read, path::Path};

use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use x509_cert::{Certificate, der::Decode};

use super::{Error, Problem, pem, pkcs12};

const MAX_BYTES: u64 = 8 << 20;
const DER_SEQUENCE: u8 = 0x30;

#[derive(Clone, PartialEq, Eq)]
pub struct Material {
    origin: String,
    bytes: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Contents {
    pub keys: Vec<PrivateKeyDer<'static>>,
    pub certificates: Vec<CertificateDer<'static>>,
    /// Those that are there only to complete a key's chain, and which Java does not trust.
    pub issuers: Vec<CertificateDer<'static>>,
}

impl Material {
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut material = Self { origin: path.as_ref().display().to_string(), bytes: Vec::new() };
        match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut material.bytes)) {
            Ok(length) if length as u64 > MAX_BYTES => Err(material.error(Problem::TooLarge(MAX_BYTES))),
            Ok(_) => Ok(material),
            Err(cause) => Err(material.error(Problem::Unreadable(cause))),
        }
    }

    /// PEM that is the value of a setting.
    pub fn inline(setting: &str, pem: &str) -> Self {
        Self { origin: setting.into(), bytes: pem.into() }
    }

    pub(super) fn error(&self, problem: Problem) -> Error {
        Error { origin: self.origin.clone(), problem }
    }

    pub(super) fn open(&self, password: Option<&str>) -> Result<Contents, Error> {
        let java = |format| Err(Problem::JavaFormat { format, path: self.origin.clone() });
        let contents = match &self.bytes[..] {
            [0xfe, 0xed, 0xfe, 0xed, ..] => java("JKS"),
            [0xce, 0xce, 0xce, 0xce, ..] => java("JCEKS"),
            bytes if Certificate::from_der(bytes).is_ok() => {
                Ok(Contents { certificates: vec![bytes.to_vec().into()], ..Contents::default() })
            }
            // No text has such a second byte.
            bytes @ [DER_SEQUENCE, 0x80..=0x84, ..] => pkcs12::open(bytes, password),
            bytes => pem::open(&String::from_utf8_lossy(bytes), password),
        };
        contents.map_err(|problem| self.error(problem))
    }
}
