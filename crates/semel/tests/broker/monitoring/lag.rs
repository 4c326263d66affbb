//! Consumer lag counts what a read_committed consumer would be given, and nothing else.

use wire::batch::{BatchBuilder, Codec};

use super::*;
use crate::deduplication::LASTING;

/// A slow machine may need more than one scrape to read the records.
#[track_caller]
fn await_lag(semel: &Semel, group: &Member, partition: &Partition, expected: u64) {
    eventually(&format!("the lag is {expected}"), || scrape(semel).lag(group, partition) == Some(expected));
}

#[test]
fn from_every_offset_it_is_what_a_consumer_would_get_also_after_a_restart() {
    let mut semel = Semel::start();
    let partition = semel.partition_with(&[LASTING]);
    let [mut one, mut other] = Protocol::BOTH.map(|protocol| semel.transactor(protocol));
    semel.write(&mut one, &partition, &["0", "1"]);
    semel.write(&mut other, &partition, &["aborted", "aborted"]);
    semel.end(&mut one, Commit);
    semel.write(&mut one, &partition, &["aborted"]);
    semel.end(&mut other, Abort);
    semel.write(&mut other, &partition, &["7"]);
    semel.end(&mut one, Abort);
    semel.end(&mut other, Commit);
    let with_gaps = fill(BatchBuilder::new().codec(Codec::Lz4), &["10#a", "gap#a", "12#b", "13", "gap#b"]);
    semel.produce(&partition, with_gaps).unwrap();
    semel.produce(&partition, batch(&["gap#a", "gap#b"])).unwrap();
    semel.write(&mut one, &partition, &["aborted"]);
    semel.end(&mut one, Abort);
    semel.write(&mut one, &partition, &["open"]);
    let readable = [0, 1, 7, 10, 12, 13];
    let values = semel.read(&partition, Committed);
    assert_eq!(
        Vec::from_iter(values.iter().map(|value| value.split('#').next().unwrap().parse::<i64>().unwrap())),
        readable
    );

    let groups = Vec::from_iter((0..=semel.end_offset(&partition) + 1).map(|offset| (offset, semel.new_group())));
    groups.iter().for_each(|(offset, group)| semel.commit_offset(group, &partition, *offset).unwrap());
    for is_restarted in [false, true] {
        if is_restarted {
            semel.flush_journal();
            semel.kill_and_resume();
        }
        for (offset, group) in &groups {
            await_lag(&semel, group, &partition, readable.iter().filter(|each| *each >= offset).count() as u64);
        }
    }
}

#[test]
fn it_follows_the_log_and_the_group_and_is_summed_over_partitions() {
    let semel = Semel::start();
    let (first, group) = (semel.create(new_topic("orders", 2, &[])), semel.new_group());
    let (second, mut transactor) = (first.sibling(1), semel.transactor(Protocol::Second));
    assert_eq!(scrape(&semel).lag(&group, &first), None);
    [&first, &second].into_iter().for_each(|partition| semel.commit_offset(&group, partition, 0).unwrap());
    for round in 1..=3 {
        semel.write(&mut transactor, &first, &["a", "b"]);
        semel.write(&mut transactor, &second, &["c"]);
        await_lag(&semel, &group, &first, 3 * (round - 1));
        semel.end(&mut transactor, Commit);
        await_lag(&semel, &group, &first, 3 * round);
    }
    // Just past the last record, and so before its marker.
    semel.commit_offset(&group, &first, 8).unwrap();
    await_lag(&semel, &group, &first, 3);
    semel.delete_records(&second, 4).unwrap();
    await_lag(&semel, &group, &first, 1);
    semel.delete_group(&group.group).unwrap();
    assert_eq!(scrape(&semel).lag(&group, &first), None);
}

#[test]
fn an_aborted_tail_that_is_longer_than_one_scrape_reads_still_comes_to_zero() {
    let semel = Launcher::with_defaults().start();
    let (partition, group, mut transactor) = (semel.partition(), semel.new_group(), semel.transactor(Protocol::Second));
    let large = "x".repeat(900_000);
    for _ in 0..12 {
        semel.write(&mut transactor, &partition, &[&large]);
    }
    semel.end(&mut transactor, Abort);
    eventually("the marker lands", || semel.stable_offset(&partition) == 13);
    semel.commit_offset(&group, &partition, 0).unwrap();
    assert!(scrape(&semel).lag(&group, &partition).unwrap() > 0, "one scrape has a budget");
    await_lag(&semel, &group, &partition, 0);
}

#[test]
fn a_group_id_stays_text_and_long_ones_that_start_alike_share_a_series() {
    let semel = Semel::start();
    let partition = semel.create(new_topic("orders", 1, &[]));
    semel.append(&partition, &["a"]);
    let long = "€".repeat(85);
    for group in ["a\"} 1\nforged{x=\"\\".into(), format!("{long}€1"), format!("{long}€2")] {
        semel.commit_offset(&Member { group, ..Member::outsider_to_new_group() }, &partition, 0).unwrap();
    }
    let lags =
        scrape(&semel).0.into_iter().filter(|(series, _)| series.contains("lag_records") || series.contains("forged"));
    let expected = [(r#"a\"} 1\nforged{x=\"\\"#, 1.0), (&long, 2.0)]
        .map(|(label, lag)| (format!("semel_consumer_lag_records{{group=\"{label}\",topic=\"orders\"}}"), lag));
    assert_eq!(Vec::from_iter(lags), expected);
}
