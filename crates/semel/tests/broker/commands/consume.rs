use super::*;

#[test]
fn reading_ends_past_markers_and_aborted_records_and_before_an_open_transaction() {
    let broker = Broker::start();
    let [committed, aborted, held, _empty] = broker.partitions();
    broker.transact(&committed, &["a"], Commit);
    broker.append(&aborted, &["b"]);
    broker.transact(&aborted, &["aborted"], Abort);
    broker.append(&held, &["c"]);
    broker.open_transaction(&held, &["open"]);
    broker.append(&held, &["behind"]);
    let note = format!("before an open transaction in {}-2", held.topic);
    for flags in [String::new(), format!(" --group {}", unique_name())] {
        let mut lines = broker.run(&format!("consume {} --until-end{flags}", held.topic)).says(0, &[&note]).lines();
        lines.sort();
        assert_eq!(lines, ["a", "b", "c"]);
    }
    let everything = broker.consumed(&format!("{} -p 2 -X isolation.level=read_uncommitted", held.topic));
    assert_eq!(everything, ["c", "open", "behind"]);
}

#[test]
fn reading_starts_at_an_offset_or_a_time_and_stops_at_a_count() {
    let broker = Broker::start();
    let partition = broker.partition_with(&["retention.ms=-1"]);
    broker.produce(&partition, batch_at(&[1_600_000_000_000, 1_700_000_000_000])).unwrap();
    broker.append(&partition, &["c", "d"]);
    let from = |place: &str| broker.consumed(&format!("{} --from {place}", partition.topic));
    assert_eq!(from("3"), ["d"]);
    assert_eq!(from("1h"), ["c", "d"]);
    assert_eq!(from("2022-01-01T00:00:00+02:00"), ["timed", "c", "d"]);
    assert_eq!(from("2999-01-01T00:00:00Z"), NOTHING);
    assert_eq!(from("end"), NOTHING);
    broker.run(&format!("consume {} --from 5", partition.topic)).says(1, &["has offsets 0 to 4, and not 5"]);
    assert_eq!(broker.run(&format!("consume {} --from 1 --count 2", partition.topic)).lines(), ["timed", "c"]);
}

#[test]
fn a_group_goes_on_after_the_last_record_that_was_printed() {
    let broker = Broker::start();
    let partition = broker.partition();
    broker.produce(&partition, batch(&["a", "b", "c"])).unwrap();
    let arguments = format!("{} --group {}", partition.topic, unique_name());
    assert_eq!(broker.consumed(&format!("{arguments} --count 1")), ["a"]);
    let following = broker.begin(&format!("consume {arguments}"));
    eventually("it has caught up", || following.printed() == "b\nc\n");
    broker.append(&partition, &["d"]);
    eventually("it follows", || following.printed() == "b\nc\nd\n");
    following.interrupt().says(0, &[]);
    assert_eq!(broker.consumed(&arguments), NOTHING);
}

#[test]
fn a_broker_that_dies_before_the_end_fails_the_command() {
    let mut broker = Semel::start();
    let partition = broker.partition();
    broker.append(&partition, &vec!["x".repeat(200_000); 10]);
    let line =
        format!("consume {} --until-end -X queued.min.messages=1 -X max.partition.fetch.bytes=1000", partition.topic);
    let mut child = command(&broker.address, &line).spawn().unwrap();
    // It cannot go far while its output is not read.
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    broker.kill();
    let streams = [gather(child.stdout.take()), gather(child.stderr.take())];
    Running { child, streams }.end().says(1, &[&broker.address]);
}

/// One run in ten crashed in OpenSSL's cleanup.
#[test]
fn ending_while_librdkafka_is_still_connecting_is_safe() {
    let broker = Semel::start();
    let topic = broker.partition().topic;
    (0..40).for_each(|_| assert_eq!(broker.consumed(&topic), NOTHING));
}
