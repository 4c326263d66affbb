//! `semel bench`.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use bench::Plan;
use clap::value_parser;

use crate::{
    client::{Connection, Output, finish},
    interrupt::Interrupt,
};

#[derive(clap::Args)]
pub struct Bench {
    /// How long to run, warm-up included; longer runs have less noise
    #[arg(long, value_name = "S", default_value_t = 30, value_parser = value_parser!(u32).range(4..=86_400))]
    seconds: u32,
    /// The size of each record's value
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(0..=900_000))]
    record_bytes: u32,
    /// Of each topic
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = value_parser!(i32).range(1..=1000))]
    partitions: i32,
    /// Of each topic [default: the cluster's]
    #[arg(long, value_name = "N", value_parser = value_parser!(i32).range(1..=100))]
    replicas: Option<i32>,
    /// Records in each transaction, while throughput is measured
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = value_parser!(u32).range(1..))]
    transaction_records: u32,
    /// The most to write in all, for each replica
    #[arg(long, value_name = "MIB", default_value_t = 2048)]
    disk_mib: u32,
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    output: Output,
}

impl Bench {
    pub fn run(self) -> ExitCode {
        let Self { seconds, record_bytes, partitions, replicas, transaction_records, disk_mib, .. } = self;
        let plan = Plan { seconds, record_bytes, partitions, replicas, transaction_records, disk_mib };
        let (interrupt, tell) = (Interrupt::catch(), |news: &str| drop(writeln!(io::stderr(), "{news}")));
        let settings = self.connection.settings().map_err(Into::into);
        match settings.and_then(|settings| bench::run(settings, &plan, interrupt.flag(), tell)) {
            Ok(report) => finish(Ok(admin::render(&report, self.output.format()))),
            Err(error) => {
                tell(&format!("error: {error}"));
                ExitCode::from(if error.is_wrong_usage() { 2 } else { 1 })
            }
        }
    }
}
