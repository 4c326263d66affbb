//! Every metric: its name, its labels, its meaning, and where its value comes from.

use prometheus_client::metrics::MetricType::{self, Counter, Gauge, Histogram};

use super::{
    Metric, Series, Value,
    reading::{OfTopic, Reading},
};

const TOPIC: &[&str] = &["topic"];

#[rustfmt::skip]
pub(super) const METRICS: &[Metric] = &[
    metric(Counter, "semel_records_in", TOPIC, |all| by_topic(all, |topic| topic.traffic.records_in.get()),
        "Records that were stored. Duplicates and markers do not count."),
    metric(Counter, "semel_in_bytes", TOPIC, |all| by_topic(all, |topic| topic.traffic.bytes_in.get()),
        "Bytes of the batches that were accepted. Retries do not count."),
    metric(Counter, "semel_records_out", TOPIC, |all| by_topic(all, |topic| topic.traffic.records_out.get()),
        "Records in the batches that were sent to consumers, aborted ones too. Markers do not count."),
    metric(Counter, "semel_out_bytes", TOPIC, |all| by_topic(all, |topic| topic.traffic.bytes_out.get()),
        "Bytes of the batches that were sent to consumers."),
    metric(Counter, "semel_retried_batches", TOPIC, |all| by_topic(all, |topic| topic.traffic.retried_batches.get()),
        "Batches that a producer sent again after they were stored."),
    metric(Counter, "semel_duplicate_records", &["topic", "kind"], duplicates,
        "Records that were acknowledged and not stored, because they were stored before. \
         The kind is `sequence` for a producer's retry, or `message_id`."),
    metric(Counter, "semel_unprotected_records", TOPIC,
        |all| by_topic(all, |topic| topic.traffic.unprotected_records.get()),
        "Records stored with neither a producer id nor a message id, which a retry would store twice."),
    metric(Counter, "semel_sequence_errors", TOPIC, |all| by_topic(all, |topic| topic.traffic.sequence_errors.get()),
        "Batches refused for a sequence that is out of order."),

    metric(Counter, "semel_producer_ids_issued", &[], |all| count(all.counts().producer_ids.get()),
        "New producer ids that were given to clients."),
    metric(Gauge, "semel_producers", TOPIC, |all| by_topic(all, |topic| topic.partitions.producers),
        "Producers that the partitions led here remember, once for each partition."),
    metric(Counter, "semel_producer_takeovers", &[], |all| count(all.counts().takeovers.get()),
        "Producers that started under a transactional id that was in use before, as at any restart."),
    metric(Counter, "semel_fenced_requests", &[], |all| count(all.counts().fenced.get()),
        "Requests and batches refused because their transactional producer was replaced, or timed out."),

    metric(Counter, "semel_transactions", &["outcome"], transactions,
        "Transactions that have ended: by `commit`, by `timeout`, or by an `abort` of their producer, \
         its successor or an operator."),
    metric(Histogram, "semel_commit_duration_seconds", &[],
        |all| single(Value::Histogram(all.engine.observer.commit_latency.read())),
        "From a request to commit until its answer, which waits for the markers."),
    metric(Gauge, "semel_open_transactions", &[], |all| count(all.open_transactions),
        "Open transactions that this node coordinates."),
    metric(Gauge, "semel_oldest_open_transaction_seconds", &[], |all| seconds(all.oldest_open_ms),
        "The age of the oldest of them, or 0."),
    metric(Gauge, "semel_stable_offset_lag", TOPIC, |all| by_topic(all, |topic| topic.partitions.unstable_offsets),
        "Offsets that open transactions hold back from read_committed consumers, in the partitions led here."),
    metric(Gauge, "semel_consumer_lag_records", &["group", "topic"], lags,
        "Records past the group's committed offsets that a read_committed member could read now."),
    metric(Gauge, "semel_consumer_lag_omitted_series", &[], |all| count(all.omitted_lags),
        "Series of consumer lag that are left out, because a leader did not answer or there are too many."),

    metric(Gauge, "semel_nodes", &["state"], |all| each([("up", all.nodes_up), ("down", all.nodes_down)]),
        "The cluster's nodes that are `up` or `down`, as this one sees them."),
    metric(Gauge, "semel_replicas", &[], |all| count(all.partitions.replicas),
        "Partitions of which this node has a replica."),
    metric(Gauge, "semel_led_partitions", &[], |all| count(all.partitions.led),
        "Partitions that this node leads."),
    metric(Gauge, "semel_under_replicated_partitions", &[], |all| count(all.partitions.under_replicated),
        "Partitions led here with fewer replicas in sync than they should have."),
    metric(Gauge, "semel_leaderless_partitions", &[], |all| count(all.leaderless_partitions),
        "The cluster's partitions for which this node knows no leader."),
    metric(Counter, "semel_elections", &[], |all| count(all.counters().elections.get()),
        "Elections and handovers that made this node the leader of a replicated partition, coordinator or \
         controller. The first term of each does not count."),

    metric(Histogram, "semel_sync_duration_seconds", &[],
        |all| single(Value::Histogram(all.engine.observer.sync_latency.read())),
        "One write to the journal, with its sync."),
    metric(Gauge, "semel_log_bytes", TOPIC, |all| by_topic(all, |topic| topic.partitions.bytes),
        "Bytes of batches in this node's replicas."),
    metric(Gauge, "semel_disk_size_bytes", &[], |all| count(all.disk.total_bytes),
        "The size of the data directory's file system."),
    metric(Gauge, "semel_disk_available_bytes", &[], |all| count(all.disk.available_bytes),
        "What is free of it."),
    metric(Gauge, "semel_disk_full", &[], |all| count(all.disk.is_full.into()),
        "1 while writes are refused for want of space."),

    metric(Gauge, "semel_open_connections", &[], |all| count(all.counts().open_connections()),
        "Connections of Kafka clients."),
    metric(Counter, "semel_accepted_connections", &[], |all| count(all.counts().connections_opened.get()),
        "Connections of Kafka clients that were accepted."),
    metric(Counter, "semel_authentication_failures", &[], |all| count(all.counts().failed_logins.get()),
        "Connections of Kafka clients that were closed for a failed TLS handshake or login."),
    metric(Counter, "semel_authorization_failures", &[], |all| count(all.counts().denials.get()),
        "Times that the ACLs refused a caller something that it named."),
    metric(Counter, "semel_throttled_requests", &["quota"], throttled,
        "Requests that met a quota: of `bytes` a second, or of new `producer_ids`."),
    metric(Gauge, "semel_start_time_seconds", &[], |all| seconds(all.engine.observer.started_ms),
        "When the counters were last at zero, as a Unix time."),
];

const fn metric(
    kind: MetricType,
    name: &'static str,
    labels: &'static [&'static str],
    read: fn(&Reading) -> Vec<Series<'_>>,
    help: &'static str,
) -> Metric {
    Metric { name, kind, labels, help, read }
}

fn single(value: Value) -> Vec<Series<'static>> {
    vec![(Vec::new(), value)]
}

fn count(count: u64) -> Vec<Series<'static>> {
    single(Value::Count(count))
}

fn seconds(millis: i64) -> Vec<Series<'static>> {
    single(Value::Seconds(millis as f64 / 1000.0))
}

fn each<'a>(counts: impl IntoIterator<Item = (&'a str, u64)>) -> Vec<Series<'a>> {
    counts.into_iter().map(|(label, count)| (vec![label], Value::Count(count))).collect()
}

fn by_topic(all: &Reading, read: fn(&OfTopic) -> u64) -> Vec<Series<'_>> {
    let counts = all.topics.iter().map(|topic| (topic.name.as_str(), read(topic)));
    each(counts.filter(|(_, count)| all.shows_zeros || *count > 0))
}

/// Always with its zeros, or a rate would miss a topic's first duplicates.
fn duplicates(all: &Reading) -> Vec<Series<'_>> {
    let series = all.topics.iter().flat_map(|OfTopic { name, traffic, .. }| {
        [("sequence", &traffic.duplicates_by_sequence), ("message_id", &traffic.duplicates_by_message_id)]
            .map(|(kind, counter)| (vec![name.as_str(), kind], Value::Count(counter.get())))
    });
    series.collect()
}

fn transactions(all: &Reading) -> Vec<Series<'_>> {
    let node::Counters { commits, aborts, timeouts, .. } = all.counters();
    each([("commit", commits.get()), ("abort", aborts.get()), ("timeout", timeouts.get())])
}

fn throttled(all: &Reading) -> Vec<Series<'_>> {
    each([("bytes", all.counts().throttled.get()), ("producer_ids", all.counts().held_back_producers.get())])
}

fn lags(all: &Reading) -> Vec<Series<'_>> {
    all.lags.iter().map(|((group, topic), lag)| (vec![group.as_str(), topic.as_str()], Value::Count(*lag))).collect()
}
