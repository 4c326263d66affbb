//! A SASL login on one connection. Until it is over, nothing else is served but ApiVersions.

use bytes::Bytes;
use rules::access::Principal;
use security::sasl::{self, Mechanism, plain, scram::Claim};
use tokio::time::{Instant, sleep_until, timeout};
use wire::{
    ErrorCode, Output, Request, RequestHeader,
    messages::{api_versions::ApiVersionsRequest, sasl_authenticate::*, sasl_handshake::*},
};

use super::{LoginError, guard::Offer, users};
use crate::{
    api::{self, Call, Close, Peer},
    frames::{FrameError, Frames},
};

pub struct Login {
    pub principal: Principal,
    mechanism: Mechanism,
    /// From then on, only another login is served.
    pub expires: Option<Instant>,
}

struct Exchange<'a> {
    peer: &'a Peer,
    frames: &'a mut Frames,
    output: Output,
    /// The SaslAuthenticate to answer. None after SaslHandshake v0, whose tokens are bare frames.
    asked: Option<RequestHeader>,
    has_bare_tokens: bool,
    refusal_due: Instant,
}

/// A login that is renewed (KIP-368), and the SaslHandshake that asks for that.
pub struct Renewal {
    pub former: Login,
    pub header: RequestHeader,
    pub body: Bytes,
}

/// Keeps frames small and time short.
pub async fn log_in(peer: &Peer, frames: &mut Frames, renewal: Option<Renewal>) -> Result<Login, Close> {
    frames.limit_to(peer.listener.settings.max_login_request_bytes);
    let (output, refusal_due) = (Output::default(), Instant::now());
    let mut exchange = Exchange { peer, frames, output, asked: None, has_bare_tokens: false, refusal_due };
    let outcome = timeout(peer.listener.guard.patience, exchange.run(renewal)).await;
    exchange.frames.limit_to(i32::MAX);
    match outcome.map_err(|_| LoginError::Slow)? {
        Err(Close::Frame(FrameError::BadLength(length @ 0..))) => Err(LoginError::Large(length).into()),
        Err(Close::Login(error)) => {
            exchange.refuse(&error).await;
            let has_nobody = matches!(error, LoginError::UnknownUser(_)) && !users::has_users(&peer.broker);
            Err(if has_nobody { LoginError::NoUsers } else { error }.into())
        }
        outcome => outcome,
    }
}

impl<'a> Exchange<'a> {
    async fn run(&mut self, renewal: Option<Renewal>) -> Result<Login, Close> {
        let ((header, body), former) = match renewal {
            Some(Renewal { former, header, body }) => ((header, body), Some(former)),
            None => (self.until_handshake().await?, None),
        };
        let offer = self.agree(&header, body).await?;
        let (user, last_token) = self.authenticate(offer).await?;
        let expires = offer.lifetime.and_then(|lifetime| Instant::now().checked_add(lifetime));
        let login = Login { principal: Principal::user(&user), mechanism: offer.mechanism, expires };
        if former.is_some_and(|former| former.principal != login.principal || former.mechanism != login.mechanism) {
            return Err(LoginError::Changed.into());
        }
        self.answer(last_token, offer.lifetime.map_or(0, |lifetime| lifetime.as_millis() as i64)).await?;
        Ok(login)
    }

    async fn until_handshake(&mut self) -> Result<(RequestHeader, Bytes), Close> {
        loop {
            let (header, body) = self.request().await?;
            match header.api_key {
                SaslHandshakeRequest::KEY => return Ok((header, body)),
                ApiVersionsRequest::KEY => {
                    let mut call = Call { peer: self.peer, header, fetch_memory: None };
                    api::answer(&mut call, body, &mut self.output).await?;
                }
                other => return Err(LoginError::Early(other).into()),
            }
            self.send().await?;
        }
    }

    async fn agree(&mut self, header: &RequestHeader, body: Bytes) -> Result<&'a Offer, Close> {
        let (RequestHeader { api_version, correlation_id, .. }, offers) = (header, &self.peer.listener.guard.offers);
        let wanted = wire::decode_request::<SaslHandshakeRequest>(*api_version, body)?.mechanism;
        let offer = offers.iter().find(|offer| offer.mechanism.name() == wanted);
        let response = SaslHandshakeResponse {
            error_code: offer.map_or(ErrorCode::UNSUPPORTED_SASL_MECHANISM, |_| ErrorCode::NONE),
            mechanisms: offers.iter().map(|offer| offer.mechanism.name().into()).collect(),
        };
        wire::encode_response::<SaslHandshakeRequest>(*api_version, *correlation_id, &response, &mut self.output);
        let offer = offer.ok_or(LoginError::UnknownMechanism)?;
        self.has_bare_tokens = *api_version == 0;
        self.send().await.map(|()| offer)
    }

    /// Gives the user, and the token that ends the login.
    async fn authenticate(&mut self, offer: &Offer) -> Result<(String, Vec<u8>), Close> {
        let (Peer { broker, listener, .. }, mechanism) = (self.peer, offer.mechanism);
        let failed = |error| LoginError::Failed(mechanism, error);
        let token = self.token().await?;
        let Mechanism::Scram(hash) = mechanism else {
            let (user, password) = plain::parse(&token).map_err(failed)?;
            users::verify_password(broker, listener.guard.passwords.get(user).as_slice(), user, password).await?;
            return Ok((user.into(), Vec::new()));
        };
        let claim = Claim::parse(&token).map_err(failed)?;
        let found = users::credential(broker, offer, &claim.user, hash);
        let (exists, Ok(credential) | Err(credential)) = (found.is_ok(), found);
        let challenge = claim.challenge(credential);
        self.answer(challenge.token(), 0).await?;
        match challenge.verify(&self.token().await?) {
            Ok(last_token) if exists => Ok((challenge.user().into(), last_token)),
            Ok(_) | Err(sasl::Error::WrongCredentials) => {
                Err(users::refusal(mechanism, exists.then_some(challenge.user())).into())
            }
            Err(error) => Err(failed(error).into()),
        }
    }

    async fn frame(&mut self) -> Result<Bytes, Close> {
        let frame = self.frames.next().await?.ok_or(Close::Ended)?;
        self.refusal_due = users::refusal_due(&self.peer.broker);
        Ok(frame.bytes)
    }

    async fn request(&mut self) -> Result<(RequestHeader, Bytes), Close> {
        let mut bytes = self.frame().await?;
        Ok((RequestHeader::decode(&mut bytes)?, bytes))
    }

    async fn token(&mut self) -> Result<Bytes, Close> {
        if self.has_bare_tokens {
            return self.frame().await;
        }
        let (header, body) = self.request().await?;
        if header.api_key != SaslAuthenticateRequest::KEY {
            return Err(LoginError::Early(header.api_key).into());
        }
        let request = wire::decode_request::<SaslAuthenticateRequest>(header.api_version, body)?;
        self.asked = Some(header);
        Ok(request.auth_bytes)
    }

    async fn answer(&mut self, token: Vec<u8>, session_lifetime_ms: i64) -> Result<(), Close> {
        if self.has_bare_tokens {
            self.output.frame(|output| output.copy(&token));
        }
        self.respond(SaslAuthenticateResponse { auth_bytes: token.into(), session_lifetime_ms, ..Default::default() });
        self.send().await
    }

    /// In Kafka's words, which people and programs search for. Bare tokens have no way to tell.
    async fn refuse(&mut self, error: &LoginError) {
        let message = match error {
            LoginError::WrongPassword(Mechanism::Plain, _) | LoginError::UnknownUser(Mechanism::Plain) => {
                "Authentication failed: Invalid username or password".into()
            }
            LoginError::WrongPassword(scram, _) | LoginError::UnknownUser(scram) => {
                format!(
                    "Authentication failed during authentication due to invalid credentials with SASL mechanism {scram}"
                )
            }
            LoginError::Failed(_, cause) => format!("Authentication failed: {cause}"),
            _ => "Authentication failed: a connection must keep its user and its mechanism".into(),
        };
        let error_code = ErrorCode::SASL_AUTHENTICATION_FAILED;
        self.respond(SaslAuthenticateResponse { error_code, error_message: Some(message), ..Default::default() });
        sleep_until(self.refusal_due).await;
        let _ = timeout(self.peer.listener.guard.patience, self.send()).await;
    }

    fn respond(&mut self, response: SaslAuthenticateResponse) {
        if let Some(RequestHeader { api_version, correlation_id, .. }) = self.asked.take() {
            wire::encode_response::<SaslAuthenticateRequest>(api_version, correlation_id, &response, &mut self.output);
        }
    }

    async fn send(&mut self) -> Result<(), Close> {
        Ok(self.frames.socket.send(&mut self.output).await.map_err(FrameError::Io)?)
    }
}
