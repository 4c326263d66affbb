//! Metrics, observations and logs. Each test causes a thing, and expects its exact count.

mod access;
#[cfg(target_os = "linux")]
mod cluster;
mod lag;
mod logs;
mod observations;
mod shipped;
mod traffic;
mod transactions;

use std::collections::BTreeMap;

use bytes::Buf;
use wire::{Output, Request, observations::Observations};

use crate::support::*;

/// By the series as it is written, labels and all.
#[derive(Debug)]
struct Scrape(BTreeMap<String, f64>);

impl Scrape {
    fn of(process: &Process) -> Self {
        let (status, text) = process.get("/metrics");
        assert!(status == 200 && text.ends_with("# EOF\n"), "{status} {text}");
        Self::parse(&text)
    }

    fn parse(text: &str) -> Self {
        let mut all = BTreeMap::new();
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            let (series, value) = line.rsplit_once(' ').unwrap();
            assert_eq!(all.insert(series.into(), value.parse().unwrap()), None, "{series} comes twice");
        }
        Self(all)
    }

    /// Without the `semel_` that all names start with.
    fn find(&self, series: &str) -> Option<f64> {
        self.0.get(&format!("semel_{series}")).copied()
    }

    #[track_caller]
    fn count(&self, series: &str) -> u64 {
        self.find(series).unwrap_or_else(|| panic!("{series} is not in {self:#?}")) as u64
    }

    #[track_caller]
    fn of_topic(&self, name: &str, partition: &Partition) -> u64 {
        self.count(&format!("{name}{{topic=\"{}\"}}", partition.topic))
    }

    fn outcomes(&self) -> [u64; 3] {
        ["commit", "abort", "timeout"]
            .map(|outcome| self.count(&format!("transactions_total{{outcome=\"{outcome}\"}}")))
    }

    fn lag(&self, of: &Member, partition: &Partition) -> Option<u64> {
        let series = format!("consumer_lag_records{{group=\"{}\",topic=\"{}\"}}", of.group, partition.topic);
        self.find(&series).map(|lag| lag as u64)
    }
}

fn scrape(semel: &Semel) -> Scrape {
    Scrape::of(&semel.process)
}

fn observed_by(client: &Client, node_id: i32) -> Observations {
    let result = client.call(&Observations::request(node_id)).results.remove(0);
    assert_eq!(result.error_code, ErrorCode::NONE);
    Observations::from_result(&result).unwrap().unwrap()
}

fn observed(client: &Client) -> Observations {
    observed_by(client, 1)
}

/// Under another client id than the usual `tester`.
fn call_as<R: Request>(client: &Client, client_id: &str, request: &R) -> R::Response {
    let ((usual, pending), mut frame) = (client.encode(request), Output::default());
    // After the length, the API key and the version.
    let correlation_id = usual.slice(8..).get_i32();
    wire::encode_request(client.version::<R>(), correlation_id, client_id, request, &mut frame);
    client.send_bytes(&frame.copy_to_bytes(frame.remaining()));
    client.receive(pending)
}
