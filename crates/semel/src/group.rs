//! `semel group`.

use admin::{
    group::{self, Seek},
    offsets::Target,
    render,
};

use crate::{
    client::{Connection, Failure, Output, sentence},
    values::{name, target},
};

const EXAMPLES: &str = "Examples:
  semel group describe billing
  semel group seek billing --to 15m --dry-run
  semel group seek billing --to 1200 --topic payments --partition 2";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, arg_required_else_help = true)]
pub struct Group {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the groups, with their lag
    List(Output),
    /// Show a group's members, offsets and lag
    Describe {
        #[arg(value_parser = name)]
        group: String,
        #[command(flatten)]
        output: Output,
    },
    /// Move the offsets of a group whose consumers are stopped
    #[command(after_help = EXAMPLES)]
    Seek {
        #[arg(value_parser = name)]
        group: String,
        /// start, end, an offset, an age such as 15m, or a time such as 2026-01-31T08:00:00Z
        #[arg(long, value_name = "PLACE", value_parser = target)]
        to: Target,
        /// Every partition of these [default: wherever the group has an offset]
        #[arg(long = "topic", value_name = "TOPIC[,...]", value_delimiter = ',', value_parser = name)]
        topics: Vec<String>,
        /// Only these partitions
        #[arg(long = "partition", short, value_name = "N[,...]", value_delimiter = ',', requires = "topics")]
        partitions: Vec<i32>,
        /// Only show what would change
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        output: Output,
    },
    /// Delete a group whose consumers are stopped, with its offsets
    Delete {
        #[arg(value_parser = name)]
        group: String,
    },
}

impl Group {
    pub fn run(self) -> Result<String, Failure> {
        let client = &mut self.connection.admin()?;
        Ok(match self.action {
            Action::List(output) => render(&group::list(client)?, output.format()),
            Action::Describe { group, output } => render(&group::describe(client, &group)?, output.format()),
            Action::Seek { group, to, topics, partitions, dry_run: is_dry_run, output } => {
                render(&group::seek(client, &group, &Seek { to, topics, partitions, is_dry_run })?, output.format())
            }
            Action::Delete { group } => sentence(group::delete(client, &group)?),
        })
    }
}
