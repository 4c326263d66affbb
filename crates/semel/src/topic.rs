//! `semel topic`.

use admin::{
    render,
    topic::{self, Alteration, NewTopic},
};
use clap::value_parser;

use crate::{
    client::{Connection, Failure, Output, sentence},
    values::{name, name_and_value},
};

const EXAMPLES: &str = "Examples:
  semel topic create payments --partitions 3 --set dedup.window.ms=86400000
  semel topic describe payments
  semel topic alter payments --set retention.ms=3600000 --unset dedup.window.ms";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, arg_required_else_help = true)]
pub struct Topic {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Create a topic, and wait until it can be used
    #[command(after_help = EXAMPLES)]
    Create {
        #[arg(value_parser = name)]
        name: String,
        /// [default: the cluster's]
        #[arg(long, short, value_name = "N", value_parser = value_parser!(i32).range(1..))]
        partitions: Option<i32>,
        /// [default: the cluster's]
        #[arg(long, short, value_name = "N", value_parser = value_parser!(i16).range(1..))]
        replicas: Option<i16>,
        /// A topic setting under its Kafka name; may be repeated
        #[arg(long = "set", value_name = "NAME=VALUE", value_parser = name_and_value)]
        settings: Vec<(String, String)>,
        /// Succeed, and change nothing, if the topic exists
        #[arg(long)]
        if_not_exists: bool,
    },
    /// List the topics
    List(Output),
    /// Show a topic's partitions, offsets, producers and settings
    Describe {
        #[arg(value_parser = name)]
        name: String,
        #[command(flatten)]
        output: Output,
    },
    /// Change a topic's settings, or add partitions
    #[command(after_help = EXAMPLES, group(clap::ArgGroup::new("change").required(true).multiple(true)))]
    Alter {
        #[arg(value_parser = name)]
        name: String,
        /// A topic setting under its Kafka name; may be repeated
        #[arg(long, group = "change", value_name = "NAME=VALUE", value_parser = name_and_value)]
        set: Vec<(String, String)>,
        /// Return a setting to its default; may be repeated
        #[arg(long, group = "change", value_name = "NAME", value_parser = name)]
        unset: Vec<String>,
        /// How many there are to be in all; keys then go to other partitions than before
        #[arg(long, short, group = "change", value_name = "N", value_parser = value_parser!(i32).range(1..))]
        partitions: Option<i32>,
    },
    /// Delete a topic, with all its records
    Delete {
        #[arg(value_parser = name)]
        name: String,
    },
}

impl Topic {
    pub fn run(self) -> Result<String, Failure> {
        let client = &mut self.connection.admin()?;
        Ok(match self.action {
            Action::Create { name, partitions, replicas, settings, if_not_exists: may_exist } => {
                sentence(topic::create(client, &name, NewTopic { partitions, replicas, settings, may_exist })?)
            }
            Action::List(output) => render(&topic::list(client)?, output.format()),
            Action::Describe { name, output } => render(&topic::describe(client, &name)?, output.format()),
            Action::Alter { name, set, unset, partitions } => {
                sentence(topic::alter(client, &name, Alteration { partitions, set, unset })?)
            }
            Action::Delete { name } => sentence(topic::delete(client, &name)?),
        })
    }
}
