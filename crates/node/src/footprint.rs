//! What of a group lies in the journal, and so when the mover must take its checkpoint.

use store::Place;

#[derive(Default)]
pub struct Footprint {
    /// The oldest and the newest journal file that may hold a frame of the group.
    files: Option<(u64, u64)>,
    /// The first of the entries that the manifest carries, because they were not applied when their file went.
    carries_from: Option<u64>,
    /// The same, for the handover that is under way.
    will_carry_from: Option<u64>,
    /// Frames up to here are from before a snapshot.
    pub void_through: Option<Place>,
}

impl Footprint {
    pub fn recovered(files: Option<(u64, u64)>, first_entry: Option<u64>, void_through: Option<Place>) -> Self {
        Self { files, carries_from: first_entry, will_carry_from: None, void_through }
    }

    pub fn persisted(&mut self, place: Place) {
        self.files.get_or_insert((place.file, place.file)).1 = place.file;
    }

    pub fn carries(&self, index: u64) -> bool {
        self.carries_from.is_some_and(|first| first == index)
    }

    pub fn needs_handover(&self, through_journal_file: u64, applied_index: u64) -> bool {
        self.files.is_some_and(|(oldest, _)| oldest <= through_journal_file)
            || self.carries_from.is_some_and(|first| first <= applied_index)
    }

    pub fn hand_over(&mut self, unapplied: &[(u64, Place)]) {
        self.will_carry_from = unapplied.first().map(|(index, _)| *index);
    }

    pub fn moved(&mut self, through_journal_file: u64) {
        let later = self.files.filter(|(_, newest)| *newest > through_journal_file);
        self.files = later.map(|(oldest, newest)| (oldest.max(through_journal_file + 1), newest));
        self.carries_from = self.will_carry_from;
    }
}
