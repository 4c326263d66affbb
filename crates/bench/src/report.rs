//! What was measured, for people and for programs.

use std::fmt;

use hdrhistogram::Histogram;
use serde::Serialize;

use crate::{Mode, Plan, statistics, writer::Turn};

/// One mode's turns so far.
pub struct Tally {
    pub mode: Mode,
    rates: Vec<f64>,
    records: u64,
    latencies_us: Histogram<u64>,
}

#[derive(Debug, Serialize)]
pub struct Report {
    bootstrap: String,
    #[serde(flatten)]
    plan: Plan,
    /// Without the warm-up.
    rounds: usize,
    modes: Vec<Row>,
}

#[derive(Debug, Serialize)]
pub struct Row {
    mode: Mode,
    available: bool,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Outcome {
    Measured(Figures),
    NotAvailable { cause: String },
}

#[derive(Debug, Serialize)]
struct Figures {
    records: u64,
    records_per_second: f64,
    mib_per_second: f64,
    cost_percent: f64,
    noise_percent: f64,
    latency_samples: u64,
    latency_ms: Latency,
}

#[derive(Debug, Serialize)]
struct Latency {
    p50: f64,
    p90: f64,
    p99: f64,
    p999: f64,
    max: f64,
}

impl Tally {
    pub fn new(mode: Mode) -> Self {
        let latencies_us = Histogram::new_with_max(3_600_000_000, 3).expect("these bounds are valid");
        Self { mode, rates: Vec::new(), records: 0, latencies_us }
    }

    pub fn add(&mut self, turn: &Turn) {
        self.rates.push(turn.bulk_records as f64 / turn.bulk_time.as_secs_f64());
        self.records += turn.bulk_records;
        for latency in &turn.latencies {
            self.latencies_us.saturating_record(latency.as_micros() as u64);
        }
    }

    pub fn rounds(&self) -> usize {
        self.rates.len()
    }

    pub fn beside(&self, plain: &Self, record_bytes: u32) -> Row {
        let records_per_second = statistics::geometric_mean(&self.rates);
        let (cost, noise) = statistics::cost_and_noise(&self.rates, &plain.rates);
        let [p50, p90, p99, p999, max] =
            [0.5, 0.9, 0.99, 0.999, 1.0].map(|quantile| self.latencies_us.value_at_quantile(quantile) as f64 / 1000.0);
        let figures = Figures {
            records: self.records,
            records_per_second,
            mib_per_second: records_per_second * f64::from(record_bytes) / f64::from(1 << 20),
            cost_percent: 100.0 * cost,
            noise_percent: 100.0 * noise,
            latency_samples: self.latencies_us.len(),
            latency_ms: Latency { p50, p90, p99, p999, max },
        };
        Row { mode: self.mode, available: true, outcome: Outcome::Measured(figures) }
    }
}

impl Row {
    pub fn not_available(mode: Mode, cause: String) -> Self {
        Self { mode, available: false, outcome: Outcome::NotAvailable { cause } }
    }
}

impl Report {
    pub(crate) fn new(bootstrap: &str, plan: &Plan, rounds: usize, mut modes: Vec<Row>) -> Self {
        modes.sort_by_key(|row| row.mode);
        Self { bootstrap: bootstrap.into(), plan: plan.clone(), rounds, modes }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "MODE           RECORDS/S    MiB/s     COST    NOISE   P50 ms   P90 ms   P99 ms  P99.9 ms")?;
        for Row { mode, outcome, .. } in &self.modes {
            write!(f, "{:13}", mode.name())?;
            match outcome {
                Outcome::NotAvailable { cause } => writeln!(f, "  not available: {cause}")?,
                Outcome::Measured(figures) => {
                    let Figures { records_per_second, mib_per_second, cost_percent, noise_percent, .. } = figures;
                    write!(f, " {records_per_second:10.0} {mib_per_second:8.1}")?;
                    let (cost, noise) = match mode {
                        Mode::Plain => Default::default(),
                        _ => (format!("{cost_percent:.1}%"), format!("±{noise_percent:.1}%")),
                    };
                    let Latency { p50, p90, p99, p999, .. } = figures.latency_ms;
                    writeln!(f, " {cost:>8} {noise:>8} {p50:8.2} {p90:8.2} {p99:8.2} {p999:9.2}")?;
                }
            }
        }
        let (rounds, Plan { record_bytes, partitions, transaction_records, .. }) = (self.rounds, &self.plan);
        writeln!(
            f,
            "\nCost is throughput lost against plain, give or take the noise (95% confidence, {rounds} rounds).\n\
             Latency is that of one record at a time, until it is acknowledged or committed.\n\
             Value bytes: {record_bytes}. Partitions: {partitions}. Records in a bulk transaction: {transaction_records}."
        )
    }
}
