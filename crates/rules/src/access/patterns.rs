//! A map from resource patterns, which finds those that cover a name without visiting the rest.

use std::{borrow::Borrow, ops::Bound};

use rpds::RedBlackTreeMapSync;

use super::{PatternType, ResourceType};

const WILDCARD: &str = "*";

pub type Kind = (ResourceType, PatternType);
pub type Found<'a, T> = (Kind, &'a str, &'a T);

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Patterns<T>(RedBlackTreeMapSync<Kind, RedBlackTreeMapSync<String, T>>);

impl<T: Clone + Default + PartialEq> Patterns<T> {
    pub fn get(&self, kind: Kind, name: &str) -> Option<Found<'_, T>> {
        self.0.get(&kind)?.get_key_value(name).map(|(name, value)| (kind, name.as_str(), value))
    }

    pub fn change<R>(&mut self, kind: Kind, name: &str, change: impl FnOnce(&mut T) -> R) -> R {
        change_in(&mut self.0, &kind, |names| change_in(names, name, change))
    }

    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.0.keys().copied()
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = Found<'_, T>> {
        self.0.get(&kind).into_iter().flatten().map(move |(name, value)| (kind, name.as_str(), value))
    }

    /// The name itself, the wildcard, and each prefix of the name.
    pub fn covering(&self, resource_type: ResourceType, name: &str) -> impl Iterator<Item = Found<'_, T>> {
        let literal = |name| self.get((resource_type, PatternType::Literal), name);
        let wildcard = literal(WILDCARD).filter(|_| name != WILDCARD);
        literal(name).into_iter().chain(wildcard).chain(self.prefixes((resource_type, PatternType::Prefixed), name))
    }

    /// Any prefix of a name sorts at or before it, and is a prefix of all in between. So each step shortens the name.
    fn prefixes(&self, kind: Kind, mut name: &str) -> impl Iterator<Item = Found<'_, T>> {
        let prefixes = self.0.get(&kind);
        std::iter::from_fn(move || {
            while !name.is_empty() {
                let (nearest, value) =
                    prefixes?.range::<str, _>((Bound::Unbounded, Bound::Included(name))).next_back()?;
                let shared = nearest.bytes().zip(name.bytes()).take_while(|(theirs, ours)| theirs == ours).count();
                let is_prefix = shared == nearest.len();
                name = &name[..name.floor_char_boundary(shared.saturating_sub(is_prefix.into()))];
                if is_prefix {
                    return Some((kind, nearest.as_str(), value));
                }
            }
            None
        })
    }
}

/// A key that is missing has the default value, and is kept only while it has another.
pub fn change_in<K, Q, V, R>(map: &mut RedBlackTreeMapSync<K, V>, key: &Q, change: impl FnOnce(&mut V) -> R) -> R
where
    K: Ord + Clone + Borrow<Q>,
    Q: Ord + ToOwned<Owned = K> + ?Sized,
    V: Clone + Default + PartialEq,
{
    if !map.contains_key(key) {
        map.insert_mut(key.to_owned(), V::default());
    }
    let value = map.get_mut(key).expect("it was just made");
    let outcome = change(value);
    if *value == V::default() {
        map.remove_mut(key);
    }
    outcome
}
