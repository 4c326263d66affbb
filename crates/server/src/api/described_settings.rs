//! Each setting of a broker, a topic or a group, with its value and where that comes from.

use std::collections::{BTreeMap, BTreeSet};

use node::View;
use rules::{
    controller::Configured,
    settings::{
        COARSE_UNITS, CoarseUnit, DEFINITIONS, Definition, Given, Prefixed, Scope, ValueType, find, is_dynamic,
        is_secret, reason_to_ignore,
    },
};
use wire::messages::describe_configs::{DescribeConfigsResourceResult as Described, DescribeConfigsSynonym as Synonym};

use crate::broker::Broker;

const FROM_TOPIC: i8 = 1;
const FROM_THIS_BROKER: i8 = 2;
pub const FROM_CLUSTER: i8 = 3;
pub const FROM_START: i8 = 4;
const FROM_DEFAULT: i8 = 5;
pub const FROM_LOGGER: i8 = 6;
const FROM_GROUP: i8 = 8;

/// What a broker was given, each with its source. Earlier ones win.
pub struct Layers<'a>(Vec<(&'a Given, i8)>);

impl<'a> Layers<'a> {
    pub fn of_node(broker: &'a Broker, view: &'a View) -> Self {
        let own = view.catalog.settings_of(&Configured::Broker(broker.node_id)).map(|given| (given, FROM_THIS_BROKER));
        Self(own.into_iter().chain(Self::of_cluster(view).0).chain([(&broker.given_settings, FROM_START)]).collect())
    }

    pub fn of_cluster(view: &'a View) -> Self {
        Self(Vec::from_iter(view.catalog.settings_of(&Configured::Brokers).map(|given| (given, FROM_CLUSTER))))
    }

    /// Only the settings that are given.
    pub fn given(&self) -> Vec<Described> {
        let names = BTreeSet::from_iter(self.0.iter().flat_map(|(given, _)| given.keys()));
        names.into_iter().map(|name| self.of_broker(name)).collect()
    }

    /// All that a broker has.
    pub fn all(&self) -> Vec<Described> {
        let known = DEFINITIONS.iter().map(|it| it.broker_name).chain(COARSE_UNITS.iter().map(|unit| unit.name));
        let all = known.map(|name| self.of_broker(name)).chain(self.given());
        BTreeMap::from_iter(all.map(|described| (described.name.clone(), described))).into_values().collect()
    }

    /// All that a topic or a group has, with `own` on top of the broker's.
    pub fn under(&self, scope: Scope, own: &Given) -> Vec<Described> {
        let source = if scope == Scope::Group { FROM_GROUP } else { FROM_TOPIC };
        let defined = DEFINITIONS.iter().filter_map(|definition| {
            let name = definition.name(scope)?;
            let own = own.get(name).map(|text| synonym(name, definition.normalised(text), source));
            Some(describe(name, definition, own.into_iter().chain(self.synonyms(definition)).collect()))
        });
        let without_effect = own.iter().filter(|(name, _)| find(scope, name).is_none());
        let without_effect = without_effect
            .map(|(name, value)| describe_without_effect(scope, name, vec![synonym(name, value.clone(), source)]));
        defined.chain(without_effect).collect()
    }

    fn of_broker(&self, name: &str) -> Described {
        let plain = Prefixed::parse(name).map_or(name, |prefixed| prefixed.setting);
        let mut described = match (find(Scope::Broker, plain), COARSE_UNITS.iter().find(|unit| unit.name == name)) {
            (Some(definition), _) => {
                let prefixed = self.named(name, |text| definition.normalised(text)).filter(|_| name != plain);
                describe(name, definition, prefixed.chain(self.synonyms(definition)).collect())
            }
            (None, Some(unit)) => self.of_unit(unit),
            (None, None) => describe_without_effect(Scope::Broker, name, self.named(name, trimmed).collect()),
        };
        described.read_only = !is_dynamic(name);
        described.is_sensitive = is_secret(name);
        if described.is_sensitive {
            described.value = None;
            described.synonyms.iter_mut().for_each(|synonym| synonym.value = None);
        }
        described
    }

    fn of_unit(&self, unit: &CoarseUnit) -> Described {
        let default = Synonym { name: unit.name.into(), value: unit.default.map(Into::into), source: FROM_DEFAULT };
        let documentation = format!("{} in a larger unit. The finest that is given counts.", unit.stands_for);
        described(unit.name, self.named(unit.name, trimmed).chain([default]).collect(), ValueType::Int, documentation)
    }

    fn named(&self, name: &str, shown: impl Fn(&str) -> String) -> impl Iterator<Item = Synonym> {
        self.0.iter().filter_map(move |(given, source)| Some(synonym(name, shown(given.get(name)?), *source)))
    }

    /// In the order in which they count.
    fn synonyms(&self, definition: &Definition) -> impl Iterator<Item = Synonym> {
        let name = definition.broker_name;
        let units = COARSE_UNITS.iter().rev().filter(move |unit| unit.stands_for == name);
        self.named(name, |text| definition.normalised(text))
            .chain(units.flat_map(|unit| self.named(unit.name, trimmed)))
            .chain([synonym(name, definition.default.into(), FROM_DEFAULT)])
    }
}

fn trimmed(text: &str) -> String {
    text.trim().into()
}

fn synonym(name: &str, value: String, source: i8) -> Synonym {
    Synonym { name: name.into(), value: Some(value), source }
}

fn describe(name: &str, definition: &Definition, synonyms: Vec<Synonym>) -> Described {
    let unit = COARSE_UNITS.iter().find(|unit| unit.name == synonyms[0].name);
    let mut described = described(name, synonyms, definition.value_type, definition.documentation.into());
    if let Some(unit) = unit {
        described.value = described.value.and_then(|count| unit.in_milliseconds(&count));
    }
    described
}

fn describe_without_effect(scope: Scope, name: &str, synonyms: Vec<Synonym>) -> Described {
    let reason = reason_to_ignore(scope, name).unwrap_or("it is not known");
    described(name, synonyms, ValueType::String, format!("Has no effect, because {reason}."))
}

fn described(name: &str, synonyms: Vec<Synonym>, value_type: ValueType, documentation: String) -> Described {
    Described {
        name: name.into(),
        value: synonyms[0].value.clone(),
        read_only: false,
        is_default: synonyms[0].source == FROM_DEFAULT,
        config_source: synonyms[0].source,
        is_sensitive: false,
        config_type: value_type as i8,
        documentation: Some(documentation),
        synonyms,
    }
}
