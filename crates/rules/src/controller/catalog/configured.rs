//! The settings of brokers and groups that were changed while the cluster ran.

use std::collections::BTreeMap;

use super::Catalog;
use crate::{
    NodeId,
    controller::Configured,
    groups::Timing,
    settings::{Given, Scope, SettingError, Settings},
};

impl Catalog {
    /// None if it has no settings of its own.
    pub fn settings_of(&self, whom: &Configured) -> Option<&Given> {
        self.configured.get(whom)
    }

    pub(in crate::controller) fn configured_count(&self) -> usize {
        self.configured.size()
    }

    /// A node's own on top of the cluster's defaults, on top of those that it was started with.
    pub fn settings_in_force(&self, node: Option<NodeId>, at_start: &Settings) -> Result<Settings, SettingError> {
        let layers = [Configured::Brokers].into_iter().chain(node.map(Configured::Broker));
        let mut layers = layers.filter_map(|whom| self.settings_of(&whom));
        layers.try_fold(at_start.clone(), |below, given| below.under(Scope::Broker, given))
    }

    pub fn configured_groups(&self) -> impl Iterator<Item = (&String, &Given)> {
        self.configured.iter().filter_map(|(whom, given)| match whom {
            Configured::Group(id) => Some((id, given)),
            Configured::Brokers | Configured::Broker(_) => None,
        })
    }

    pub fn group_timings(&self) -> BTreeMap<String, Timing> {
        self.configured_groups().map(|(id, given)| (id.clone(), Timing::of(given))).collect()
    }

    pub(super) fn configure(&mut self, whom: &Configured, settings: &Given) {
        if settings.is_empty() {
            self.configured.remove_mut(whom);
        } else {
            self.configured.insert_mut(whom.clone(), settings.clone());
        }
    }
}
