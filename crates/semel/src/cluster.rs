//! `semel cluster`.

use std::io::{self, Write};

use admin::{cluster, printable, render};

use crate::client::{Connection, Failure, Output};

const EXAMPLES: &str = "Examples:
  semel cluster status --bootstrap node1:9092,node2:9092
  semel cluster remove-node 4";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, arg_required_else_help = true)]
pub struct Cluster {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the nodes, and the partitions that lack a replica or a leader, or are moving
    Status(Output),
    /// Move a node's replicas to the others, then take it out of the cluster
    RemoveNode {
        /// The node's id; it may be down
        #[arg(value_name = "N", value_parser = clap::value_parser!(i32).range(0..))]
        node: i32,
    },
}

impl Cluster {
    pub fn run(self) -> Result<String, Failure> {
        let client = &mut self.connection.admin()?;
        Ok(match self.action {
            Action::Status(output) => render(&cluster::status(client)?, output.format()),
            Action::RemoveNode { node } => {
                cluster::remove_node(client, node, |progress| drop(writeln!(io::stdout(), "{}", printable(progress))))?;
                String::new()
            }
        })
    }
}
