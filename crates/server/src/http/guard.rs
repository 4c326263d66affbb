//! Stands before every route but health: checks the Host header, and finds out who is asking.

use std::sync::Arc;

use axum::{
    Extension,
    extract::{ConnectInfo, Request, State},
    http::{HeaderMap, StatusCode, header},
    middleware::Next,
    response::{Redirect, Response},
};
use base64::{Engine as _, prelude::BASE64_STANDARD};
use rules::access::Principal;

use super::{Port, connections::Ends, host, problem::Problem};
use crate::{api::Peer, broker::Broker, inside, login};

/// Gives the route an `Arc<Peer>`, whose ACLs say what it may show.
pub async fn admit(
    State(port): State<Arc<Port>>,
    ConnectInfo(Ends { client, local }): ConnectInfo<Ends>,
    mut request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let broker = port.status.broker()?;
    check_host(&port, &broker, request.headers())?;
    let principal =
        match credentials(request.headers()) {
            // A broker without users has nothing to check them against, so they are a proxy's.
            Some((user, password)) if login::has_users(&broker) => login::check_password(&broker, &user, &password)
                .await
                .ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, "the user name or the password is wrong"))?,
            _ => match reason_to_sign_in(&port, &broker) {
                Some(reason) => return Err(ask_to_sign_in(&broker, reason)),
                None => Principal::anonymous(),
            },
        };
    request.extensions_mut().insert(Arc::new(inside::peer(broker, principal, client.ip(), local.ip())));
    Ok(next.run(request).await)
}

/// Makes a browser ask for a password where it need not.
pub async fn sign_in(Extension(peer): Extension<Arc<Peer>>) -> Result<Redirect, Problem> {
    match peer.principal == Principal::anonymous() {
        true => Err(ask_to_sign_in(&peer.broker, "you are not signed in")),
        false => Ok(Redirect::to("./")),
    }
}

fn reason_to_sign_in(port: &Port, broker: &Broker) -> Option<&'static str> {
    if !port.is_loopback {
        return Some("HTTP off loopback needs credentials");
    }
    let admits_anonymous = broker.listeners.iter().any(|listener| listener.guard.admits_anonymous());
    (!admits_anonymous).then_some("every listener of this broker needs a login, so HTTP does too")
}

fn ask_to_sign_in(broker: &Broker, reason: &str) -> Problem {
    if login::has_users(broker) {
        return Problem(StatusCode::UNAUTHORIZED, format!("{reason}. Give one of the broker's users, by HTTP Basic"));
    }
    let cure = "Start it with --set semel.bootstrap.user=NAME:PASSWORD, or add one with `semel user set`";
    Problem(StatusCode::UNAUTHORIZED, format!("{reason}, and this broker has no user with a password. {cure}"))
}

fn check_host(port: &Port, broker: &Broker, headers: &HeaderMap) -> Result<(), Problem> {
    let of_listeners = Vec::from_iter(broker.listeners.iter().map(|listener| listener.advertised().host));
    let names = of_listeners.iter().chain(&broker.settings.http_hosts).chain([&port.host]).map(String::as_str);
    let named = headers.get(header::HOST).and_then(|value| value.to_str().ok());
    if named.is_some_and(|named| host::is_own(named, names)) {
        return Ok(());
    }
    let reason = "the Host header does not name this broker. Use its IP address, or add the name to semel.http.hosts";
    Err(Problem::new(StatusCode::FORBIDDEN, reason))
}

fn credentials(headers: &HeaderMap) -> Option<(String, String)> {
    let (scheme, encoded) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let decoded = String::from_utf8(BASE64_STANDARD.decode(encoded.trim()).ok()?).ok()?;
    let (user, password) = decoded.split_once(':').filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    Some((user.into(), password.into()))
}
