//! What the commands that talk to a running cluster share.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use admin::Format;
use server::Address;

#[derive(clap::Args)]
pub struct Bootstrap {
    /// Brokers to try; any one will do
    #[arg(long, value_name = "HOST:PORT[,...]", default_value = "127.0.0.1:9092", value_delimiter = ',')]
    bootstrap: Vec<Address>,
}

impl Bootstrap {
    pub fn addresses(&self) -> Vec<String> {
        self.bootstrap.iter().map(Address::to_string).collect()
    }
}

#[derive(clap::Args)]
pub struct Output {
    /// Print JSON, for programs
    #[arg(long)]
    json: bool,
}

impl Output {
    pub fn format(&self) -> Format {
        if self.json { Format::Json } else { Format::Text }
    }
}

/// Prints a command's report, or why it failed.
pub fn finish(outcome: Result<String, admin::Error>) -> ExitCode {
    let failure = match outcome.map(|report| io::stdout().write_all(report.as_bytes())) {
        Err(error) => error.to_string(),
        // A reader such as `head` may leave early.
        Ok(Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => format!("cannot write the output: {error}"),
        Ok(_) => return ExitCode::SUCCESS,
    };
    let _ = writeln!(io::stderr(), "error: {failure}");
    ExitCode::FAILURE
}
