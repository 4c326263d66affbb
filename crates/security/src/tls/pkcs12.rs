//! PKCS12, as keytool and openssl write it.

use p12_keystore::{Pkcs12Archive, PrivateKeyBag, error::Error};
use rustls::pki_types::PrivateKeyDer;
use x509_cert::der::{self, Any, Encode, Tag, TagNumber, asn1::ObjectIdentifier};

use super::{Problem, material::Contents};

const DATA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.7.1");
const ENCRYPTED_KEY_BAG: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.12.10.1.2");

pub fn open(bytes: &[u8], password: Option<&str>) -> Result<Contents, Problem> {
    match Pkcs12Archive::from_pkcs12(bytes, password.unwrap_or_default()) {
        Ok(Pkcs12Archive { keys, certs, .. }) => {
            let mut contents = Contents { keys: keys.iter().map(key_in).collect(), ..Contents::default() };
            for bag in certs {
                let is_entry = bag.trusted || bag.local_key_id.is_some() || keys.is_empty();
                let list = if is_entry { &mut contents.certificates } else { &mut contents.issuers };
                list.push(bag.cert.as_der().to_vec().into());
            }
            Ok(contents)
        }
        Err(Error::MacError(_) | Error::UnpadError | Error::Pkcs5Error(_)) => {
            Err(password.map_or(Problem::NoPassword, |_| Problem::WrongPassword))
        }
        Err(error) => Err(Problem::BadPkcs12(error.to_string())),
    }
}

/// For a PEM key under PKCS12's own cipher, PBE-SHA1-3DES, which is the one that older Java can read.
pub fn decrypt_key(encrypted: &[u8], password: &str) -> Result<PrivateKeyDer<'static>, Problem> {
    let archive = archive_around(encrypted).map_err(|_| Problem::BadPem)?;
    match Pkcs12Archive::from_pkcs12(&archive, password) {
        Ok(archive) => archive.keys.first().map(key_in).ok_or(Problem::NoKey),
        Err(Error::UnsupportedEncryptionScheme) => Err(Problem::OldEncryption),
        Err(_) => Err(Problem::WrongPassword),
    }
}

fn key_in(bag: &PrivateKeyBag) -> PrivateKeyDer<'static> {
    PrivateKeyDer::Pkcs8(bag.key.as_der().to_vec().into())
}

/// The least archive of RFC 7292, since the cipher is offered for whole archives only.
fn archive_around(encrypted_key: &[u8]) -> der::Result<Vec<u8>> {
    let wrap = |tag, inner: &[u8]| Any::new(tag, inner)?.to_der();
    let typed = |kind: ObjectIdentifier, inner: &[u8]| {
        let explicit = wrap(Tag::ContextSpecific { constructed: true, number: TagNumber(0) }, inner)?;
        wrap(Tag::Sequence, &[kind.to_der()?, explicit].concat())
    };
    let data = |item: Vec<u8>| typed(DATA, &wrap(Tag::OctetString, &wrap(Tag::Sequence, &item)?)?);
    let safes = data(data(typed(ENCRYPTED_KEY_BAG, encrypted_key)?)?)?;
    wrap(Tag::Sequence, &[3u8.to_der()?, safes].concat())
}
