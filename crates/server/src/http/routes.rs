//! Every path, and the headers that every answer has.

use std::sync::Arc;

use axum::{
    Router,
    http::{HeaderValue, StatusCode},
    middleware::{from_fn_with_state, map_response},
    response::Response,
    routing::get,
};

use super::{Port, files, guard, health, metrics, reports};

const PATHS: &str =
    "Semel serves its console at /, and /health/live, /health/ready, /metrics and /api/topics/NAME/duplicates\n";
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";
const HEADERS: [(&str, &str); 7] = [
    // A connection's time is limited, so one that was kept could end in the middle of a later request.
    ("connection", "close"),
    ("cache-control", "no-store"),
    ("content-security-policy", POLICY),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

pub fn all(port: Port) -> Router {
    let (status, port) = (port.status.clone(), Arc::new(port));
    let guarded = files::routes()
        .nest("/api", reports::routes())
        .route("/metrics", get(metrics::scrape))
        .route("/sign-in", get(guard::sign_in))
        .fallback((StatusCode::NOT_FOUND, PATHS))
        .layer(from_fn_with_state(port.clone(), guard::admit))
        .with_state(port);
    Router::new()
        .route("/health/live", get(health::live))
        .route("/health/ready", get(health::ready))
        .with_state(status)
        .merge(guarded)
        .layer(map_response(add_headers))
}

async fn add_headers(mut response: Response) -> Response {
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
