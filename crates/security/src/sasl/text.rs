//! The parts that SCRAM's messages are made of.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Error;

/// 25 digits of base 36, like the salts and nonces of Kafka's own tools.
pub fn random_word() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system gives random numbers");
    let number = u128::from_le_bytes(bytes);
    (0..25).filter_map(|place| char::from_digit((number / 36u128.pow(place) % 36) as u32, 36)).collect()
}

pub fn utf8(token: &[u8]) -> Result<&str, Error> {
    str::from_utf8(token).map_err(|_| Error::Malformed)
}

/// The value of the next attribute, which must start with `name`.
pub fn expect<'a>(attributes: &mut impl Iterator<Item = &'a str>, name: &str) -> Result<&'a str, Error> {
    attributes.next().and_then(|next| next.strip_prefix(name)).filter(|value| !value.is_empty()).ok_or(Error::Malformed)
}

pub fn encode(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

pub fn decode(text: &str) -> Result<Vec<u8>, Error> {
    BASE64_STANDARD.decode(text).map_err(|_| Error::Malformed)
}

pub fn escape_name(name: &str) -> String {
    name.replace('=', "=3D").replace(',', "=2C")
}

pub fn unescape_name(escaped: &str) -> Result<String, Error> {
    let name = escaped.replace("=2C", ",").replace("=3D", "=");
    if escape_name(&name) == escaped { Ok(name) } else { Err(Error::Malformed) }
}
