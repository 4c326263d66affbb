//! The console's routes under `/api`. Most answer with a report of the command line's.

use std::{collections::BTreeMap, sync::Arc};

use admin::{
    Client, Error, Layout, TopicPartition, cluster, doctor, group,
    offsets::{self, Point},
    topic, txn,
};
use axum::{Extension, Json, Router, extract::Query, response::Response, routing::get};
use rules::access::Principal;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wire::observations::Observations;

use super::{Port, problem::Problem, producers, records, topics, visit::Visit};
use crate::{api::Peer, login};

/// Far more would not fit into a report.
const MAX_TRANSACTIONS: usize = 20_000;

/// A name goes in the query, since a group's may be `..` or hold a slash.
#[derive(Deserialize)]
pub struct Named {
    pub name: Name,
}

/// Short enough for Kafka's protocol.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Name(pub String);

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        i16::try_from(name.len()).map(|_| Self(name)).map_err(|_| "nothing has a name of more than 32767 bytes")
    }
}

pub fn routes() -> Router<Arc<Port>> {
    let topic =
        |visit: Visit, Query(Named { name })| visit.report(move |client, _| Ok(topic::outline(client, &name.0)?));
    let group =
        |visit: Visit, Query(Named { name })| visit.report(move |client, _| Ok(group::describe(client, &name.0)?));
    let doctor = |visit: Visit| visit.report(|client, _| Ok(doctor::examine(client, doctor::Limits::default())?));
    Router::new()
        .route("/session", get(session))
        .route("/activity", get(|visit: Visit| visit.report(|client, _| Ok(activity(client)?))))
        .route("/topics", get(list_topics))
        .route("/topics/{name}/duplicates", get(topics::duplicates_here))
        .route("/topic", get(topic))
        .route("/records", get(records::page))
        .route("/duplicates", get(topics::duplicates_everywhere))
        .route("/producers", get(producers::latest))
        .route("/transactions", get(|visit: Visit| visit.report(|client, _| Ok(transactions(client)?))))
        .route("/groups", get(|visit: Visit| visit.report(|client, _| Ok(group::list(client)?))))
        .route("/group", get(group))
        .route("/cluster", get(|visit: Visit| visit.report(|client, _| Ok(cluster::status(client)?))))
        .route("/doctor", get(doctor))
}

async fn session(Extension(peer): Extension<Arc<Peer>>) -> Json<Value> {
    let user = (peer.principal != Principal::anonymous()).then(|| peer.principal.name());
    Json(json!({
        "user": user,
        "may_sign_in": user.is_none() && peer.has_authorizer() && login::has_users(&peer.broker),
        "has_authorizer": peer.has_authorizer(),
        "node_id": peer.broker.node_id,
        "version": env!("CARGO_PKG_VERSION"),
        "bootstrap": peer.advertised.to_string(),
    }))
}

/// Of the nodes that answer.
fn activity(client: &mut Client) -> Result<Vec<Value>, Error> {
    let mut nodes = Vec::new();
    for endpoint in client.endpoints()? {
        match doctor::observations(client, &endpoint) {
            Ok(Some(Observations { node_id, uptime_ms, disk, totals, open_transactions, .. })) => nodes.push(json!({
                "node_id": node_id,
                "uptime_ms": uptime_ms,
                "disk": disk,
                "totals": totals,
                "open_transactions": open_transactions,
            })),
            Ok(None) => {}
            Err(error) if error.may_pass() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(nodes)
}

#[derive(Deserialize)]
struct TopicsWanted {
    /// Asks every partition's leader.
    #[serde(default)]
    offsets: bool,
}

#[derive(Serialize)]
struct Topics {
    topics: Vec<topic::Summary>,
    /// How many each topic holds, if all its leaders have said.
    offsets: Vec<(String, i64)>,
}

async fn list_topics(visit: Visit, Query(wanted): Query<TopicsWanted>) -> Result<Response, Problem> {
    let make = move |client: &mut Client, _: &Visit| {
        let topics = topic::list(client)?.topics;
        Ok(Topics { topics, offsets: if wanted.offsets { offsets_held(client)? } else { Vec::new() } })
    };
    visit.report(make).await
}

fn offsets_held(client: &mut Client) -> Result<Vec<(String, i64)>, Error> {
    let partitions = all_partitions(client)?;
    let starts = offsets::find(client, &partitions, Point::Start)?;
    let ends = offsets::find(client, &partitions, Point::End)?.into_values();
    let mut held = BTreeMap::new();
    for ((at, start), end) in starts.into_iter().zip(ends) {
        let sum = held.entry(at.topic).or_insert(Some(0));
        *sum = (|| Some((*sum)? + end.ok()? - start.ok()?))();
    }
    Ok(held.into_iter().filter_map(|(topic, sum)| Some((topic, sum?))).collect())
}

pub fn all_partitions(client: &mut Client) -> Result<Vec<TopicPartition>, Error> {
    Ok(client.layouts()?.iter().flat_map(Layout::addresses).collect())
}

#[derive(Serialize)]
struct Transactions {
    #[serde(flatten)]
    first: txn::Transactions,
    total: usize,
}

fn transactions(client: &mut Client) -> Result<Transactions, Error> {
    let mut first = txn::list(client, false)?;
    let total = first.transactions.len();
    first.transactions.truncate(MAX_TRANSACTIONS);
    Ok(Transactions { first, total })
}
