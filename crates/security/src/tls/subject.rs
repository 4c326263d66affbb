//! A certificate's subject exactly as Java prints it, since that is the name in Kafka's ACLs.

use rustls::pki_types::CertificateDer;
use x509_cert::{
    Certificate,
    attr::AttributeTypeAndValue,
    der::{Any, Decode, Encode, Tag, Tagged},
    name::Name,
};

const COMMON_NAME: &str = "2.5.4.3";
/// RFC 2253 has these and no more. An e-mail address, for one, is printed as numbers.
const KEYWORDS: [(&str, &str); 9] = [
    (COMMON_NAME, "CN"),
    ("2.5.4.6", "C"),
    ("2.5.4.7", "L"),
    ("2.5.4.8", "ST"),
    ("2.5.4.9", "STREET"),
    ("2.5.4.10", "O"),
    ("2.5.4.11", "OU"),
    ("0.9.2342.19200300.100.1.1", "UID"),
    ("0.9.2342.19200300.100.1.25", "DC"),
];

/// None if it is no certificate.
pub fn subject_of(der: &CertificateDer<'_>) -> Option<String> {
    Some(java_name(Certificate::from_der(der).ok()?.tbs_certificate().subject()))
}

pub(super) fn java_name(name: &Name) -> String {
    let mut parts = Vec::from_iter(name.iter_rdn().map(|part| Vec::from_iter(part.iter().map(attribute)).join("+")));
    parts.reverse();
    parts.join(",")
}

/// The most specific, if there are several.
pub(super) fn common_name(name: &Name) -> Option<String> {
    text(&name.iter().filter(|attribute| attribute.oid.to_string() == COMMON_NAME).last()?.value)
}

fn attribute(AttributeTypeAndValue { oid, value }: &AttributeTypeAndValue) -> String {
    let oid = oid.to_string();
    let keyword = KEYWORDS.iter().find(|(known, _)| *known == oid).map(|(_, keyword)| *keyword);
    match keyword.zip(text(value)) {
        Some((keyword, text)) => format!("{keyword}={}", escaped(&text)),
        None => {
            let hex: String = value.to_der().unwrap_or_default().iter().map(|byte| format!("{byte:02x}")).collect();
            format!("{}=#{hex}", keyword.unwrap_or(&oid))
        }
    }
}

/// None for bytes that are no text, since replacing them would make two names the same.
fn text(value: &Any) -> Option<String> {
    let bytes = value.value();
    match value.tag() {
        Tag::Utf8String | Tag::PrintableString | Tag::Ia5String => String::from_utf8(bytes.to_vec()).ok(),
        Tag::TeletexString => Some(bytes.iter().copied().map(char::from).collect()),
        Tag::BmpString => match bytes.as_chunks() {
            (pairs, []) => char::decode_utf16(pairs.iter().copied().map(u16::from_be_bytes)).map(Result::ok).collect(),
            _ => None,
        },
        _ => None,
    }
}

fn escaped(text: &str) -> String {
    const BLANKS: [char; 2] = [' ', '\r'];
    let inner = text.len() - text.trim_start_matches(BLANKS).len()..text.trim_end_matches(BLANKS).len();
    let escape = |(position, character): (usize, char)| match character {
        '\0' => "\\00".into(),
        _ if ",=+<>#;\"\\".contains(character) || !inner.contains(&position) => format!("\\{character}"),
        _ => character.to_string(),
    };
    text.char_indices().map(escape).collect()
}
