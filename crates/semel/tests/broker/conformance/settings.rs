//! Changing the settings of a live topic.

use wire::messages::alter_configs::AlterConfigsRequest;
use wire::messages::incremental_alter_configs::{APPEND, DELETE, IncrementalAlterConfigsRequest, SET, SUBTRACT};

use crate::support::*;

#[track_caller]
fn assert_own(broker: &Broker, topic: &str, expected: &[&str]) {
    broker.let_kafka_catch_up("it has the change", || broker.own_settings(topic) == expected);
    assert_eq!(broker.own_settings(topic), expected);
}

#[test]
fn single_settings_are_set_and_deleted_and_the_others_stay() {
    let broker = Broker::start();
    let topic = broker.partition_with(&["retention.ms=5000", "segment.ms=6000"]).topic;
    let changes = [(SET, "retention.bytes=7"), (DELETE, "segment.ms"), (DELETE, "cleanup.policy=ignored")];
    assert_eq!(broker.alter(&topic, &changes), Ok(()));
    assert_eq!(broker.alter(&topic, &[(DELETE, "no.such.setting")]), Ok(()));
    assert_eq!(broker.alter(&topic, &[]), Ok(()));
    assert_own(&broker, &topic, &["retention.bytes=7", "retention.ms=5000"]);
}

#[test]
fn the_older_request_replaces_them_all() {
    let broker = Broker::start();
    let topic = broker.partition_with(&["retention.ms=5000", "segment.ms=6000"]).topic;
    assert_eq!(broker.replace_settings(&topic, &["segment.ms=8000", "retention.bytes=7"]), Ok(()));
    assert_own(&broker, &topic, &["retention.bytes=7", "segment.ms=8000"]);
    assert_eq!(broker.replace_settings(&topic, &[]), Ok(()));
    assert_own(&broker, &topic, &[]);
}

#[test]
fn a_list_gains_and_loses_entries_starting_from_its_default() {
    let broker = Broker::start();
    let topic = broker.partition().topic;
    // Brokers differ in the order that they list them in.
    let policy = || broker.own_settings(&topic).concat().replace("delete,compact", "compact,delete");
    let steps = [
        (APPEND, "compact", "compact,delete"),
        (APPEND, "compact,delete", "compact,delete"),
        (SUBTRACT, "delete,absent", "compact"),
        (SUBTRACT, "compact", ""),
        (APPEND, "delete", "delete"),
    ];
    for (operation, entries, result) in steps {
        assert_eq!(broker.alter(&topic, &[(operation, &format!("cleanup.policy={entries}"))]), Ok(()));
        let expected = format!("cleanup.policy={result}");
        broker.let_kafka_catch_up("it has the change", || policy() == expected);
        assert_eq!(policy(), expected);
    }
}

#[test]
fn a_refused_or_merely_checked_change_leaves_nothing_behind() {
    let broker = Broker::start();
    let topic = broker.partition_with(&["max.compaction.lag.ms=10"]).topic;
    let refusals = [
        ((SET, "retention.ms=soon"), ErrorCode::INVALID_CONFIG),
        ((SET, "retention.ms=-2"), ErrorCode::INVALID_CONFIG),
        ((SET, "retentoin.ms=1"), ErrorCode::INVALID_CONFIG),
        ((SET, "min.compaction.lag.ms=11"), ErrorCode::INVALID_CONFIG),
        ((APPEND, "retention.ms=1"), ErrorCode::INVALID_CONFIG),
        ((SUBTRACT, "no.such.list=1"), ErrorCode::INVALID_CONFIG),
        ((APPEND, "cleanup.policy=shred"), ErrorCode::INVALID_CONFIG),
        ((SET, "retention.ms"), ErrorCode::INVALID_REQUEST),
        ((APPEND, "cleanup.policy"), ErrorCode::INVALID_REQUEST),
        ((DELETE, "segment.ms"), ErrorCode::INVALID_REQUEST),
    ];
    for (change, code) in refusals {
        assert_eq!(broker.alter(&topic, &[(SET, "segment.ms=9"), change]), Err(code), "{change:?}");
    }
    assert!(broker.alter(&topic, &[(4, "segment.ms=9")]).is_err());
    assert_eq!(broker.replace_settings(&topic, &["retention.ms=soon"]), Err(ErrorCode::INVALID_CONFIG));
    assert_eq!(broker.replace_settings(&topic, &["retention.ms"]), Err(ErrorCode::INVALID_REQUEST));
    assert_eq!(broker.replace_settings(&topic, &["segment.ms=1", "segment.ms=1"]), Err(ErrorCode::INVALID_REQUEST));

    for (setting, code) in [("segment.ms=9", ErrorCode::NONE), ("segment.ms=0", ErrorCode::INVALID_CONFIG)] {
        let one =
            IncrementalAlterConfigsRequest { validate_only: true, ..alteration_request(&topic, &[(SET, setting)]) };
        let all = AlterConfigsRequest { validate_only: true, ..replacement_request(&topic, &[setting]) };
        assert_eq!([broker.call(&one).responses[0].error_code, broker.call(&all).responses[0].error_code], [code; 2]);
    }
    assert_eq!(broker.alter(&topic, &[(SET, "retention.bytes=7")]), Ok(()));
    assert_own(&broker, &topic, &["max.compaction.lag.ms=10", "retention.bytes=7"]);
}

#[test]
fn each_resource_has_its_own_answer() {
    let broker = Broker::start();
    let [once, twice] = [(); 2].map(|()| broker.partition().topic);
    let expected = [
        (&*twice, ErrorCode::INVALID_REQUEST),
        (&once, ErrorCode::NONE),
        (&twice, ErrorCode::INVALID_REQUEST),
        (&unique_name(), ErrorCode::UNKNOWN_TOPIC_OR_PARTITION),
        ("not a name", ErrorCode::INVALID_TOPIC_EXCEPTION),
        ("", ErrorCode::INVALID_REQUEST),
    ];
    let resources =
        expected.iter().flat_map(|(topic, _)| alteration_request(topic, &[(SET, "segment.ms=9")]).resources);
    let answers = broker.call(&IncrementalAlterConfigsRequest { resources: resources.collect(), validate_only: false });
    assert_eq!(Vec::from_iter(answers.responses.iter().map(|one| (&*one.resource_name, one.error_code))), expected);
    assert_own(&broker, &once, &["segment.ms=9"]);
    assert_own(&broker, &twice, &[]);
}

#[test]
fn writes_obey_the_new_settings() {
    let broker = Broker::start();
    let partition = broker.partition();
    let stamped = || broker.call(&produce_request(&[(&partition, batch(&["k=v"]))])).responses.remove(0);
    assert_eq!(stamped().partition_responses[0].log_append_time_ms, -1);
    let refusals = [
        ("max.message.bytes=200", batch(&["x".repeat(300)]), ErrorCode::MESSAGE_TOO_LARGE),
        ("message.timestamp.before.max.ms=60000", batch_at(&[now_ms() - 120_000]), ErrorCode::INVALID_TIMESTAMP),
        ("cleanup.policy=compact", batch(&["no key"]), ErrorCode::INVALID_RECORD),
    ];
    for (setting, records, code) in refusals {
        assert!(broker.produce(&partition, records.clone()).is_ok());
        broker.set(&partition, setting);
        broker.let_kafka_catch_up("it is in force", || broker.produce(&partition, records.clone()).is_err());
        assert_eq!(broker.produce(&partition, records), Err(code));
    }
    broker.set(&partition, "message.timestamp.type=LogAppendTime");
    broker.let_kafka_catch_up("it is in force", || stamped().partition_responses[0].log_append_time_ms > 0);
    assert!(stamped().partition_responses[0].log_append_time_ms > 0);
}

#[test]
fn segments_and_retention_obey_the_new_settings() {
    let broker = Broker::start();
    let (partition, large) = (broker.partition(), "x".repeat(400_000));
    broker.append(&partition, &[&large; 3]);
    broker.set(&partition, "segment.bytes=1048576");
    broker.append(&partition, &[&large; 3]);
    broker.set(&partition, "retention.bytes=1000000");
    eventually("the first segment is deleted", || broker.start_offset(&partition) == 3);
    broker.set(&partition, "retention.ms=1");
    eventually("every record is deleted", || broker.start_offset(&partition) == 6);
}
