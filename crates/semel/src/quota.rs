//! `semel quota`.

use admin::{quota, render};

use crate::{
    client::{Connection, Failure, Output, sentence},
    values::{name, name_and_value},
};

const EXAMPLES: &str = "Examples:
  semel quota set --for-user alice producer_byte_rate=1048576
  semel quota set --for-user '*' producer_ids_rate=1000
  semel quota unset --for-user alice producer_byte_rate";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, arg_required_else_help = true)]
pub struct Quota {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Set quotas
    #[command(after_help = EXAMPLES)]
    Set {
        #[arg(required = true, value_name = "NAME=NUMBER", value_parser = name_and_number)]
        quotas: Vec<(String, Option<f64>)>,
        #[command(flatten)]
        holder: Holder,
    },
    /// Remove quotas
    Unset {
        #[arg(required = true, value_name = "NAME", value_parser = name)]
        names: Vec<String>,
        #[command(flatten)]
        holder: Holder,
    },
    /// List the quotas of users and client ids
    List(Output),
}

#[derive(clap::Args)]
#[group(required = true)]
struct Holder {
    /// A user, or * for each that has none of its own
    #[arg(long, value_name = "NAME", value_parser = name)]
    for_user: Option<String>,
    /// A client id, or * for each that has none of its own
    #[arg(long, value_name = "ID", value_parser = name)]
    for_client: Option<String>,
}

fn name_and_number(text: &str) -> Result<(String, Option<f64>), &'static str> {
    let (name, number) = name_and_value(text)?;
    let number = number.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0);
    Ok((name, Some(number.ok_or("expected a number above 0")?)))
}

impl Quota {
    pub fn run(self) -> Result<String, Failure> {
        let client = &mut self.connection.admin()?;
        let (Holder { for_user: user, for_client: client_id }, changes) = match self.action {
            Action::List(output) => return Ok(render(&quota::list(client)?, output.format())),
            Action::Set { quotas, holder } => (holder, quotas),
            Action::Unset { names, holder } => (holder, names.into_iter().map(|name| (name, None)).collect()),
        };
        Ok(sentence(quota::alter(client, quota::Holder { user, client_id }, changes)?))
    }
}
