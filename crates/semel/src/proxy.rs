//! `semel proxy`.

use std::{
    io::{self, Write},
    process::ExitCode,
    time::Duration,
};

use proxy::{Config, Counts, Faults};
use server::Address;

use crate::{client::Bootstrap, interrupt::Interrupt};

const REPORT_EVERY: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Proxy {
    /// Where to accept clients; give them this as bootstrap.servers. TLS cannot pass
    #[arg(long, value_name = "HOST:PORT")]
    listen: Address,
    /// The share of writes and commits whose answer is dropped, with its connection, after the broker gave it
    #[arg(long, value_name = "FRACTION", default_value_t = 0.0, value_parser = fraction)]
    lose_acks: f64,
    /// The share of requests that are held back, on their way there or back
    #[arg(long, value_name = "FRACTION", default_value_t = 0.0, value_parser = fraction)]
    delay: f64,
    /// The longest delay; each is drawn between none and this
    #[arg(long, value_name = "MS", default_value_t = 1000, requires = "delay")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3_600_000))]
    delay_ms: u64,
    /// The share of requests whose connection is closed before the broker gets them
    #[arg(long, value_name = "FRACTION", default_value_t = 0.0, value_parser = fraction)]
    cut: f64,
    #[command(flatten)]
    bootstrap: Bootstrap,
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    let fraction = text.trim().parse().ok().filter(|fraction| (0.0..=1.0).contains(fraction));
    fraction.ok_or("expected a fraction from 0 to 1, such as 0.05 for one in twenty")
}

impl Proxy {
    pub fn run(self) -> ExitCode {
        tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).log_internal_errors(false).init();
        let Self { listen, lose_acks, delay, delay_ms, cut, bootstrap } = self;
        let faults = Faults { lose_acks, delay, longest_delay: Duration::from_millis(delay_ms), cut };
        match proxy::Proxy::start(Config { listen: listen.to_string(), bootstrap: bootstrap.addresses(), faults }) {
            Ok(proxy) => {
                report_until_interrupted(&proxy);
                ExitCode::SUCCESS
            }
            Err(error) => {
                let _ = writeln!(io::stderr(), "error: {error}");
                ExitCode::FAILURE
            }
        }
    }
}

fn report_until_interrupted(proxy: &proxy::Proxy) {
    let interrupt = Interrupt::catch();
    tracing::info!("listening on {}", proxy.address());
    let mut reported = Counts::default();
    while !interrupt.wait(REPORT_EVERY) {
        let counts = proxy.counts();
        if counts != reported {
            tracing::info!("{counts}");
            reported = counts;
        }
    }
    tracing::info!("stopped after {}", proxy.counts());
}
