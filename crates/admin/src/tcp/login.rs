//! SASL, as a client.

use security::sasl;
use wire::{
    ErrorCode,
    messages::{sasl_authenticate::SaslAuthenticateRequest, sasl_handshake::SaslHandshakeRequest},
};

use super::{
    connection::{Connection, Failure},
    security::Login,
};

/// The first with tokens inside requests. Every broker since Kafka 1.0 serves both.
const HANDSHAKE_VERSION: i16 = 1;
const AUTHENTICATE_VERSION: i16 = 0;

pub fn log_in(connection: &mut Connection, Login { mechanism, user, password }: &Login) -> Result<(), Failure> {
    let offer = connection.call(HANDSHAKE_VERSION, &SaslHandshakeRequest { mechanism: mechanism.name().into() })?;
    match offer.error_code {
        ErrorCode::NONE => {}
        ErrorCode::UNSUPPORTED_SASL_MECHANISM => {
            let offered = offer.mechanisms.join(", ");
            return Err(Failure::Rejected(format!(
                "it offers {offered}, not {mechanism}. Choose with --sasl-mechanism"
            )));
        }
        code => return Err(Failure::Rejected(format!("it takes no login on this port ({code}). Leave out --user"))),
    }
    let refused = |cause: &str| {
        let cure = "Check --user, SEMEL_PASSWORD and --sasl-mechanism";
        Failure::Rejected(format!("the login of {user:?} by {mechanism} failed: {cause}. {cure}"))
    };
    let (mut exchange, first) = sasl::Client::start(*mechanism, user, password);
    let mut next = Some(first);
    while let Some(token) = next {
        let answer = connection.call(AUTHENTICATE_VERSION, &SaslAuthenticateRequest { auth_bytes: token.into() })?;
        if answer.error_code != ErrorCode::NONE {
            return Err(refused(&answer.error_message.unwrap_or(answer.error_code.to_string())));
        }
        next = exchange.step(&answer.auth_bytes).map_err(|error| refused(&error.to_string()))?;
    }
    Ok(())
}

/// A broker that wants a login just closes the connection of a client that has made none. This asks if that was why.
pub fn demand(mut fresh: Connection) -> Option<Failure> {
    let offer = fresh.call(HANDSHAKE_VERSION, &SaslHandshakeRequest::default()).ok()?;
    let (offered, cure) = (offer.mechanisms.join(" or "), "Give --user, with the password in SEMEL_PASSWORD");
    (offer.error_code == ErrorCode::UNSUPPORTED_SASL_MECHANISM)
        .then(|| Failure::Rejected(format!("it needs a login by {offered}. {cure}")))
}
