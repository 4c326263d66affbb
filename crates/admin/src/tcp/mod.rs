//! Reaches a cluster's nodes over TCP, with one connection to each.

mod connection;
mod login;
mod security;

use std::{
    collections::BTreeMap,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use bytes::Bytes;

use self::connection::{Connection, Failure};
pub use self::security::Security;
use crate::{Endpoint, Error, Transport};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A later address is tried as well once the one before has been silent this long.
const HEAD_START: Duration = Duration::from_millis(250);
/// A silent node is not waited for again so soon, or each step of a command would take that long.
const SHUNNED_FOR: Duration = Duration::from_secs(10);
const ADVERTISED: &str = "The cluster gives that address for the node: if it is wrong, correct advertised.listeners";

pub struct Tcp {
    bootstrap: Vec<String>,
    security: Security,
    /// Where requests for any node go.
    contact: String,
    connections: BTreeMap<String, Connection>,
    silent_since: BTreeMap<String, Instant>,
    has_asked_about_login: bool,
}

impl Tcp {
    pub fn connect(bootstrap: &[String], security: Security) -> Result<Self, Error> {
        let (contact, connection) = first_to_answer(bootstrap, &security).map_err(unreachable)?;
        let connections = BTreeMap::from([(contact.clone(), connection)]);
        Ok(Self {
            bootstrap: bootstrap.to_vec(),
            security,
            contact,
            connections,
            silent_since: BTreeMap::new(),
            has_asked_about_login: false,
        })
    }

    fn reach_any(&mut self) -> Result<(String, Connection), Error> {
        let address = self.connections.contains_key(&self.contact).then(|| self.contact.clone());
        let open = address.and_then(|address| self.connections.remove_entry(&address));
        let (address, connection) = match open.or_else(|| self.connections.pop_first()) {
            Some(open) => open,
            None => {
                let heard = Vec::from_iter(self.bootstrap.iter().filter(|address| !self.is_shunned(address)).cloned());
                if heard.is_empty() {
                    return Err(Failure::Silent.at(&self.contact));
                }
                first_to_answer(&heard, &self.security).map_err(unreachable)?
            }
        };
        self.contact.clone_from(&address);
        Ok((address, connection))
    }

    fn reach(&mut self, address: &str) -> Result<(String, Connection), Error> {
        if let Some(open) = self.connections.remove_entry(address) {
            return Ok(open);
        }
        let failure = if self.is_shunned(address) {
            Failure::Silent
        } else {
            match first_to_answer(&[address.into()], &self.security) {
                Ok(opened) => return Ok(opened),
                Err(mut failures) => self.note(address, failures.remove(0).1),
            }
        };
        Err(match failure.at(address) {
            Error::Unanswered { address, cause } => {
                Error::Unanswered { address, cause: format!("{cause}. {ADVERTISED}") }
            }
            other => other,
        })
    }

    fn is_shunned(&self, address: &str) -> bool {
        self.silent_since.get(address).is_some_and(|since| since.elapsed() < SHUNNED_FOR)
    }

    /// Learns from a failure, and may find a better reason for it.
    fn note(&mut self, address: &str, failure: Failure) -> Failure {
        match failure {
            Failure::Silent => _ = self.silent_since.insert(address.into(), Instant::now()),
            Failure::Closed if self.security.login.is_none() && !self.has_asked_about_login => {
                self.has_asked_about_login = true;
                let fresh = first_to_answer(&[address.into()], &self.security).ok();
                return fresh.and_then(|(_, connection)| login::demand(connection)).unwrap_or(failure);
            }
            _ => {}
        }
        failure
    }
}

impl Transport for Tcp {
    fn exchange(&mut self, node: Option<&Endpoint>, request: Bytes) -> Result<Bytes, Error> {
        let (address, mut connection) = match node {
            Some(node) => self.reach(&node.address)?,
            None => self.reach_any()?,
        };
        let response = connection.exchange(&request).map_err(|failure| self.note(&address, failure).at(&address))?;
        self.connections.insert(address, connection);
        Ok(response)
    }

    fn address(&self) -> String {
        self.contact.clone()
    }
}

type Failures = Vec<(String, Failure)>;

fn first_to_answer(addresses: &[String], security: &Security) -> Result<(String, Connection), Failures> {
    let deadline = Instant::now() + CONNECT_TIMEOUT;
    let mut failures = Vec::from_iter(addresses.iter().map(|address| (address.clone(), Failure::Silent)));
    let (sender, attempts) = mpsc::channel();
    let mut next_attempt = |patience| {
        let (position, attempt): (usize, Result<Connection, Failure>) = attempts.recv_timeout(patience).ok()?;
        let opened = attempt.map(|connection| (addresses[position].clone(), connection));
        Some(opened.map_err(|failure| failures[position].1 = failure))
    };
    for (position, address) in addresses.iter().cloned().enumerate() {
        let (sender, security) = (sender.clone(), security.clone());
        // A thread each, since looking up a name has no timeout.
        thread::spawn(move || drop(sender.send((position, Connection::open(&address, &security)))));
        if let Some(Ok(opened)) = next_attempt(HEAD_START.min(deadline - Instant::now())) {
            return Ok(opened);
        }
    }
    drop(sender);
    while let Some(attempt) = next_attempt(deadline - Instant::now()) {
        if let Ok(opened) = attempt {
            return Ok(opened);
        }
    }
    Err(failures)
}

fn unreachable(failures: Failures) -> Error {
    match failures.iter().find(|(_, failure)| matches!(failure, Failure::Rejected(_))) {
        Some((address, rejection)) => rejection.at(address),
        None => Error::Unreachable(failures.iter().map(|(address, cause)| format!("{address} ({cause})")).collect()),
    }
}
