use serde_json::json;

use super::*;

#[test]
fn a_topic_is_created_shown_altered_and_deleted() {
    let (broker, topic) = (Broker::start(), unique_name());
    let create = format!("topic create {topic} --partitions 2 --replicas 1 --set retention.ms=7200000");
    broker.run(&create).says(0, &["with 2 partitions of 1 replica."]);
    broker.run(&create).says(1, &[&topic, "already exists", "semel topic alter"]);
    broker.run(&format!("{create} --if-not-exists")).says(0, &["left as it is"]);
    broker.run("topic list").says(0, &["TOPIC PARTITIONS REPLICAS", &format!("\n{topic} 2 1 - ok\n")]);
    broker.run(&format!("topic describe {topic}")).says(0, &["retention.ms 7200000 topic"]);

    let alter = format!("topic alter {topic} --partitions 3 --unset retention.ms --set cleanup.policy=compact");
    broker.run(&alter).says(0, &["Changed 2 settings", "now has 3 partitions"]);
    assert_eq!(broker.own_settings(&topic), ["cleanup.policy=compact"]);
    assert_eq!(row(&broker.report("topic list")["topics"], "name", &topic)["partitions"], 3);
    broker.run(&format!("topic alter {topic} --partitions 2")).says(1, &[&topic, "INVALID_PARTITIONS"]);
    broker.run(&format!("topic alter {topic} --set retention.ms=soon")).says(1, &["retention.ms", "INVALID_CONFIG"]);

    broker.run(&format!("topic delete {topic}")).says(0, &["Deleted"]);
    broker.let_kafka_catch_up("it is gone", || broker.describe_topic(&topic).is_err());
    let missing = format!("there is no topic \"{topic}\". See `semel topic list`");
    for line in ["topic describe", "topic delete", "topic alter --partitions 4", "consume --until-end"] {
        broker.run(&format!("{line} {topic}")).says(1, &[&missing]);
    }
    assert_eq!(broker.describe_topic(&topic).err(), Some(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
}

#[test]
fn a_description_has_the_offsets_and_each_producers_epoch_and_sequence() {
    let broker = Broker::start();
    let ([idle, busy], producer) = (broker.partitions(), broker.idempotent_producer().at_epoch(3));
    broker.produce(&busy, producer.batch(0, &["a", "b", "c"])).unwrap();
    let open = broker.open_transaction(&busy, &["d", "e"]).producer;
    broker.delete_records(&busy, 1).unwrap();

    let line = format!("topic describe {}", idle.topic);
    let partitions = &broker.report(&line)["partitions"];
    let offsets =
        |index: usize| json!(["start", "stable", "end"].map(|name| &partitions[index][format!("{name}_offset")]));
    assert_eq!((offsets(0), offsets(1)), (json!([0, 0, 0]), json!([1, 3, 5])));
    let fields = ["producer_id", "epoch", "last_sequence", "transaction_start_offset"];
    let producers = partitions[1]["producers"].as_array().unwrap();
    let producers = Vec::from_iter(producers.iter().map(|found| json!(fields.map(|field| &found[field]))));
    assert_eq!(producers, [json!([open.id, open.epoch, 1, 3]), json!([producer.id, 3, 2, null])]);
    broker.run(&line).says(0, &["START STABLE END", " 1 3 5\n", &format!("\n{} 1 3 2 ", producer.id)]);
}
