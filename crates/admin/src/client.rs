//! A blocking client of a whole cluster, which speaks the newest version of each API that both sides know.

use std::{
    collections::BTreeMap,
    thread,
    time::{Duration, Instant},
};

use wire::{
    Request,
    messages::api_versions::{ApiVersion, ApiVersionsRequest},
};

use crate::{Endpoint, Error, Security, Transport, frames, routes::Routes, tcp::Tcp};

/// Outlasts an election. With one more attempt to connect, it stays within 10 s.
const PATIENCE: Duration = Duration::from_millis(4500);
const PAUSE: Duration = Duration::from_millis(100);

/// Made for one command or one page: its patience is not renewed.
pub struct Client {
    transport: Box<dyn Transport>,
    served: BTreeMap<Option<i32>, Vec<ApiVersion>>,
    correlation_id: i32,
    /// How much more time may go to attempts that fail, over all requests.
    patience: Duration,
    pub(crate) routes: Routes,
}

impl Client {
    /// Takes the first of `addresses` to answer, without TLS or SASL.
    pub fn connect(addresses: &[String]) -> Result<Self, Error> {
        Self::connect_with(addresses, Security::default())
    }

    pub fn connect_with(addresses: &[String], security: Security) -> Result<Self, Error> {
        Tcp::connect(addresses, security).map(Self::over)
    }

    pub fn over(transport: impl Transport + 'static) -> Self {
        let transport = Box::new(transport);
        Self { transport, served: BTreeMap::new(), correlation_id: 0, patience: PATIENCE, routes: Routes::default() }
    }

    /// Sets how long it may yet wait, in all, for leaders that move and nodes that do not answer.
    pub fn set_patience(&mut self, patience: Duration) {
        self.patience = patience;
    }

    pub fn renew_patience(&mut self) {
        self.patience = PATIENCE;
    }

    /// Asks any node, once.
    pub fn call<R: Request>(&mut self, request: &R) -> Result<R::Response, Error> {
        self.call_at(None, request)
    }

    /// Asks one node, once.
    pub fn call_node<R: Request>(&mut self, node: i32, request: &R) -> Result<R::Response, Error> {
        let endpoint = self.endpoint(node)?;
        self.call_at(Some(&endpoint), request)
    }

    pub(crate) fn call_at<R: Request>(&mut self, node: Option<&Endpoint>, request: &R) -> Result<R::Response, Error> {
        let id = node.map(|node| node.id);
        if !self.served.contains_key(&id) {
            let served = self.exchange(node, 0, &ApiVersionsRequest::default())?.api_keys;
            self.served.insert(id, served);
        }
        match frames::shared_version::<R>(&self.served[&id]) {
            Some(version) => self.exchange(node, version, request),
            None => Err(Error::Unsupported { address: self.address(node), api: R::NAME }),
        }
    }

    fn exchange<R: Request>(
        &mut self,
        node: Option<&Endpoint>,
        version: i16,
        request: &R,
    ) -> Result<R::Response, Error> {
        self.correlation_id = self.correlation_id.wrapping_add(1);
        let frame = self.transport.exchange(node, frames::encode(version, self.correlation_id, request))?;
        frames::decode::<R>(version, self.correlation_id, frame)
            .ok_or_else(|| Error::Unanswered { address: self.address(node), cause: frames::FOREIGN.into() })
    }

    fn address(&self, node: Option<&Endpoint>) -> String {
        node.map_or_else(|| self.transport.address(), |node| node.address.clone())
    }

    /// Tries again, by fresh routes, while the failure may pass. Only for what is safe to repeat.
    pub fn persist<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        loop {
            let started = Instant::now();
            match attempt(self) {
                Err(error) if error.may_pass() && self.pause_after(started) => {}
                outcome => return outcome,
            }
        }
    }

    /// Charges for an attempt that failed. False if there is no patience left for another.
    pub(crate) fn pause_after(&mut self, attempt_started: Instant) -> bool {
        self.routes = Routes::default();
        self.patience = self.patience.saturating_sub(attempt_started.elapsed() + PAUSE);
        if !self.patience.is_zero() {
            thread::sleep(PAUSE);
        }
        !self.patience.is_zero()
    }
}
