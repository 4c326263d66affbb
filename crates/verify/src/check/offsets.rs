//! Does each offset hold one record, and was every consumer given all of them?

use super::{
    Anomaly, Findings,
    facts::{Facts, Index, Sighting},
};
use crate::history::{LogId, Offset};

struct Place {
    sighting: Sighting,
    record: Index,
    log: LogId,
    was_read: bool,
}

impl Place {
    fn key(&self) -> (LogId, Offset) {
        (self.log, self.sighting.offset())
    }
}

pub fn check(facts: &Facts, findings: &mut Findings) {
    let mut places = Vec::with_capacity(facts.records.len() + facts.copies.len());
    for (index, record) in facts.indexed_records() {
        let place = |sighting, was_read| Place { sighting, record: index, log: record.log, was_read };
        let unconfirmed = record.acknowledged.filter(|told| record.read.map(Sighting::offset) != Some(told.offset()));
        places.extend(unconfirmed.map(|told| place(told, false)));
        places.extend(record.read.into_iter().chain(facts.copies_of(index)).map(|read| place(read, true)));
    }
    places.sort_unstable_by_key(|place| (place.key(), place.record, place.was_read));
    one_record_each(facts, &places, findings);
    // Only what some consumer was rightly given is known to be more than a gap.
    places.retain(|place| place.was_read && !facts.is_void(facts.record(place.record)));
    none_skipped(facts, &places, findings);
}

fn one_record_each(facts: &Facts, places: &[Place], findings: &mut Findings) {
    let describe = |place: &Place| {
        let how = if place.was_read { "read" } else { "acknowledged" };
        format!("record {} ({how} on line {})", facts.record(place.record).value, place.sighting.line())
    };
    for same_offset in places.chunk_by(|one, other| one.key() == other.key()) {
        if let [one, .., other] = same_offset
            && one.record != other.record
        {
            let log = &facts.logs[&one.log];
            findings.add(Anomaly::ConflictingOffset, log.workload, || {
                let offset = one.sighting.offset();
                format!("Offset {offset} of {} holds both {} and {}.", log.name, describe(one), describe(other))
            });
        }
    }
}

fn none_skipped(facts: &Facts, readable: &[Place], findings: &mut Findings) {
    for gap in &facts.gaps {
        let next = readable.partition_point(|place| place.key() < (gap.log, gap.from.offset()));
        if let Some(skipped) = readable.get(next).filter(|place| place.key() < (gap.log, gap.to.offset())) {
            let record = facts.record(skipped.record);
            findings.add(Anomaly::SkippedPoll, facts.log_of(record).workload, || {
                let (client, from, to, name) = (gap.client, gap.from, gap.to, facts.name(record));
                format!(
                    "Consumer {client} had come to {from} and was then given {to}, but {name} was read at {}.",
                    skipped.sighting
                )
            });
        }
    }
}
