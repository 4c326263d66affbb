//! `semel acl`.

use admin::{
    acl::{self, OPERATIONS},
    render,
};
use clap::builder::PossibleValuesParser;

use crate::{
    client::{Connection, Failure, Output, sentence},
    values::name,
};

const EXAMPLES: &str = "Examples:
  semel acl allow alice write --topic payments --transactional-id teller
  semel acl allow bob read --topic pay --group billing --prefixed
  semel acl list alice";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, arg_required_else_help = true)]
pub struct Acl {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Allow operations on resources
    Allow(Rule),
    /// Deny operations on resources, whatever allows them
    Deny(Rule),
    /// List the ACLs
    List {
        /// Only those that name this principal
        #[arg(value_parser = name)]
        principal: Option<String>,
        #[command(flatten)]
        output: Output,
    },
    /// Take back an allow or a deny with the same arguments
    Delete(Rule),
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group(clap::ArgGroup::new("resource").required(true).multiple(true)))]
struct Rule {
    /// A user's name, TYPE:NAME, or * for every user
    #[arg(value_parser = name)]
    principal: String,
    /// With commas between them
    #[arg(required = true, value_delimiter = ',', ignore_case = true, value_parser = PossibleValuesParser::new(OPERATIONS))]
    operations: Vec<String>,
    /// A topic, or * for all; may be repeated
    #[arg(long = "topic", group = "resource", value_name = "NAME", value_parser = name)]
    topics: Vec<String>,
    /// A group, or * for all; may be repeated
    #[arg(long = "group", group = "resource", value_name = "NAME", value_parser = name)]
    groups: Vec<String>,
    /// A transactional id, or * for all; may be repeated
    #[arg(long = "transactional-id", group = "resource", value_name = "ID", value_parser = name)]
    transactional_ids: Vec<String>,
    /// The cluster itself
    #[arg(long, group = "resource")]
    cluster: bool,
    /// Also every name that starts with one of those given
    #[arg(long)]
    prefixed: bool,
    /// Only for clients at this address
    #[arg(long, value_name = "ADDRESS", default_value = "*", value_parser = name)]
    host: String,
}

impl From<Rule> for acl::Rule {
    fn from(Rule { principal, operations, topics, groups, transactional_ids, cluster, prefixed, host }: Rule) -> Self {
        let is_named = |known: &&str| operations.iter().any(|given| given.eq_ignore_ascii_case(known));
        let operations = OPERATIONS.into_iter().filter(is_named).collect();
        Self { principal, host, operations, topics, groups, transactional_ids, cluster, is_prefixed: prefixed }
    }
}

impl Acl {
    pub fn run(self) -> Result<String, Failure> {
        let client = &mut self.connection.admin()?;
        Ok(match self.action {
            Action::Allow(rule) => sentence(acl::allow(client, &rule.into())?),
            Action::Deny(rule) => sentence(acl::deny(client, &rule.into())?),
            Action::List { principal, output } => render(&acl::list(client, principal.as_deref())?, output.format()),
            Action::Delete(rule) => sentence(acl::delete(client, &rule.into())?),
        })
    }
}
