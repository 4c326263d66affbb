//! Prints a correct history of a given size, to measure the checker with.
//!
//! `cargo run --release -p semel-verify --example history -- 10000000 > history.jsonl`

mod model;

use std::{
    env,
    io::{self, BufWriter, Write},
    process::ExitCode,
};

fn main() -> ExitCode {
    let Some(operations) = env::args().nth(1).and_then(|operations| operations.parse().ok()) else {
        eprintln!("usage: history OPERATIONS");
        return ExitCode::from(2);
    };
    let mut output = BufWriter::new(io::stdout().lock());
    match model::write(&mut output, operations, 0).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
