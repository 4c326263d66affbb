//! What the commands that talk to a running cluster share.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use admin::{Format, printable};
use semel_client::SettingError;
use server::Address;

pub use crate::connection::Connection;
use crate::connection::DEFAULT_BOOTSTRAP;

#[derive(clap::Args)]
pub struct Bootstrap {
    /// Brokers to try; any one will do
    #[arg(long, value_name = "HOST:PORT[,...]", default_value = DEFAULT_BOOTSTRAP, value_delimiter = ',')]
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

pub struct Failure {
    status: u8,
    cause: String,
}

impl Failure {
    pub fn usage(cause: impl ToString) -> Self {
        Self { status: 2, cause: cause.to_string() }
    }

    fn other(cause: impl ToString) -> Self {
        Self { status: 1, cause: cause.to_string() }
    }
}

impl From<admin::Error> for Failure {
    fn from(error: admin::Error) -> Self {
        Self::other(error)
    }
}

impl From<SettingError> for Failure {
    fn from(error: SettingError) -> Self {
        Self::usage(error)
    }
}

impl From<records::Error> for Failure {
    fn from(error: records::Error) -> Self {
        if error.is_wrong_usage() { Self::usage(error) } else { Self::other(error) }
    }
}

/// A line on standard error.
pub fn tell(news: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(news));
}

/// What a command did, as its output.
pub fn sentence(done: String) -> String {
    printable(&done) + "\n"
}

/// Prints a command's output, or why it failed.
pub fn finish(outcome: Result<String, Failure>) -> ExitCode {
    let printed = outcome.and_then(|output| match io::stdout().write_all(output.as_bytes()) {
        // A reader such as `head` may leave early.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::other(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    });
    let Err(Failure { status, cause }) = printed else { return ExitCode::SUCCESS };
    tell(&format!("error: {cause}"));
    ExitCode::from(status)
}
