//! `semel tether`, through which `semel verify` starts its nodes.

use std::{
    ffi::OsString,
    io::{self, Write},
    process::ExitCode,
};

#[derive(clap::Args)]
pub struct Tether {
    /// The parent's process id
    parent: u32,
    /// The command to become, such as serve, with its arguments
    #[arg(required = true, trailing_var_arg = true)]
    arguments: Vec<OsString>,
}

impl Tether {
    pub fn run(self) -> ExitCode {
        let Err(error) = verify::local::become_tethered(self.parent, &self.arguments);
        let _ = writeln!(io::stderr(), "error: {error}");
        ExitCode::FAILURE
    }
}
