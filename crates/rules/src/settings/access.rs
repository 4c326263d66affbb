//! The values of the authorizer's settings.

use super::value::{Accepts, OneOf, ValueType};

/// Kafka's two authorizers read ACLs alike.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AuthorizerClass {
    Standard,
    OfZooKeeperDays,
}

pub const AUTHORIZER: OneOf<Option<AuthorizerClass>> = OneOf(
    ValueType::String,
    &[
        ("org.apache.kafka.metadata.authorizer.StandardAuthorizer", Some(AuthorizerClass::Standard)),
        ("kafka.security.authorizer.AclAuthorizer", Some(AuthorizerClass::OfZooKeeperDays)),
        ("", None),
    ],
);

/// Separated by semicolons, since a certificate's subject has commas.
pub struct Principals;

impl Accepts<Vec<String>> for Principals {
    fn value_type(&self) -> ValueType {
        ValueType::String
    }

    fn parse(&self, text: &str) -> Result<Vec<String>, String> {
        let listed = text.split(';').map(str::trim).filter(|principal| !principal.is_empty());
        // Commas are the usual slip, and would make one principal that nobody has.
        let is_one = |principal: &str| principal.contains(':') && !principal.replace(", ", ",").contains(",User:");
        let principals: Option<_> = listed.map(|principal| is_one(principal).then(|| principal.to_owned())).collect();
        principals.ok_or_else(|| r#"principals with semicolons between them, as in "User:alice;User:bob""#.into())
    }

    fn show(&self, value: &Vec<String>) -> String {
        value.join(";")
    }
}
