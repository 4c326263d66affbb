//! Metrics for Prometheus. Each scrape makes its series afresh, so those of a deleted topic or group go with it.

mod catalog;
mod reading;

use std::fmt;

use catalog::METRICS;
use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, MetricEncoder, NoLabelSet, text},
    metrics::MetricType,
    registry::Registry,
};
use reading::Reading;
use wire::observations::Histogram;

use crate::{broker::Broker, observe::MaySee};

struct Metric {
    /// Without a counter's `_total`.
    name: &'static str,
    kind: MetricType,
    labels: &'static [&'static str],
    help: &'static str,
    read: fn(&Reading) -> Vec<Series<'_>>,
}

/// A value for each of its metric's labels, and its own.
type Series<'a> = (Vec<&'a str>, Value);

enum Value {
    Count(u64),
    Seconds(f64),
    Histogram(Histogram),
}

/// In the OpenMetrics text format.
pub async fn render(broker: &Broker, may_see: MaySee<'_>) -> String {
    let (mut registry, mut body) = (Registry::default(), String::new());
    registry.register_collector(Box::new(Reading::take(broker, may_see).await));
    text::encode(&mut body, &registry).expect("a string takes any text");
    body
}

impl fmt::Debug for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Reading")
    }
}

impl Collector for Reading {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        for metric in METRICS {
            let mut family = encoder.encode_descriptor(metric.name, metric.help, None, metric.kind)?;
            for (values, value) in (metric.read)(self) {
                let labels = Vec::from_iter(metric.labels.iter().copied().zip(values));
                encode(family.encode_family(&labels)?, metric.kind, value)?;
            }
        }
        Ok(())
    }
}

fn encode(mut series: MetricEncoder, kind: MetricType, value: Value) -> fmt::Result {
    match (kind, value) {
        (MetricType::Counter, Value::Count(count)) => series.encode_counter::<NoLabelSet, _, u64>(&count, None),
        (MetricType::Counter, Value::Seconds(seconds)) => series.encode_counter::<NoLabelSet, _, u64>(&seconds, None),
        (_, Value::Count(count)) => series.encode_gauge(&count),
        (_, Value::Seconds(seconds)) => series.encode_gauge(&seconds),
        (_, Value::Histogram(Histogram { bounds_seconds, counts, sum_seconds })) => {
            let buckets = Vec::from_iter(bounds_seconds.into_iter().chain([f64::INFINITY]).zip(counts.iter().copied()));
            series.encode_histogram::<NoLabelSet>(sum_seconds, counts.iter().sum(), &buckets, None)
        }
    }
}
