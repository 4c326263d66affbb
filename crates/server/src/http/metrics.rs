//! `/metrics`, without the topics and groups that the caller may not see.

use std::sync::Arc;

use axum::{Extension, http::header, response::IntoResponse};

use super::problem::Problem;
use crate::{
    api::{
        Peer,
        access::{Operation, Resource},
    },
    metrics::render,
};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub async fn scrape(Extension(peer): Extension<Arc<Peer>>) -> Result<impl IntoResponse, Problem> {
    peer.authorize(Operation::Describe, Resource::Cluster).map_err(|refusal| Problem::forbidden(refusal.code))?;
    let body = render(&peer.broker, &|resource| peer.may(Operation::Describe, resource)).await;
    Ok(([(header::CONTENT_TYPE, OPEN_METRICS)], body))
}
