//! Changes the settings of brokers and groups.

use serde::{Deserialize, Serialize};
use wire::ErrorCode;

use super::{Controller, ControllerFact, SettingChange, SettingChanges};
use crate::{
    NodeId, Refusal,
    settings::{Given, Scope, SettingError, Settings, Treatment, is_dynamic, treatment},
};

/// Brokers and groups together.
const MAX_CONFIGURED: usize = 10_000;
const MAX_SETTINGS_OF_ONE: usize = 100;
const MAX_NAME_BYTES: usize = 255;

/// Whose settings they are.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Configured {
    /// The defaults of the whole cluster.
    Brokers,
    Broker(NodeId),
    Group(String),
}

impl Configured {
    pub fn scope(&self) -> Scope {
        if matches!(self, Self::Group(_)) { Scope::Group } else { Scope::Broker }
    }

    /// What needs no catalog. Asked before a request travels to the controller, so that no password does.
    pub fn check(&self, changes: &SettingChanges) -> Result<(), Refusal> {
        let mut written: Box<dyn Iterator<Item = &String>> = match changes {
            SettingChanges::All(given) => Box::new(given.keys()),
            SettingChanges::Each(each) => {
                Box::new(each.iter().filter(|(_, change)| **change != SettingChange::Delete).map(|(name, _)| name))
            }
        };
        match self {
            Self::Group(id) if !(1..=MAX_NAME_BYTES).contains(&id.len()) => {
                Err(invalid(format!("name a group, in at most {MAX_NAME_BYTES} bytes")))
            }
            Self::Group(_) => Ok(()),
            Self::Brokers | Self::Broker(_) => written.try_for_each(|name| check_dynamic(name)),
        }
    }
}

fn check_dynamic(name: &str) -> Result<(), Refusal> {
    let message = match treatment(Scope::Broker, name, "") {
        _ if name.len() > MAX_NAME_BYTES => format!("a setting's name has at most {MAX_NAME_BYTES} bytes"),
        _ if is_dynamic(name) => return Ok(()),
        Treatment::Unknown => SettingError::unknown(name, Scope::Broker).to_string(),
        _ if name.contains("ssl.") && name.ends_with("store.location") => {
            format!("{name} cannot be changed while the broker runs. Replace the file, which is then read again")
        }
        _ => format!("{name} cannot be changed while the broker runs. Set it in the file or with --set, and restart"),
    };
    Err(invalid(message))
}

fn invalid(message: String) -> Refusal {
    Refusal::new(ErrorCode::INVALID_REQUEST, message)
}

impl Controller {
    /// `at_start` is what this node was started with, and stands for the other nodes' too.
    pub(super) fn configure(
        &mut self,
        whom: Configured,
        changes: SettingChanges,
        validate_only: bool,
        at_start: &Settings,
    ) -> Result<(), Refusal> {
        whom.check(&changes)?;
        let below = if whom == Configured::Brokers { at_start.clone() } else { self.shared_settings(at_start) };
        let own = self.catalog.settings_of(&whom).cloned().unwrap_or_default();
        let changed = changes.applied_to(whom.scope(), &own, &below)?;
        if changed != own {
            self.check_room(&whom, &own, &changed)?;
            if !validate_only {
                self.record(ControllerFact::Configured(whom, changed));
            }
        }
        Ok(())
    }

    /// With the cluster's defaults.
    pub(super) fn shared_settings(&self, at_start: &Settings) -> Settings {
        self.catalog.settings_in_force(None, at_start).expect("each value was checked when it was stored")
    }

    fn check_room(&self, whom: &Configured, own: &Given, changed: &Given) -> Result<(), Refusal> {
        let too_many = |message| Err(Refusal::new(ErrorCode::POLICY_VIOLATION, message));
        match whom {
            Configured::Broker(node) if self.catalog.directory_of(*node).is_none() => {
                Err(invalid(format!("the cluster has no node {node}")))
            }
            Configured::Group(_) if own.is_empty() && self.catalog.configured_count() >= MAX_CONFIGURED => {
                too_many(format!("{MAX_CONFIGURED} groups have settings of their own. Delete those of unused ones"))
            }
            _ if changed.len() > MAX_SETTINGS_OF_ONE => {
                too_many(format!("at most {MAX_SETTINGS_OF_ONE} settings can be changed. Delete some"))
            }
            _ => Ok(()),
        }
    }
}
