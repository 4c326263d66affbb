//! The topics and the group that a run makes, and removes again.

use std::{
    thread,
    time::{Duration, Instant},
};

use rdkafka::{
    admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication},
    client::DefaultClientContext,
    error::{KafkaResult, RDKafkaErrorCode},
};
use semel_client::Settings;
use tokio::runtime::{Builder, Runtime};

use crate::{
    Error, Workload,
    history::LogId,
    workload::{
        Detached,
        stage::{PARTITIONS, Topic},
    },
};

const WINDOW: &str = "dedup.window.ms";
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than a group's session.
const PATIENCE: Duration = Duration::from_secs(15);
const STEP: Duration = Duration::from_millis(100);
/// Beyond the run's length, for its records and message ids.
const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Resources {
    /// The group's name, which also begins every other.
    pub name: String,
    pub topics: Vec<Topic>,
    /// Also those whose creation failed, since it may have happened all the same.
    attempted: Vec<String>,
    kept_millis: String,
    admin: Detached<AdminClient<DefaultClientContext>>,
    runtime: Runtime,
}

impl Resources {
    pub fn new(settings: &Settings, length: Duration) -> Result<Self, Error> {
        let failed = |cause: String| Error::Cluster(format!("cannot make a client: {}", settings.redact(&cause)));
        let mut config = settings.config();
        let admin = config.remove("socket.timeout.ms").create().map_err(|error| failed(error.to_string()))?;
        Ok(Self {
            name: format!("semel-verify-{:012x}", fastrand::u64(..1 << 48)),
            topics: Vec::new(),
            attempted: Vec::new(),
            kept_millis: (length + KEPT_FOR).as_millis().to_string(),
            admin: Detached::new(admin),
            runtime: Builder::new_current_thread().build().map_err(|error| failed(error.to_string()))?,
        })
    }

    /// `Error::NoDedup` leaves the other workloads able to run.
    pub fn add(&mut self, workload: Workload) -> Result<(), Error> {
        match workload {
            Workload::Transactional => ["input", "output"].iter().try_for_each(|role| self.add_topic(workload, role)),
            _ => self.add_topic(workload, workload.name()),
        }
    }

    fn add_topic(&mut self, workload: Workload, role: &str) -> Result<(), Error> {
        let name = format!("{}-{role}", self.name);
        let failed = |cause: String| Error::Cluster(format!("cannot create the topic {name}: {cause}"));
        // The cluster's own default for the replicas is among what is on trial.
        let mut topic = NewTopic::new(&name, PARTITIONS, TopicReplication::Fixed(-1))
            .set("cleanup.policy", "delete")
            .set("retention.bytes", "-1")
            .set("retention.ms", &self.kept_millis);
        if workload == Workload::Dedup {
            topic = topic.set(WINDOW, &self.kept_millis).set("dedup.partitioner", "any");
        }
        self.attempted.push(name.clone());
        let created = self.runtime.block_on(self.admin.create_topics([&topic], &options()));
        match created.map_err(|error| failed(error.to_string()))?.pop() {
            Some(Err((_, RDKafkaErrorCode::InvalidConfig))) if workload == Workload::Dedup => {
                return Err(Error::NoDedup);
            }
            Some(Err((_, code))) => return Err(failed(code.to_string())),
            _ => {}
        }
        persist(|| self.has_leaders(&name)).map_err(failed)?;
        // Some brokers accept any setting, and ignore those that they do not know.
        if workload == Workload::Dedup && !persist(|| self.has_window(&name)).map_err(failed)? {
            return Err(Error::NoDedup);
        }
        self.topics.push(Topic { name, workload, first_log: (self.topics.len() * PARTITIONS as usize) as LogId });
        Ok(())
    }

    fn has_leaders(&self, topic: &str) -> Result<(), String> {
        let metadata =
            self.admin.inner().fetch_metadata(Some(topic), REQUEST_TIMEOUT).map_err(|error| error.to_string())?;
        let partitions = metadata.topics().iter().flat_map(|topic| topic.partitions());
        let led = partitions.filter(|partition| partition.leader() >= 0).count();
        if led == PARTITIONS as usize { Ok(()) } else { Err("its partitions get no leaders".into()) }
    }

    fn has_window(&self, topic: &str) -> Result<bool, String> {
        let described =
            self.runtime.block_on(self.admin.describe_configs([&ResourceSpecifier::Topic(topic)], &options()));
        match described.map_err(|error| error.to_string())?.pop() {
            Some(Ok(settings)) if !settings.entries.is_empty() => Ok(settings.get(WINDOW).is_some()),
            _ => Err("its settings cannot be read".into()),
        }
    }

    /// The error names what is left. No API deletes a transactional id: the cluster forgets it in time.
    pub fn remove(&self) -> Result<(), String> {
        let topics: Vec<_> = self.attempted.iter().map(String::as_str).collect();
        let mut failures = Vec::new();
        if self.topics.iter().any(|topic| topic.workload == Workload::Transactional) {
            let removed = persist(|| gone(self.runtime.block_on(self.admin.delete_groups(&[&self.name], &options()))));
            failures.extend(removed.err().map(|cause| format!("the group {}: {cause}", self.name)));
        }
        if !topics.is_empty() {
            let removed = persist(|| gone(self.runtime.block_on(self.admin.delete_topics(&topics, &options()))));
            failures.extend(removed.err().map(|cause| format!("the topics {}-*: {cause}", self.name)));
        }
        if failures.is_empty() { Ok(()) } else { Err(format!("could not remove {}", failures.join(", nor "))) }
    }
}

fn options() -> AdminOptions {
    AdminOptions::new().request_timeout(Some(REQUEST_TIMEOUT)).operation_timeout(Some(REQUEST_TIMEOUT))
}

fn gone(results: KafkaResult<Vec<Result<String, (String, RDKafkaErrorCode)>>>) -> Result<(), String> {
    let mut codes = results.map_err(|error| error.to_string())?.into_iter().filter_map(|result| Some(result.err()?.1));
    let remains =
        |code: &_| !matches!(code, RDKafkaErrorCode::UnknownTopicOrPartition | RDKafkaErrorCode::GroupIdNotFound);
    codes.find(remains).map_or(Ok(()), |code| Err(code.to_string()))
}

pub fn persist<T, E>(mut attempt: impl FnMut() -> Result<T, E>) -> Result<T, E> {
    let started = Instant::now();
    loop {
        match attempt() {
            Err(_) if started.elapsed() < PATIENCE => thread::sleep(STEP),
            outcome => return outcome,
        }
    }
}
