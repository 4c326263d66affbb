//! All that one scrape needs to wait for, within the bounds on series.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use node::{Counters, View};
use rules::access::Resource;
use wire::observations::Disk;

use crate::{
    broker::Broker,
    clock::now_ms,
    engine::Engine,
    observe::{
        Counts, MaySee, Traffic,
        census::{self, OfPartitions},
        lag, shortened,
    },
};

/// With more, a topic's series that are at zero are left out.
const MAX_TOPICS_WITH_ZEROS: usize = 1000;
/// Those with the most lag.
const MAX_LAG_SERIES: usize = 10_000;

pub struct Reading {
    pub engine: Arc<Engine>,
    pub topics: Vec<OfTopic>,
    pub shows_zeros: bool,
    /// Of all topics, whoever asks.
    pub partitions: OfPartitions,
    pub leaderless_partitions: u64,
    pub nodes_up: u64,
    pub nodes_down: u64,
    pub open_transactions: u64,
    pub oldest_open_ms: i64,
    /// By group and topic.
    pub lags: Vec<((String, String), u64)>,
    pub omitted_lags: u64,
    pub disk: Disk,
}

pub struct OfTopic {
    pub name: String,
    pub traffic: Arc<Traffic>,
    pub partitions: OfPartitions,
}

impl Reading {
    pub async fn take(broker: &Broker, may_see: MaySee<'_>) -> Self {
        let (engine, view) = (broker.engine.clone(), broker.engine.view());
        let (by_topic, open) = (census::partitions(&engine).await, census::open_transactions(&engine).await);
        let oldest_open_ms = open.first().map_or(0, |oldest| (now_ms() - oldest.started_ms).max(0));
        let (mut partitions, idle) = (OfPartitions::default(), Arc::<Traffic>::default());
        by_topic.values().for_each(|topic| partitions.add(topic));
        let visible = view.topics().map(|each| &each.topic).filter(|topic| may_see(Resource::Topic(&topic.name)));
        let mut topics = Vec::from_iter(visible.map(|topic| OfTopic {
            name: topic.name.clone(),
            traffic: engine.observer.topics.get(topic.id).unwrap_or_else(|| idle.clone()),
            partitions: by_topic.get(&topic.id).copied().unwrap_or_default(),
        }));
        topics.sort_by(|one, other| one.name.cmp(&other.name));
        let is_led = |group| engine.cluster.leadership(group).is_some_and(|known| known.leader.is_some());
        let nodes = view.catalog.nodes();
        let nodes_up = nodes.iter().filter(|directory| engine.cluster.is_up(directory.node())).count();
        let (lags, omitted_lags) = lags(broker, &view, may_see).await;
        Self {
            shows_zeros: topics.len() <= MAX_TOPICS_WITH_ZEROS,
            topics,
            partitions,
            leaderless_partitions: view
                .topics()
                .flat_map(|topic| topic.groups())
                .filter(|group| !is_led(*group))
                .count() as u64,
            nodes_up: nodes_up as u64,
            nodes_down: (nodes.len() - nodes_up) as u64,
            open_transactions: open.len() as u64,
            oldest_open_ms,
            lags,
            omitted_lags,
            disk: census::disk(broker).await,
            engine,
        }
    }

    pub fn counts(&self) -> &Counts {
        &self.engine.observer.counts
    }

    pub fn counters(&self) -> &Counters {
        &self.engine.cluster.counters
    }
}

async fn lags(broker: &Broker, view: &View, may_see: MaySee<'_>) -> (Vec<((String, String), u64)>, u64) {
    // Two long ids may share a label, and Prometheus refuses a series that comes twice.
    let (mut by_labels, mut omitted) = (BTreeMap::<_, u64>::new(), 0);
    for ((group_id, topic_id), lag) in lag::of_groups(broker).await {
        let Some(topic) = view.topic(topic_id).map(|each| &each.topic.name) else { continue };
        match lag {
            _ if !may_see(Resource::Group(&group_id)) || !may_see(Resource::Topic(topic)) => {}
            Some(lag) => *by_labels.entry((shortened(&group_id).to_owned(), topic.clone())).or_default() += lag,
            None => omitted += 1,
        }
    }
    let mut lags = Vec::from_iter(by_labels);
    lags.sort_by_key(|(_, lag)| Reverse(*lag));
    omitted += lags.len().saturating_sub(MAX_LAG_SERIES) as u64;
    lags.truncate(MAX_LAG_SERIES);
    (lags, omitted)
}
