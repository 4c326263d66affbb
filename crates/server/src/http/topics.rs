//! The duplicates that were dropped from a topic.

use std::cmp::Reverse;

use admin::{Client, Notes};
use axum::{
    extract::{Path, Query},
    response::Response,
};
use serde::Serialize;

use super::{problem::Problem, reports::Named, visit::Visit};
use crate::duplicates::OfTopic;

pub async fn duplicates_here(visit: Visit, Path(name): Path<String>) -> Result<Response, Problem> {
    visit.report(move |_, visit| Ok(visit.duplicates(visit.peer.broker.node_id, &name)?)).await
}

#[derive(Default, Serialize)]
struct Everywhere {
    #[serde(flatten)]
    all: OfTopic,
    notes: Notes,
}

pub async fn duplicates_everywhere(visit: Visit, Query(Named { name }): Query<Named>) -> Result<Response, Problem> {
    let gather = move |client: &mut Client, visit: &Visit| {
        let Everywhere { mut all, mut notes } = Everywhere::default();
        let nodes = client.endpoints()?.into_iter();
        let answers = nodes.map(|node| (node.id, visit.duplicates(node.id, &name.0))).collect();
        for OfTopic { counts, latest } in notes.keep_some("a node's duplicates", answers)? {
            all.counts.sequence += counts.sequence;
            all.counts.message_id += counts.message_id;
            all.latest.extend(latest);
        }
        all.latest.make_contiguous().sort_by_key(|duplicate| Reverse(duplicate.time_ms));
        Ok(Everywhere { all, notes })
    };
    visit.report(gather).await
}
