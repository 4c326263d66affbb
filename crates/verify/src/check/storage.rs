//! Is each record stored once, where it was acknowledged, and in the order of its sends?

use std::collections::HashMap;

use super::{
    Anomaly, Findings,
    facts::{Facts, Fate, Outcome, Record, Sighting},
};

pub fn stored_once(facts: &Facts, findings: &mut Findings) {
    for (index, record) in facts.indexed_records() {
        let Some(first) = record.read else { continue };
        let workload = facts.log_of(record).workload;
        if let Some(copy) = facts.copies_of(index).next() {
            findings.add(Anomaly::Duplicate, workload, || {
                let name = facts.name(record);
                format!("One send (line {}) stored {name} twice: it was read at {first} and at {copy}.", record.line)
            });
        }
        if let Some(told) = record.acknowledged
            && told.offset() != first.offset()
            && !facts.copies.contains_key(&(index, told.offset()))
        {
            findings.add(Anomaly::WrongOffset, workload, || {
                format!("The producer of {} was told {told}, but it was read at {first}.", facts.name(record))
            });
        }
    }
}

pub fn nothing_missing(facts: &Facts, findings: &mut Findings) {
    // By message. An acknowledged resend promises only that some record with its id is stored.
    let mut accounted_for = vec![false; facts.records.len()];
    for message in facts.records.iter().filter(|record| record.in_final_read).filter_map(|record| record.message) {
        accounted_for[message.get()] = true;
    }
    for record in facts.records.iter().filter(|record| !record.in_final_read && !facts.is_void(record)) {
        let promised = record.outcome == Outcome::Acknowledged
            && facts.txn_of(record).is_none_or(|txn| txn.fate == Fate::Committed)
            && record.message.is_none_or(|message| !accounted_for[message.get()]);
        if !promised && record.read.is_none() {
            continue;
        }
        let log = facts.log_of(record);
        let offset = record.read.or(record.acknowledged).map(Sighting::offset);
        let was_passed = offset.is_some() && offset <= log.highest_read;
        let (anomaly, sequel) = if log.final_read_covers(offset) || (log.ending.is_some() && was_passed) {
            (Anomaly::Lost, "the final read does not have it")
        } else if log.ending.is_some() {
            (Anomaly::Unseen, "no consumer could read that far")
        } else {
            continue;
        };
        if let Some(message) = record.message {
            accounted_for[message.get()] = true;
        }
        findings.add(anomaly, log.workload, || format!("{}, but {sequel}.", promise(facts, record)));
    }
}

fn promise(facts: &Facts, record: &Record) -> String {
    let name = facts.name(record);
    if let Some(read) = record.read {
        return format!("A consumer read {name} at {read}");
    }
    let place = record.acknowledged.map_or(format!("(sent on line {})", record.line), |told| format!("at {told}"));
    let commit = facts.txn_of(record).map(|txn| format!(" and committed (line {})", txn.line));
    format!("The cluster acknowledged {name} {place}{}", commit.unwrap_or_default())
}

pub fn in_order(facts: &Facts, findings: &mut Findings) {
    let mut latest = HashMap::new();
    for record in &facts.records {
        let Some(place) = record.read.or(record.acknowledged) else { continue };
        if let Some((earlier, earlier_place)) = latest.insert((record.client, record.log), (record.value, place))
            && place.offset() < earlier_place.offset()
        {
            findings.add(Anomaly::ReorderedSend, facts.log_of(record).workload, || {
                let (client, name) = (record.client, facts.name(record));
                format!("Producer {client} sent {name} after record {earlier}, but it is at {place}, before {earlier_place}.")
            });
        }
    }
}
