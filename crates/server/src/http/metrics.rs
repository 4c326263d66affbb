//! `/metrics`.

use std::sync::Arc;

use axum::{extract::State, http::header, response::IntoResponse};

use super::{Status, health::Unavailable};
use crate::metrics::render;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub async fn scrape(State(status): State<Arc<Status>>) -> Result<impl IntoResponse, Unavailable> {
    Ok(([(header::CONTENT_TYPE, OPEN_METRICS)], render(&*status.broker()?, &|_| true).await))
}
