//! Keys and certificates as Kafka's users have them, and rustls configurations made of those.
//!
//! Where Java accepts more than the web's rules do, this follows Java. Revocation is not checked.

mod configs;
mod error;
mod identity;
mod limits;
mod material;
mod pem;
mod pkcs12;
mod principal_rules;
mod protocols;
mod signatures;
mod subject;
mod trust;
mod verifier;

pub use configs::{ClientAuth, HostCheck, client_config, server_config};
pub use error::{Error, Problem};
pub use identity::Identity;
pub use material::Material;
pub use principal_rules::PrincipalRules;
pub use protocols::Protocols;
pub use subject::subject_of;
pub use trust::Trust;
