//! The values of the HTTP port's settings.

use super::value::{Accepts, ValueType, entries};

pub struct HostNames;

impl Accepts<Vec<String>> for HostNames {
    fn value_type(&self) -> ValueType {
        ValueType::List
    }

    fn parse(&self, text: &str) -> Result<Vec<String>, String> {
        let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
        let names: Option<_> = entries(text).map(|name| is_name(name).then(|| name.to_owned())).collect();
        names.ok_or_else(|| "host names with commas between them, and without a scheme, a port or a wildcard".into())
    }

    fn show(&self, value: &Vec<String>) -> String {
        value.join(",")
    }
}
