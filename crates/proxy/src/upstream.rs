//! Reaching the real brokers.

use std::{io, time::Duration};

use tokio::{net::TcpStream, task::JoinSet, time::timeout};
use wire::messages::api_versions::ApiVersionsRequest;

use crate::{
    error::{Closed, Error},
    frame,
};

const PATIENCE: Duration = Duration::from_secs(5);

/// Takes the first of `addresses` to accept.
pub async fn dial(addresses: Vec<String>) -> Result<(TcpStream, String), Closed> {
    let mut failures = Vec::new();
    for address in addresses {
        match timeout(PATIENCE, TcpStream::connect(&address)).await.unwrap_or_else(|_| Err(silence())) {
            Ok(stream) => return Ok((stream, address)),
            Err(cause) => failures.push(format!("{address} ({cause})")),
        }
    }
    Err(Closed::Unreachable(failures.join(" or ")))
}

/// Succeeds as soon as one of `addresses` has answered as a broker.
pub async fn probe(addresses: &[String]) -> Result<(), Error> {
    let mut attempts = JoinSet::new();
    for (position, address) in addresses.iter().cloned().enumerate() {
        attempts.spawn(async move {
            let outcome = timeout(PATIENCE, greet(&address)).await.unwrap_or_else(|_| Err(silence().into()));
            outcome.map_err(|cause| (position, format!("{address} ({cause})")))
        });
    }
    let mut failures = addresses.to_vec();
    while let Some(Ok(attempt)) = attempts.join_next().await {
        let Err((position, failure)) = attempt else { return Ok(()) };
        failures[position] = failure;
    }
    Err(Error::Unreachable(failures))
}

/// Asks the one thing that a broker answers before SASL.
async fn greet(address: &str) -> Result<(), Closed> {
    let mut stream = TcpStream::connect(address).await?;
    let request = frame::encoded(|output| wire::encode_request(0, 1, "semel", &ApiVersionsRequest::default(), output));
    frame::write(&mut stream, request).await?;
    let answer = match frame::read(&mut stream).await {
        Ok(None) | Err(Closed::Io(_)) => {
            return Err(io::Error::other("it closed the connection; if it expects TLS, that cannot pass").into());
        }
        answer => answer?.unwrap_or_default(),
    };
    match wire::decode_response::<ApiVersionsRequest>(0, answer)? {
        (1, _) => Ok(()),
        _ => Err(Closed::Foreign),
    }
}

fn silence() -> io::Error {
    io::Error::other("it stayed silent")
}
