//! Runs more seeds and crash points than the tests have time for.

use std::{
    env, panic,
    process::ExitCode,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use semel_sim::{Report, Scenario, SecondCrash, Violation, crash_at_every_operation, disk::Fault, simulate};

const USAGE: &str = "usage: semel-sim seeds FROM UNTIL | replay SEED | crash-points SEED";

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static CURRENT_SEED: AtomicU64 = AtomicU64::new(0);

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let numbers: Option<Vec<u64>> = arguments.iter().skip(1).map(|text| text.parse().ok()).collect();
    let outcome = match (arguments.first().map(String::as_str), numbers.as_deref()) {
        (Some("seeds"), Some(&[from, until])) => run_seeds(from, until),
        (Some("replay"), Some(&[seed])) => replay(seed),
        (Some("crash-points"), Some(&[seed])) => try_crash_points(seed),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    outcome.inspect_err(|violation| eprintln!("{violation}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn say_how_to_replay() {
    eprintln!("replay with: cargo run -p semel-sim -- replay {}", CURRENT_SEED.load(Relaxed));
}

fn run_seeds(from: u64, until: u64) -> Result<(), Violation> {
    let report_panic = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        report_panic(panic);
        say_how_to_replay();
    }));
    let mut total = Report::default();
    for seed in from..until {
        CURRENT_SEED.store(seed, Relaxed);
        total.add(&simulate(&Scenario::of_seed(seed), None).inspect_err(|_| say_how_to_replay())?);
    }
    println!("{} seeds passed, in {} steps", until.saturating_sub(from), total.steps);
    total.milestones.iter().for_each(|(milestone, count)| println!("{count:>12} {milestone:?}"));
    Ok(())
}

fn replay(seed: u64) -> Result<(), Violation> {
    let scenario = Scenario::of_seed(seed);
    println!("{scenario:?}");
    simulate(&scenario, Some(Box::new(|line| println!("{line}")))).map(drop)
}

fn try_crash_points(seed: u64) -> Result<(), Violation> {
    Fault::ALL.into_iter().try_for_each(|fault| {
        let points = crash_at_every_operation(&Scenario::calm(seed), fault, SecondCrash::AtEveryOperation)?;
        println!("{fault:?}: {} first crashes and {} recoveries passed", points.first_crashes.len(), points.recoveries);
        Ok(())
    })
}
