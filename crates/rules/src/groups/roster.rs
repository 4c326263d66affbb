//! A group's members, found by member id or by the instance id of a static member.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wire::ErrorCode;

pub trait Member {
    fn instance_id(&self) -> Option<&str>;
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roster<M> {
    members: BTreeMap<String, M>,
    /// From instance id to member id.
    instances: BTreeMap<String, String>,
}

impl<M> Default for Roster<M> {
    fn default() -> Self {
        Self { members: BTreeMap::new(), instances: BTreeMap::new() }
    }
}

impl<M: Member> Roster<M> {
    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn get(&self, member_id: &str) -> Option<&M> {
        self.members.get(member_id)
    }

    /// The caller must leave the instance id as it is.
    pub fn get_mut(&mut self, member_id: &str) -> Option<&mut M> {
        self.members.get_mut(member_id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &M)> {
        self.members.iter()
    }

    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.members.keys()
    }

    pub fn values(&self) -> impl Iterator<Item = &M> {
        self.members.values()
    }

    /// The caller must leave the instance ids as they are.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut M> {
        self.members.values_mut()
    }

    pub fn holder_of(&self, instance_id: &str) -> Option<&str> {
        self.instances.get(instance_id).map(String::as_str)
    }

    /// Finds a request's sender, unless a newer member has taken over its instance id.
    pub fn identify(&self, member_id: &str, instance_id: Option<&str>) -> Result<&M, ErrorCode> {
        match instance_id.map(|id| self.holder_of(id)) {
            Some(None) => Err(ErrorCode::UNKNOWN_MEMBER_ID),
            Some(Some(holder)) if holder != member_id => Err(ErrorCode::FENCED_INSTANCE_ID),
            _ => self.get(member_id).ok_or(ErrorCode::UNKNOWN_MEMBER_ID),
        }
    }

    /// Whom a LeaveGroup entry means. Administrators name a static member by instance id alone.
    pub fn leaver(&self, member_id: &str, instance_id: Option<&str>) -> Result<String, ErrorCode> {
        let member_id = match instance_id.and_then(|id| self.holder_of(id)) {
            Some(holder) if member_id.is_empty() => holder,
            _ => member_id,
        };
        self.identify(member_id, instance_id).map(|_| member_id.to_owned())
    }

    pub fn insert(&mut self, member_id: &str, member: M) {
        self.remove(member_id);
        if let Some(instance_id) = member.instance_id() {
            self.instances.insert(instance_id.to_owned(), member_id.to_owned());
        }
        self.members.insert(member_id.to_owned(), member);
    }

    pub fn remove(&mut self, member_id: &str) -> Option<M> {
        let member = self.members.remove(member_id)?;
        if let Some(instance_id) = member.instance_id() {
            self.instances.remove(instance_id);
        }
        Some(member)
    }
}
