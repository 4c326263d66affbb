//! `semel user`.

use std::{
    env,
    io::{self, BufRead, IsTerminal, Read},
};

use admin::{render, user};

use crate::{
    client::{Connection, Failure, Output, sentence},
    values::name,
};

const MAX_PASSWORD_BYTES: usize = 1024;
const EXAMPLES: &str = "Examples:
  semel user set alice --user admin < alice.password
  semel user list --user admin";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, arg_required_else_help = true)]
pub struct User {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Create a user, or change its password, which is in SEMEL_NEW_PASSWORD or else the first line of the input
    #[command(visible_alias = "create")]
    Set {
        #[arg(value_parser = name)]
        name: String,
    },
    /// List the users that have a password in the cluster
    List(Output),
    /// Delete a user
    Delete {
        #[arg(value_parser = name)]
        name: String,
    },
}

impl User {
    pub fn run(self) -> Result<String, Failure> {
        let client = || self.connection.admin();
        Ok(match &self.action {
            Action::Set { name } => {
                let password = new_password().map_err(Failure::usage)?;
                sentence(user::set_password(&mut client()?, name, &password)?)
            }
            Action::List(output) => render(&user::list(&mut client()?)?, output.format()),
            Action::Delete { name } => sentence(user::delete(&mut client()?, name)?),
        })
    }
}

/// Never from a flag, which other processes can see, nor from a terminal, which would show it.
fn new_password() -> Result<String, &'static str> {
    let piped = || {
        let input = Some(io::stdin()).filter(|input| !input.is_terminal())?;
        let line = input.lock().take(2 * MAX_PASSWORD_BYTES as u64).lines().next()?.ok()?;
        Some(line.trim_start_matches('\u{feff}').to_owned())
    };
    let given = env::var("SEMEL_NEW_PASSWORD").ok().or_else(piped);
    given
        .filter(|password| (1..=MAX_PASSWORD_BYTES).contains(&password.len()))
        .ok_or("give a password of 1 to 1,024 bytes of UTF-8, in SEMEL_NEW_PASSWORD or through a pipe")
}
