//! The folders' entries: those that a process sees, those that are durable, and the changes in between.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::Losses;

pub type FileNumber = u64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Folder,
    File(FileNumber),
}

/// Names that change all together or not at all. A sync of the first one's folder makes them durable.
type Change = Vec<(String, Option<Entry>)>;

fn apply(change: &Change, entries: &mut BTreeMap<String, Entry>) {
    for (name, entry) in change {
        match entry {
            Some(entry) => entries.insert(name.clone(), *entry),
            None => entries.remove(name),
        };
    }
}

pub fn folder_of(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(folder, _)| folder)
}

#[derive(Clone, Default)]
pub struct Names {
    cached: BTreeMap<String, Entry>,
    durable: BTreeMap<String, Entry>,
    unsynced: Vec<Change>,
}

impl Names {
    pub fn get(&self, name: &str) -> Option<Entry> {
        if name.is_empty() { Some(Entry::Folder) } else { self.cached.get(name).copied() }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Entry)> {
        self.cached.iter().map(|(name, entry)| (name.as_str(), *entry))
    }

    pub fn change(&mut self, names: &[(&str, Option<Entry>)]) {
        let change = names.iter().map(|(name, entry)| (name.to_string(), *entry)).collect();
        apply(&change, &mut self.cached);
        self.unsynced.push(change);
    }

    /// What a folder holds goes with it, and is taken to be durable from then on.
    pub fn rename(&mut self, from: &str, to: &str) {
        let within = format!("{from}/");
        self.sync_where(|name| name.starts_with(&within));
        let moved = self.cached.iter().filter(|(name, _)| *name == from || name.starts_with(&within));
        let renamed =
            |(name, entry): (&String, &Entry)| [(name.replacen(from, to, 1), Some(*entry)), (name.clone(), None)];
        let change = moved.flat_map(renamed).collect();
        apply(&change, &mut self.cached);
        self.unsynced.push(change);
    }

    pub fn sync(&mut self, folder: &str) {
        self.sync_where(|name| folder_of(name) == folder);
    }

    fn sync_where(&mut self, is_covered: impl Fn(&str) -> bool) {
        for change in self.unsynced.extract_if(.., |change| is_covered(&change[0].0)) {
            apply(&change, &mut self.durable);
        }
    }

    /// Any change can be lost, but it takes later changes of the same names with it.
    pub fn lose_power(&mut self, random: &mut Rng, losses: &mut Losses) {
        let mut stuck = BTreeSet::new();
        for change in std::mem::take(&mut self.unsynced) {
            if random.bool() || change.iter().any(|(name, _)| stuck.contains(name)) {
                stuck.extend(change.into_iter().map(|(name, _)| name));
                losses.forgotten_names += 1;
            } else {
                apply(&change, &mut self.durable);
            }
        }
        // In name order a folder comes before what it holds.
        self.cached.clear();
        for (name, entry) in std::mem::take(&mut self.durable) {
            if self.get(folder_of(&name)).is_some() {
                self.cached.insert(name, entry);
            }
        }
        self.durable.clone_from(&self.cached);
    }
}
