//! Why a request is not answered, in a line of text.

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use wire::{ErrorCode, batch::BatchError};

use super::health::Unavailable;

pub struct Problem(pub StatusCode, pub String);

impl Problem {
    pub fn new(status: StatusCode, reason: impl Into<String>) -> Self {
        Self(status, reason.into())
    }

    pub fn forbidden(code: ErrorCode) -> Self {
        Self(
            StatusCode::FORBIDDEN,
            format!("this user may not see that ({code}). Sign in as another, or ask for an ACL"),
        )
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let Self(status, reason) = self;
        let mut response = (status, reason + "\n").into_response();
        if status == StatusCode::UNAUTHORIZED {
            let challenge = HeaderValue::from_static("Basic realm=\"Semel\", charset=\"UTF-8\"");
            response.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
        }
        response
    }
}

impl From<Unavailable> for Problem {
    fn from((status, reason): Unavailable) -> Self {
        Self::new(status, reason.trim_end())
    }
}

impl From<admin::Error> for Problem {
    fn from(error: admin::Error) -> Self {
        match error {
            // The command line's cure, another --user, is none here.
            admin::Error::Refused { code, .. } if error.is_forbidden() => Self::forbidden(code),
            admin::Error::Refused { code: ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, message } => {
                Self(StatusCode::NOT_FOUND, message)
            }
            admin::Error::Missing { .. } => Self(StatusCode::NOT_FOUND, error.to_string()),
            _ if error.is(ErrorCode::INVALID_TOPIC_EXCEPTION) => Self(StatusCode::BAD_REQUEST, error.to_string()),
            _ => Self(StatusCode::SERVICE_UNAVAILABLE, error.to_string()),
        }
    }
}

impl From<BatchError> for Problem {
    fn from(error: BatchError) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, format!("a stored batch cannot be read: {error}"))
    }
}
