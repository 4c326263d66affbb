//! On a cluster that is someone else's.

use rdkafka::{Offset, TopicPartitionList, admin::AdminOptions};

use crate::{
    host::{Host, block_on},
    support::Desk,
};

#[test]
fn it_removes_what_it_made_and_nothing_else_even_when_interrupted() {
    let (host, desk) = (Host::start(), Desk::new());
    desk.verify(&host.flags("--rate 150 --seconds 6")).ends_with(0, "PASS");
    assert_eq!(host.topics_and_groups(), ["semel-verify-mine"]);

    let run = desk.verify(&host.flags("--rate 150 --seconds 40 --workload transactional"));
    run.await_text("acknowledged");
    assert_eq!(host.topics_and_groups().len(), 4);
    run.interrupt();
    run.ends_with(1, "the run was interrupted");
    assert_eq!(host.topics_and_groups(), ["semel-verify-mine"]);
}

#[test]
fn records_that_the_cluster_drops_during_the_run_are_missed() {
    let (host, desk) = (Host::start(), Desk::new());
    let run = desk.verify(&host.flags("--rate 150 --seconds 8 --workload idempotent --json report.json"));
    run.await_text("acknowledged");
    let topic = host.topics_and_groups().into_iter().find(|topic| topic.ends_with("-idempotent")).unwrap();
    let mut first_three = TopicPartitionList::new();
    first_three.add_partition_offset(&topic, 0, Offset::Offset(3)).unwrap();
    block_on(host.admin.delete_records(&first_three, &AdminOptions::new())).unwrap();
    run.ends_with(1, "the final read does not have it");
    assert_eq!(desk.reported("lost"), 3);
}
