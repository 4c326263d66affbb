//! A data directory of each format, as the release that brought it left one after `kill -9`.
//!
//! A sample is never made again: whatever changes, it must go on opening. For a new format, run
//! `cargo test --test broker make_a_sample -- --ignored` and add its number below.

use std::path::{Path, PathBuf};
use std::process::Command;

use wire::messages::list_groups::ListGroupsRequest;

use crate::{access, compaction, deduplication::numbered, support::*};

const FORMATS: [&str; 5] = ["1", "2", "3", "4", "5"];
/// The same is stored twice. The first has reached segments and checkpoints, and the second has not.
const PLACES: [&str; 2] = ["moved", "journal"];
const PRODUCER: Producer = Producer { id: 7, epoch: 0 };

fn sample(format: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats").join(format)
}

fn copy(from: &Path, to: &Path) {
    assert!(!to.exists(), "{} exists", to.display());
    assert!(Command::new("cp").arg("-R").args([from, to]).status().unwrap().success());
}

fn format_of(semel: &Semel) -> String {
    let identity = std::fs::read_to_string(semel.launcher.data().join("semel.properties")).unwrap();
    identity.lines().find_map(|line| line.strip_prefix("format.version=")).unwrap().into()
}

fn outsider(protocol: &str, place: &str) -> Member {
    Member { group: format!("{protocol}-{place}"), id: String::new(), instance_id: None, generation: -1 }
}

fn partition_named(semel: &Semel, topic: &str) -> Partition {
    Partition { topic: topic.into(), topic_id: semel.describe_topic(topic).unwrap().topic_id, index: 0 }
}

#[test]
#[ignore = "writes into the source tree"]
fn make_a_sample() {
    let mut semel = access::guarded(compaction::launcher()).start();
    let eager = ["cleanup.policy=compact", "min.cleanable.dirty.ratio=0", "segment.ms=20"];
    let compacted = semel.create(new_topic("compacted", 1, &eager));
    for record in ["a=1", "b=1", "a=2", "end=1"] {
        compaction::roll(&semel, &compacted, record);
    }
    compaction::await_records(&semel, &compacted, &["b=1", "a=2", "end=1"]);
    store_everything(&semel, PLACES[0]);
    semel.flush_journal();
    let bulk = semel.create(new_topic("bulk", 1, &["retention.ms=-1"]));
    large_values().iter().for_each(|value| _ = semel.produce(&bulk, batch(&[value])).unwrap());
    semel.flush_journal();
    assert!(!semel.files("bulk").is_empty());
    store_everything(&semel, PLACES[1]);
    semel.kill();

    copy(&semel.launcher.data(), &sample(&format_of(&semel)));
}

fn large_values() -> [String; 2] {
    ["a", "b"].map(|letter| letter.repeat(70_000))
}

/// So few ids stay in the manifest, and so many get a file.
const ID_COUNTS: [u32; 2] = [3, 200];

fn store_ids(semel: &Semel, place: &str) {
    for count in ID_COUNTS {
        let lasting = ["retention.ms=-1", "dedup.window.ms=86400000"];
        let partition = semel.create(new_topic(&format!("{count}-ids-{place}"), 1, &lasting));
        for _whole_duplicate in [false, true] {
            semel.produce(&partition, batch(&numbered(0..count))).unwrap();
        }
        let mut transactor = semel.transactor(Protocol::Second);
        for (value, outcome) in [("#committed", Commit), ("#aborted", Abort)] {
            semel.write(&mut transactor, &partition, &[value]);
            semel.end(&mut transactor, outcome);
        }
    }
}

fn assert_ids_are_known(semel: &Semel, place: &str) {
    for count in ID_COUNTS {
        let partition = partition_named(semel, &format!("{count}-ids-{place}"));
        let all = [numbered(0..count), vec!["#committed".into(), "#aborted".into()]].concat();
        semel.produce(&partition, batch(&all)).unwrap();
        assert_eq!(semel.read(&partition, Committed), all);
    }
}

fn store_everything(semel: &Semel, place: &str) {
    store_ids(semel, place);
    access::stored::store(semel, place);
    let partition = semel.create(new_topic(place, 1, &["retention.ms=-1"]));
    semel.produce(&partition, PRODUCER.batch(0, &["deleted", "plain"])).unwrap();
    semel.delete_records(&partition, 1).unwrap();

    let classic = semel.join(&outsider("classic", place));
    semel.sync(&classic, &[(&classic, "everything")]).unwrap();
    semel.commit_offset(&classic, &partition, 1).unwrap();
    let mut consumer = Member { id: "member".into(), generation: 0, ..outsider("consumer", place) };
    semel.subscribe(&mut consumer, &[&partition]);

    let mut transactor = semel.transactor_with_timeout(Protocol::Second, 5000);
    for (value, offset, outcome) in [("committed", 2, Some(Commit)), ("aborted", 3, Some(Abort)), ("open", 4, None)] {
        semel.write(&mut transactor, &partition, &[value]);
        semel.stage(&transactor, &consumer, &partition, offset).unwrap();
        if let Some(outcome) = outcome {
            semel.end(&mut transactor, outcome);
        }
    }
}

#[test]
fn every_format_opens_whole() {
    for format in FORMATS {
        let launcher = access::guarded(Launcher::new());
        copy(&sample(format), &launcher.data());
        let semel = launcher.start();
        assert_eq!(format_of(&semel), FORMATS[FORMATS.len() - 1]);
        assert_eq!(semel.read(&partition_named(&semel, "compacted"), Committed), ["b=1", "a=2", "end=1"]);
        if format >= "5" {
            assert!(semel.read(&partition_named(&semel, "bulk"), Committed) == large_values());
        }
        for place in PLACES {
            if format >= "3" {
                assert_ids_are_known(&semel, place);
            }
            if format >= "4" {
                access::stored::assert_stored(&semel, place);
            }
            let partition = partition_named(&semel, place);
            eventually("the open transaction has timed out", || semel.stable_offset(&partition) == 8);
            assert_eq!(semel.read(&partition, Committed), ["plain", "committed"]);
            assert_eq!(semel.read(&partition, Uncommitted), ["plain", "committed", "aborted", "open"]);
            assert_eq!(semel.produce(&partition, PRODUCER.batch(0, &["deleted", "plain"])), Ok(0));
            for (protocol, offset) in [("classic", 1), ("consumer", 2)] {
                let group = outsider(protocol, place);
                eventually("its offset is settled", || semel.settled_offset(&group, &partition) == Ok(offset));
                let listed = semel.listed_group(&group.group, &ListGroupsRequest::default()).unwrap();
                assert_eq!((listed.group_type.as_str(), listed.group_state.as_str()), (protocol, "Stable"));
            }
        }
    }
}
