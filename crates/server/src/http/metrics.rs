//! `/metrics`. Each scrape makes its series afresh, so those of a deleted topic go with it.

use std::{fmt, sync::Arc};

use axum::{extract::State, http::header, response::IntoResponse};
use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, EncodeMetric, text},
    metrics::{MetricType, counter::ConstCounter},
    registry::Registry,
};

use super::{Status, health::Unavailable};
use crate::duplicates::Counts;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Zeros too, or a rate would miss a topic's first duplicates.
#[derive(Debug)]
struct DuplicateRecords(Vec<(String, Counts)>);

impl Collector for DuplicateRecords {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let help = "Records that were acknowledged and not stored, because they were stored before.";
        let mut family = encoder.encode_descriptor("semel_duplicate_records", help, None, MetricType::Counter)?;
        for (topic, counts) in &self.0 {
            for (kind, count) in [("sequence", counts.sequence), ("message_id", counts.message_id)] {
                // A topic's name has no character that needs escaping.
                ConstCounter::new(count).encode(family.encode_family(&[("topic", topic.as_str()), ("kind", kind)])?)?;
            }
        }
        Ok(())
    }
}

pub async fn scrape(State(status): State<Arc<Status>>) -> Result<impl IntoResponse, Unavailable> {
    let (broker, mut registry, mut body) = (status.broker()?, Registry::default(), String::new());
    registry.register_collector(Box::new(DuplicateRecords(broker.duplicates.counts(&broker.engine.view()))));
    text::encode(&mut body, &registry).expect("a string takes any text");
    Ok(([(header::CONTENT_TYPE, OPEN_METRICS)], body))
}
