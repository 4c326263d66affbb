//! The log of denied requests, which no client can flood.

use std::{
    net::IpAddr,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rules::access::Principal;

const PERIOD: Duration = Duration::from_secs(10);
const LINES_PER_PERIOD: usize = 100;

#[derive(Default)]
pub struct Denials(Mutex<Period>);

#[derive(Default)]
struct Period {
    start: Option<Instant>,
    /// A client that retries is logged once, so that it leaves room for the others.
    logged: Vec<(Principal, IpAddr, String)>,
    left_out: u64,
}

impl Denials {
    pub fn log(&self, principal: &Principal, client: IpAddr, message: String) {
        let (mut period, denial) = (self.0.lock(), (principal.clone(), client, message));
        if period.start.is_none_or(|start| start.elapsed() >= PERIOD) {
            period.start = Some(Instant::now());
            period.logged.clear();
        }
        if period.logged.len() == LINES_PER_PERIOD || period.logged.contains(&denial) {
            period.left_out += 1;
            return;
        }
        period.logged.push(denial.clone());
        let left_out = Some(std::mem::take(&mut period.left_out)).filter(|count| *count > 0);
        drop(period);
        tracing::warn!(principal = ?principal.as_str(), %client, left_out, "{}", denial.2);
    }
}
