//! `semel txn`.

use admin::{render, txn};

use crate::{
    client::{Connection, Failure, Output, sentence},
    values::name,
};

const EXAMPLES: &str = "Examples:
  semel txn list --open
  semel txn abort teller-3";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, arg_required_else_help = true)]
pub struct Txn {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the transactional ids, from the longest open
    List {
        /// Only those with an open transaction
        #[arg(long)]
        open: bool,
        #[command(flatten)]
        output: Output,
    },
    /// Show a transactional id's producer, state and partitions
    Describe {
        #[arg(value_parser = name)]
        id: String,
        #[command(flatten)]
        output: Output,
    },
    /// Abort an open transaction in all its partitions, and fence its producer
    Abort {
        /// The producer's transactional.id
        #[arg(value_parser = name)]
        id: String,
    },
}

impl Txn {
    pub fn run(self) -> Result<String, Failure> {
        let client = &mut self.connection.admin()?;
        Ok(match self.action {
            Action::List { open, output } => render(&txn::list(client, open)?, output.format()),
            Action::Describe { id, output } => render(&txn::describe(client, &id)?, output.format()),
            Action::Abort { id } => sentence(txn::abort(client, &id)?),
        })
    }
}
