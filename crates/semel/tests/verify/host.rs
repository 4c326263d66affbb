//! A broker that is someone else's, with one topic of theirs.

use std::time::Duration;

use rdkafka::{
    ClientConfig,
    admin::{AdminClient, AdminOptions, NewTopic, TopicReplication},
    client::DefaultClientContext,
};
use verify::local::{Cluster, Options};

use crate::support::SEMEL;

const TIMEOUT: Duration = Duration::from_secs(30);

pub struct Host {
    pub admin: AdminClient<DefaultClientContext>,
    cluster: Cluster,
}

impl Host {
    pub fn start() -> Self {
        let settings = vec!["group.initial.rebalance.delay.ms=0".into()];
        let cluster = Cluster::start(Options { program: SEMEL.into(), nodes: 1, settings, keep_logs: None }).unwrap();
        let admin: AdminClient<_> =
            ClientConfig::new().set("bootstrap.servers", &cluster.bootstrap()[0]).create().unwrap();
        let topic = NewTopic::new("semel-verify-mine", 1, TopicReplication::Fixed(1));
        block_on(admin.create_topics([&topic], &AdminOptions::new())).unwrap();
        Self { admin, cluster }
    }

    pub fn address(&self) -> String {
        self.cluster.bootstrap().remove(0)
    }

    pub fn flags(&self, more: &str) -> String {
        format!("--bootstrap {} {more}", self.address())
    }

    pub fn topics_and_groups(&self) -> Vec<String> {
        let topics = self.admin.inner().fetch_metadata(None, TIMEOUT).unwrap();
        let groups = self.admin.inner().fetch_group_list(None, TIMEOUT).unwrap();
        let topics = topics.topics().iter().map(|topic| topic.name());
        topics.chain(groups.groups().iter().map(|group| group.name())).map(String::from).collect()
    }
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future)
}
