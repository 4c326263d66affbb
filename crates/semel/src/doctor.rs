//! `semel doctor`.

use std::{process::ExitCode, time::Duration};

use admin::{
    doctor::{self, Limits},
    render,
};

use crate::{
    client::{Connection, Output, finish},
    values::duration,
};

const EXAMPLES: &str = "It changes nothing. The exit status is 1 if it finds something.

Examples:
  semel doctor
  semel doctor --open-for 5s --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Doctor {
    /// Name a transaction that has been open this long
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = duration)]
    open_for: Duration,
    /// Name a disk with less than this share free [default: 10, and down to 2 on a large disk]
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(0..=100))]
    min_free: Option<u8>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

impl Doctor {
    pub fn run(self) -> ExitCode {
        let limits = Limits { open_for: self.open_for, min_free_percent: self.min_free };
        let diagnosis = self.connection.admin().and_then(|mut client| Ok(doctor::examine(&mut client, limits)?));
        let has_findings = diagnosis.as_ref().is_ok_and(|diagnosis| !diagnosis.findings.is_empty());
        let status = finish(diagnosis.map(|diagnosis| render(&diagnosis, self.output.format())));
        if has_findings { ExitCode::FAILURE } else { status }
    }
}
