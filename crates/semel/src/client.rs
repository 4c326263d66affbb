//! What the commands that talk to a running cluster share.

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use admin::Format;
use semel_client::{SettingError, Settings};
use server::Address;

const DEFAULT_BOOTSTRAP: &str = "127.0.0.1:9092";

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

/// How a command that runs on librdkafka reaches its cluster.
#[derive(clap::Args)]
pub struct Connection {
    /// Brokers to try; any one will do [default: 127.0.0.1:9092]
    #[arg(long, value_name = "HOST:PORT[,...]", value_delimiter = ',')]
    bootstrap: Vec<Address>,
    /// A properties file of client settings under librdkafka's names, such as those for TLS and SASL
    #[arg(long, value_name = "FILE")]
    client_config: Option<PathBuf>,
    /// One client setting, which beats the file; may be repeated
    // Parsed later, since clap would echo a secret that it refuses.
    #[arg(short = 'X', long, value_name = "NAME=VALUE")]
    client_set: Vec<String>,
}

impl Connection {
    pub fn is_given(&self) -> bool {
        !self.bootstrap.is_empty() || self.client_config.is_some() || !self.client_set.is_empty()
    }

    pub fn settings(&self) -> Result<Settings, SettingError> {
        let mut settings = Settings::new(DEFAULT_BOOTSTRAP);
        if let Some(path) = &self.client_config {
            settings.read_file(path)?;
        }
        for assignment in &self.client_set {
            settings.assign(assignment)?;
        }
        if !self.bootstrap.is_empty() {
            let addresses: Vec<_> = self.bootstrap.iter().map(Address::to_string).collect();
            settings.set("bootstrap.servers", &addresses.join(","))?;
        }
        Ok(settings)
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
