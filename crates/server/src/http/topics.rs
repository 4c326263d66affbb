//! `/api/topics`.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, State},
    http::StatusCode,
};

use super::Status;
use crate::duplicates::OfTopic;

pub async fn duplicates(
    State(status): State<Arc<Status>>,
    Path(name): Path<String>,
) -> Result<Json<OfTopic>, (StatusCode, &'static str)> {
    let broker = status.broker()?;
    let view = broker.engine.view();
    let topic = view.catalog.topic_named(&name).ok_or((StatusCode::NOT_FOUND, "there is no such topic\n"))?;
    Ok(Json(broker.duplicates.of(topic.id)))
}
