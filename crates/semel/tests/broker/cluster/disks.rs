//! Disks that are wiped, damaged, full or stalled.

use std::fs;
use std::path::Path;

use super::load::under_load;
use crate::faults::shim::{Disk, Fault};
use crate::support::*;

fn flip_text(path: &Path, text: &str) -> bool {
    let mut bytes = fs::read(path).unwrap();
    let Some(position) = bytes.windows(text.len()).position(|window| window == text.as_bytes()) else { return false };
    bytes[position] ^= 1;
    fs::write(path, bytes).unwrap();
    true
}

#[test]
fn the_founder_is_wiped_and_rebuilds_itself() {
    under_load(&mut Cluster::start(), |cluster, load| {
        cluster[1].kill();
        cluster[1].wipe();
        cluster[1].resume();
        cluster[1].await_replicas();
        load.settle(cluster);
        // From here on nothing is stored without the rebuilt node, and it serves what was stored before.
        assert!(load.plain.iter().any(|partition| cluster.leader_of(partition) == 1));
        cluster[2].kill();
    });
}

#[test]
fn a_node_with_a_damaged_journal_rebuilds_itself_and_keeps_the_evidence() {
    under_load(&mut Cluster::start(), |cluster, load| {
        cluster[2].stop();
        let journals = cluster[2].launcher.files("journal");
        assert!(journals.iter().filter(|journal| flip_text(journal, "record ")).count() > 0);
        cluster[2].resume();
        cluster[2].await_log("is damaged at byte");
        let aside = cluster[2].launcher.data().join("damaged-1");
        cluster[2].await_log(aside.to_str().unwrap());
        assert_eq!(fs::read_dir(aside.join("journal")).unwrap().count(), journals.len());
        cluster[2].await_replicas();
        load.settle(cluster);
        cluster[3].kill();
    });
}

#[test]
fn a_leader_that_finds_a_damaged_segment_gets_the_records_back() {
    let mut cluster = Cluster::start();
    let [partition] = cluster.partitions(3, &[]);
    let values = Vec::from_iter((0..40).map(|number| format!("record {number}.{:60000}", "")));
    let leader = cluster.leader_of(&partition);
    cluster.router().append(&partition, &values);
    cluster[leader].stop();
    assert!(flip_text(&cluster[leader].launcher.files_of(&partition, "segment")[0], "record 1."));
    cluster[leader].resume();
    cluster.await_settled(std::slice::from_ref(&partition));

    assert_eq!(cluster[leader].client().fetch(&partition, 1, Committed), Err(ErrorCode::KAFKA_STORAGE_ERROR));
    cluster[leader].await_log("is damaged at byte");
    assert!(cluster.router().read(&partition, Committed) == values);
    let repaired = cluster[leader].client();
    eventually("it leads again, with sound records", || repaired.fetch(&partition, 1, Committed).is_ok());
    assert!(cluster.router().read(&partition, Committed) == values);
}

#[test]
fn a_node_that_was_restored_from_an_old_backup_notices_and_rebuilds_itself() {
    let backup = Launcher::new();
    under_load(&mut Cluster::start(), |cluster, load| {
        cluster[3].stop();
        cluster[3].copy_data(&backup.data());
        cluster[3].resume();
        load.settle(cluster);
        cluster[3].kill();
        cluster[3].wipe();
        fs::rename(backup.data(), cluster[3].launcher.data()).unwrap();
        cluster[3].spawn();
        cluster[3].await_log("that its disk no longer holds");
        cluster[3].await_replicas();
        load.settle(cluster);
        cluster[1].kill();
    });
}

fn with_disk_of_node_2(disk: &Disk) -> Cluster {
    Cluster::start_with(3, |id, launcher| if id == 2 { disk.beneath(launcher) } else { launcher })
}

#[test]
fn a_node_with_a_full_disk_gives_up_its_leaderships_until_there_is_room() {
    let disk = Disk::build();
    under_load(&mut with_disk_of_node_2(&disk), |cluster, load| {
        disk.begin(Fault::NoGrowth);
        cluster[2].await_log("the disk is full");
        load.advance();
        eventually("it leads nothing", || load.plain.iter().all(|partition| cluster.leader_of(partition) != 2));
        disk.end(Fault::NoGrowth);
        load.settle(cluster);
    });
}

#[test]
fn a_follower_with_a_stalled_disk_holds_nobody_up_and_counts_for_nothing() {
    let disk = Disk::build();
    let mut cluster = with_disk_of_node_2(&disk);
    let partitions = cluster.partitions::<3>(3, &[]);
    let partition = partitions.iter().find(|partition| cluster.leader_of(partition) == 1).unwrap();
    let leader = cluster[1].client();
    disk.begin(Fault::StalledSync);
    leader.append(partition, &["a", "b"]);

    cluster[3].freeze();
    let waiting = leader.send(&produce_request(&[(partition, batch(&["c"]))]));
    let is_acknowledged = !leader.is_silent() && first_offset(leader.receive(waiting)).is_ok();
    assert!(!is_acknowledged, "only one node has synced it");
}
