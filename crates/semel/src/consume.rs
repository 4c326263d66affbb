//! `semel consume`.

use std::io::{self, IsTerminal};

use admin::offsets::Target;
use records::consume::{self, Plan, Printer};

use crate::{
    client::{Connection, Failure, tell},
    connection::connect,
    interrupt::Interrupt,
    produce::syntax,
    values::{name, separator, target},
};

const EXAMPLES: &str = "Examples:
  semel consume payments --until-end
  semel consume payments --from 15m --json
  semel consume payments --group billing --count 100";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Consume {
    #[arg(value_parser = name)]
    topic: String,
    /// Stop at the stable end seen at the start
    #[arg(long)]
    until_end: bool,
    /// Stop after this many records
    #[arg(long, short = 'n', value_name = "N")]
    count: Option<u64>,
    /// start, end, an offset, an age such as 15m, or a time such as 2026-01-31T08:00:00Z
    #[arg(long, value_name = "PLACE", default_value = "start", value_parser = target)]
    from: Target,
    /// Only these partitions
    #[arg(long = "partition", short, value_name = "N[,...]", value_delimiter = ',')]
    partitions: Vec<i32>,
    /// Read as a member of this group: go on from its offsets, and commit what is printed
    #[arg(long, short, value_parser = name, conflicts_with_all = ["from", "partitions"])]
    group: Option<String>,
    /// Print each record's key and this text before its value
    #[arg(long, short = 'K', value_name = "TEXT", value_parser = separator, conflicts_with = "json")]
    key_separator: Option<String>,
    /// Print each record as a line of JSON, with its key, headers, offset and time
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

impl Consume {
    pub fn run(self) -> Result<String, Failure> {
        let Self { topic, until_end, count, from, partitions, group, key_separator, json, connection } = self;
        let plan = Plan { topic, group, from, partitions, until_end, count };
        let mut settings = connection.settings()?;
        consume::configure(&mut settings, &plan)?;
        let (mut client, interrupt) = (connect(&settings)?, Interrupt::catch());
        let printer = Printer::new(io::stdout().lock(), syntax(json, key_separator), io::stdout().is_terminal());
        consume::run(&mut client, &settings, &plan, printer, interrupt.flag(), tell)?;
        Ok(String::new())
    }
}
