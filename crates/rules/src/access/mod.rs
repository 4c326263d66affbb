//! Who may do what, and how fast: ACLs as Kafka's StandardAuthorizer reads them, and quotas.
//!
//! Never learns who a caller is. The server says so, once it has checked.

mod acl;
mod acls;
mod authorizer;
mod filter;
mod host;
mod meters;
mod operation;
mod patterns;
mod principal;
mod quotas;
mod stored;
mod visible;

pub use acl::{Acl, CLUSTER_NAME, PatternType, Permission, Resource, ResourceType};
pub use acls::Acls;
pub use authorizer::Authorizer;
pub use filter::AclFilter;
pub use host::Host;
pub use meters::{Account, MAX_METERS, Meters, Rate};
pub use operation::{Operation, Operations};
pub use principal::Principal;
pub use quotas::{Party, Quota, QuotaChange, QuotaEntity, QuotaKey, Quotas};
pub use stored::{Access, AccessChange, ChangeSize, MAX_ACLS};
pub use visible::VisibleTopics;

/// Of each name, principal and host that is stored.
const MAX_TEXT_BYTES: usize = 1024;
