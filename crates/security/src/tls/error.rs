use std::io;

/// What is wrong with a file, or with a setting that holds PEM itself.
#[derive(Debug, thiserror::Error)]
#[error("{origin} {problem}")]
pub struct Error {
    pub origin: String,
    pub problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("cannot be read: {0}")]
    Unreadable(io::Error),
    #[error("is larger than {0} bytes, so it is no key store")]
    TooLarge(u64),
    #[error(
        "is in Java's own {format} format. Convert it to PKCS12, and name the new file instead: \
         keytool -importkeystore -srckeystore {path} -srcstoretype {format} -destkeystore {path}.p12 -deststoretype PKCS12"
    )]
    JavaFormat { format: &'static str, path: String },
    #[error("is neither PEM nor PKCS12")]
    UnknownFormat,
    #[error("has a PEM block that is cut off or is not base64")]
    BadPem,
    #[error("is PKCS12 that cannot be read: {0}. Export it again with keytool or openssl")]
    BadPkcs12(String),
    #[error("is encrypted, and no password is given for it")]
    NoPassword,
    #[error("cannot be decrypted with the password that is given for it")]
    WrongPassword,
    #[error(
        "holds a key that is encrypted in an outdated way. Convert it: openssl pkcs8 -topk8 -v2 aes-256-cbc -in KEY"
    )]
    OldEncryption,
    #[error("holds no private key")]
    NoKey,
    #[error("holds a key that is not RSA of 2048 to 4096 bits, ECDSA on P-256 or P-384, or Ed25519. Make a new one")]
    UnusableKey,
    #[error("holds no certificate")]
    NoCertificate,
    #[error("holds a certificate that cannot be parsed")]
    BadCertificate,
    #[error("holds no certificate that belongs to the private key")]
    KeyMismatch,
    #[error("were not found. Install the package ca-certificates, or name a file of them")]
    NoSystemCertificates,
}
