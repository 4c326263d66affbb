//! `semel produce`.

use std::io::{self, BufReader, IsTerminal};

use records::produce::{self, Plan, Shape, Syntax};

use crate::{
    client::{Connection, Failure, sentence, tell},
    connection::connect,
    interrupt::Interrupt,
    values::{name, name_and_value, separator},
};

const EXAMPLES: &str = r#"Examples:
  echo 'debit 10' | semel produce payments --key alice --id payment-7
  printf 'alice:debit 10\nbob:credit 10\n' | semel produce payments -K : --transactional-id teller
  echo '{"key":"alice","id":"payment-8","value":{"amount":10}}' | semel produce payments --json"#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Produce {
    /// Created if it is missing and the cluster allows that
    #[arg(value_parser = name)]
    topic: String,
    /// The key of every record
    #[arg(long, short)]
    key: Option<String>,
    /// Each line is a key, this text, and a value
    #[arg(long, short = 'K', value_name = "TEXT", value_parser = separator, conflicts_with_all = ["key", "json"])]
    key_separator: Option<String>,
    /// Each line is a record as `consume --json` prints it, and may have an "id"
    #[arg(long)]
    json: bool,
    /// A header of every record; may be repeated
    #[arg(long = "header", short = 'H', value_name = "NAME=VALUE", value_parser = name_and_value)]
    headers: Vec<(String, String)>,
    /// The message id of every record; a topic with dedup.window.ms keeps one record for each key and id
    #[arg(long, value_parser = name)]
    id: Option<String>,
    /// Take each record's message id from this field of its JSON value
    #[arg(long, value_name = "NAME", conflicts_with = "id")]
    id_field: Option<String>,
    /// [default: by the key, as the Java client chooses]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(i32).range(0..))]
    partition: Option<i32>,
    /// Write all lines in one transaction, which commits at the end of the input
    #[arg(long, value_name = "ID", value_parser = name)]
    transactional_id: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

impl Produce {
    pub fn run(self) -> Result<String, Failure> {
        let Self { topic, key, key_separator, json, headers, id, id_field, partition, .. } = self;
        let mut settings = self.connection.settings()?;
        if let Some(id) = &self.transactional_id {
            settings.set("transactional.id", id)?;
        }
        produce::configure(&mut settings)?;
        let plan =
            Plan { topic, shape: Shape { syntax: syntax(json, key_separator), key, id, id_field, headers }, partition };
        let (mut client, interrupt) = (connect(&settings)?, Interrupt::catch());
        if io::stdin().is_terminal() {
            tell("Type one record to a line, and Ctrl-D to end.");
        }
        Ok(sentence(produce::run(&mut client, settings, plan, BufReader::new(io::stdin()), interrupt.flag(), tell)?))
    }
}

pub fn syntax(json: bool, key_separator: Option<String>) -> Syntax {
    if json { Syntax::Json } else { key_separator.map_or(Syntax::Values, Syntax::Keyed) }
}
