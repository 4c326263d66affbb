//! PEM with or without its line breaks, which a properties file or a variable does not keep.

use base64::prelude::{BASE64_STANDARD, Engine};
use pkcs8::EncryptedPrivateKeyInfoRef;
use rustls::pki_types::PrivateKeyDer;

use super::{Problem, material::Contents, pkcs12};

const BEGIN: &str = "-----BEGIN ";

pub fn open(text: &str, password: Option<&str>) -> Result<Contents, Problem> {
    if !text.contains(BEGIN) {
        return Err(Problem::UnknownFormat);
    }
    let mut contents = Contents::default();
    for block in text.split(BEGIN).skip(1) {
        let (label, rest) = block.split_once("-----").ok_or(Problem::BadPem)?;
        let (body, _) = rest.split_once("-----END ").ok_or(Problem::BadPem)?;
        match label {
            _ if body.contains("Proc-Type:") => return Err(Problem::OldEncryption),
            "CERTIFICATE" => contents.certificates.push(decode(body)?.into()),
            "PRIVATE KEY" => contents.keys.push(PrivateKeyDer::Pkcs8(decode(body)?.into())),
            "RSA PRIVATE KEY" => contents.keys.push(PrivateKeyDer::Pkcs1(decode(body)?.into())),
            "EC PRIVATE KEY" => contents.keys.push(PrivateKeyDer::Sec1(decode(body)?.into())),
            "ENCRYPTED PRIVATE KEY" => contents.keys.push(decrypt(&decode(body)?, password)?),
            _ => {}
        }
    }
    Ok(contents)
}

fn decode(body: &str) -> Result<Vec<u8>, Problem> {
    let unbroken: String = body.replace("\\n", "").replace("\\r", "").split_whitespace().collect();
    BASE64_STANDARD.decode(unbroken).map_err(|_| Problem::BadPem)
}

fn decrypt(encrypted: &[u8], password: Option<&str>) -> Result<PrivateKeyDer<'static>, Problem> {
    let password = password.ok_or(Problem::NoPassword)?;
    match EncryptedPrivateKeyInfoRef::try_from(encrypted) {
        Ok(info) if info.encryption_algorithm.pbes2().is_some() => {
            let key = info.decrypt(password).map_err(|_| Problem::WrongPassword)?;
            Ok(PrivateKeyDer::Pkcs8(key.as_bytes().to_vec().into()))
        }
        _ => pkcs12::decrypt_key(encrypted, password),
    }
}
