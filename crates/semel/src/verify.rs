//! `semel verify`

use std::{
    env,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::{
    builder::{PossibleValuesParser, TypedValueParser},
    value_parser,
};
use verify::{Error, FaultKind, Outcome, Plan, Reports, Target, Verdict, Workload};

use crate::{client::Connection, interrupt::Interrupt};

const DEFAULT_NODES: u8 = 3;

#[derive(clap::Args)]
#[command(mut_arg("bootstrap", |flag| flag.help("Test this cluster, through a proxy, instead of starting one")))]
pub struct Verify {
    /// Start a local cluster of this many nodes [default: 3]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=9), conflicts_with_all = Connection::FLAGS)]
    nodes: Option<u8>,
    #[command(flatten)]
    connection: Connection,
    /// How long the faults go on
    #[arg(long, value_name = "S", default_value_t = 30, value_parser = value_parser!(u64).range(1..=86_400))]
    seconds: u64,
    /// `all` is all that must hold on the target, so not `plain`, the control that shows duplicates
    #[arg(long, value_name = "NAME[,...]", default_value = "all", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = one_of(&Workload::ALL, Workload::name, "all"))]
    workload: Vec<Choice<Workload>>,
    /// [default: all that the target allows]
    #[arg(long, value_name = "KIND[,...]", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = one_of(&FaultKind::ALL, FaultKind::name, "none"))]
    faults: Vec<Choice<FaultKind>>,
    /// The most records a second that each workload sends
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = value_parser!(u32).range(1..=1_000_000))]
    rate: u32,
    /// Write the report as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the report as one page, with charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Save the history of the run
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// Run nothing, and check a saved history
    #[arg(long, value_name = "FILE", conflicts_with_all = Connection::FLAGS)]
    #[arg(conflicts_with_all = ["nodes", "seconds", "workload", "faults", "rate", "history"])]
    check: Option<PathBuf>,
}

/// None stands for the one word that names no single kind.
type Choice<T> = Option<T>;

fn one_of<T: Copy + Send + Sync>(
    kinds: &'static [T],
    name: fn(T) -> &'static str,
    other_word: &'static str,
) -> impl TypedValueParser<Value = Choice<T>> {
    PossibleValuesParser::new(kinds.iter().map(|&kind| name(kind)).chain([other_word]))
        .map(move |word| kinds.iter().copied().find(|&kind| name(kind).eq_ignore_ascii_case(&word)))
}

impl Verify {
    pub fn run(self) -> ExitCode {
        let error = match self.judge() {
            Ok(Outcome { verdict, text, failure }) => {
                let printed = io::stdout().write_all(text.as_bytes());
                let unprinted = printed.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
                match failure.or(unprinted.map(|cause| Error::Write { path: "the output".into(), cause })) {
                    Some(error) => error,
                    None => return ExitCode::from(u8::from(verdict != Verdict::Pass)),
                }
            }
            Err(error) => error,
        };
        let _ = writeln!(io::stderr(), "error: {error}");
        ExitCode::from(if error.is_usage() { 2 } else { 1 })
    }

    fn judge(&self) -> Result<Outcome, Error> {
        let reports = || Reports::claim(self.json.as_deref(), self.html.as_deref());
        if let Some(history) = &self.check {
            return reports()?.check(history);
        }
        let (plan, interrupt) = (self.plan()?, Interrupt::catch());
        reports()?.run(&plan, interrupt.flag())
    }

    fn plan(&self) -> Result<Plan, Error> {
        if self.faults.len() > 1 && self.faults.contains(&None) {
            return Err(Error::Usage("--faults none cannot stand beside a fault".into()));
        }
        let target = if self.connection.is_given() {
            Target::Remote(self.connection.settings()?)
        } else {
            let program =
                env::current_exe().map_err(|error| Error::Cluster(format!("cannot find this program: {error}")))?;
            Target::Local { program, nodes: self.nodes.unwrap_or(DEFAULT_NODES).into() }
        };
        Ok(Plan {
            target,
            seconds: self.seconds,
            rate: self.rate,
            named_workloads: self.workload.iter().flatten().copied().collect(),
            all_workloads: self.workload.contains(&None),
            faults: (!self.faults.is_empty()).then(|| self.faults.iter().flatten().copied().collect()),
            history: self.history.clone(),
        })
    }
}
