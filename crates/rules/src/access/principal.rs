use std::{fmt, sync::Arc};

const USER: &str = "User:";

/// Who a caller is, as ACLs name it: `User:alice`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Principal(Arc<str>);

impl Principal {
    /// `name` is a login's, or a certificate's subject.
    pub fn user(name: &str) -> Self {
        Self(format!("{USER}{name}").into())
    }

    /// Whoever has not logged in.
    pub fn anonymous() -> Self {
        Self::user("ANONYMOUS")
    }

    /// Without `User:`.
    pub fn name(&self) -> &str {
        &self.0[USER.len()..]
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Principal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
