//! `semel cluster`.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use admin::{Client, cluster, render};

use crate::client::{Bootstrap, Output, finish};

#[derive(clap::Subcommand)]
pub enum Cluster {
    /// Show the nodes, and the partitions that lack a replica or a leader, or are moving
    Status {
        #[command(flatten)]
        bootstrap: Bootstrap,
        #[command(flatten)]
        output: Output,
    },
    /// Move a node's replicas to the others, then take it out of the cluster
    RemoveNode {
        /// The node's id; it may be down
        #[arg(value_name = "N", value_parser = clap::value_parser!(i32).range(0..))]
        node: i32,
        #[command(flatten)]
        bootstrap: Bootstrap,
    },
}

impl Cluster {
    pub fn run(self) -> ExitCode {
        finish(match self {
            Self::Status { bootstrap, output } => Client::connect(&bootstrap.addresses())
                .and_then(|mut client| cluster::status(&mut client))
                .map(|status| render(&status, output.format())),
            Self::RemoveNode { node, bootstrap } => {
                let tell = |progress: &str| drop(writeln!(io::stdout(), "{progress}"));
                Client::connect(&bootstrap.addresses())
                    .and_then(|mut client| cluster::remove_node(&mut client, node, tell))
                    .map(|()| String::new())
            }
        })
    }
}
