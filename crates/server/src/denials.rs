//! The log of denied requests, which no client can flood.

use std::{
    net::IpAddr,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rules::access::{Operation, Principal, Resource};

const PERIOD: Duration = Duration::from_secs(10);
const LINES_PER_PERIOD: usize = 100;
const SHOWN_BYTES: usize = 256;

#[derive(Default)]
pub struct Denials(Mutex<Period>);

#[derive(Default)]
struct Period {
    start: Option<Instant>,
    /// A client that retries is logged once, so that it leaves room for the others.
    logged: Vec<Denial>,
    left_out: u64,
}

#[derive(PartialEq)]
struct Denial {
    principal: Principal,
    client: IpAddr,
    operation: Operation,
    kind: &'static str,
    name: String,
}

impl Denials {
    pub fn log(&self, principal: &Principal, client: IpAddr, operation: Operation, resource: Resource) {
        let (kind, name) = match resource {
            Resource::Topic(name) => ("topic", name),
            Resource::Group(name) => ("group", name),
            Resource::TransactionalId(name) => ("transactional id", name),
            Resource::Cluster => ("cluster", rules::access::CLUSTER_NAME),
        };
        let name = &name[..name.floor_char_boundary(SHOWN_BYTES)];
        let denial = Denial { principal: principal.clone(), client, operation, kind, name: name.into() };
        let mut period = self.0.lock();
        if period.start.is_none_or(|start| start.elapsed() >= PERIOD) {
            period.start = Some(Instant::now());
            period.logged.clear();
        }
        if period.logged.len() == LINES_PER_PERIOD || period.logged.contains(&denial) {
            period.left_out += 1;
            return;
        }
        period.logged.push(denial);
        let left_out = Some(std::mem::take(&mut period.left_out)).filter(|count| *count > 0);
        drop(period);
        let principal = principal.as_str();
        tracing::warn!(?principal, %client, left_out, "denied {operation:?} on {kind} {name:?}");
    }
}
