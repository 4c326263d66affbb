//! What the controller keeps about access, and how it changes. Encoded by position.

use serde::{Deserialize, Serialize};
use wire::ErrorCode;

use super::{Acl, Acls, QuotaChange, Quotas};
use crate::Refusal;

pub const MAX_ACLS: usize = 100_000;
/// Of names, principals and hosts, over all ACLs.
const MAX_ACL_BYTES: usize = 16 << 20;
const MAX_QUOTAS: usize = 10_000;
/// Kafka's limit too.
const MAX_CHANGE_ITEMS: usize = 10_000;
const MAX_CHANGE_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    pub acls: Acls,
    pub quotas: Quotas,
}

/// Takes effect all at once, so that no request is judged by an allowance without the denial that came with it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum AccessChange {
    CreateAcls(Vec<Acl>),
    DeleteAcls(Vec<Acl>),
    AlterQuotas(Vec<QuotaChange>),
}

impl Access {
    pub fn apply(&mut self, change: &AccessChange) {
        match change {
            AccessChange::CreateAcls(acls) => acls.iter().for_each(|acl| _ = self.acls.insert(acl)),
            AccessChange::DeleteAcls(acls) => acls.iter().for_each(|acl| _ = self.acls.remove(acl)),
            AccessChange::AlterQuotas(changes) => changes.iter().for_each(|change| self.quotas.apply(change)),
        }
    }

    pub fn check(&self, change: &AccessChange) -> Result<(), Refusal> {
        let mut after = self.clone();
        after.apply(change);
        let message = if after.acls.count() > MAX_ACLS || after.acls.text_bytes() > MAX_ACL_BYTES {
            let mebibytes = MAX_ACL_BYTES >> 20;
            format!("a cluster holds up to {MAX_ACLS} ACLs, with {mebibytes} MiB of text. Delete some, or use prefixes")
        } else if after.quotas.count() > MAX_QUOTAS {
            format!("a cluster holds quotas for up to {MAX_QUOTAS} entities. Delete some, or use defaults")
        } else {
            return Ok(());
        };
        Err(Refusal::new(ErrorCode::POLICY_VIOLATION, message))
    }
}

/// Keeps what one request changes small enough for one entry of the log.
#[derive(Default)]
pub struct ChangeSize {
    items: usize,
    text_bytes: usize,
}

impl ChangeSize {
    pub fn add(&mut self, text_bytes: usize) -> Result<(), Refusal> {
        (self.items, self.text_bytes) = (self.items + 1, self.text_bytes + text_bytes);
        if self.items > MAX_CHANGE_ITEMS || self.text_bytes > MAX_CHANGE_BYTES {
            let mebibytes = MAX_CHANGE_BYTES >> 20;
            let message = format!(
                "one request may change up to {MAX_CHANGE_ITEMS} ACLs or quotas, with {mebibytes} MiB of text. Split it"
            );
            return Err(Refusal::new(ErrorCode::POLICY_VIOLATION, message));
        }
        Ok(())
    }
}
