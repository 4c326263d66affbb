//! The run's own topics, one for each mode.

use std::time::Duration;

use rdkafka::{
    admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication},
    client::DefaultClientContext,
    error::RDKafkaErrorCode::{
        InvalidConfig, OperationTimedOut, PolicyViolation, RequestTimedOut, UnknownTopicOrPartition,
    },
};
use semel_client::Settings;

use crate::{Error, Mode, Plan};

const PATIENCE: Duration = Duration::from_secs(15);

pub struct Topics {
    admin: AdminClient<DefaultClientContext>,
    options: AdminOptions,
    prefix: String,
    /// With those whose creation has an unknown outcome.
    created: Vec<String>,
}

impl Topics {
    pub fn new(settings: &Settings, prefix: String) -> Result<Self, Error> {
        let admin = settings.config().create().map_err(|error| Error::Usage(settings.redact(&error.to_string())))?;
        let options = AdminOptions::new().request_timeout(Some(PATIENCE)).operation_timeout(Some(PATIENCE));
        Ok(Self { admin, options, prefix, created: Vec::new() })
    }

    pub fn create(&mut self, mode: Mode, plan: &Plan) -> Result<String, Error> {
        let name = format!("{}-{}", self.prefix, mode.name());
        let mut topic = NewTopic::new(&name, plan.partitions, TopicReplication::Fixed(plan.replicas.unwrap_or(-1)));
        topic.config.extend(mode.topic_setting());
        let failure = |cause: String| Error::Create { topic: name.clone(), cause };
        self.created.push(name.clone());
        let outcomes = block_on(self.admin.create_topics([&topic], &self.options));
        if let Some(Err((_, code))) = outcomes.map_err(|error| failure(error.to_string()))?.pop() {
            if !matches!(code, RequestTimedOut | OperationTimedOut) {
                self.created.pop();
            }
            return Err(match (code, mode.topic_setting()) {
                (InvalidConfig | PolicyViolation, Some((setting, _))) => {
                    Error::NotAvailable(format!("the cluster refuses the topic setting {setting}"))
                }
                _ => failure(code.to_string()),
            });
        }
        match mode.topic_setting() {
            Some((setting, _)) if self.ignores(&name, setting) => {
                Err(Error::NotAvailable(format!("the cluster ignores the topic setting {setting}")))
            }
            _ => Ok(name),
        }
    }

    /// Some clusters accept any setting. A broker that has yet to hear of the topic lists none at all.
    fn ignores(&self, topic: &str, setting: &str) -> bool {
        let described = block_on(self.admin.describe_configs([&ResourceSpecifier::Topic(topic)], &self.options));
        described.into_iter().flatten().flatten().any(|topic| !topic.entries.is_empty() && topic.get(setting).is_none())
    }

    pub fn remove(self) -> Result<(), Error> {
        if self.created.is_empty() {
            return Ok(());
        }
        let names: Vec<_> = self.created.iter().map(String::as_str).collect();
        let outcomes = block_on(self.admin.delete_topics(&names, &self.options));
        let outcomes = outcomes.map_err(|error| Error::Remove { topics: self.created, cause: error.to_string() })?;
        let left = outcomes.into_iter().filter_map(Result::err).filter(|(_, code)| *code != UnknownTopicOrPartition);
        let (topics, codes): (Vec<_>, Vec<_>) = left.unzip();
        codes.first().map_or(Ok(()), |code| Err(Error::Remove { topics, cause: code.to_string() }))
    }
}

fn block_on<T>(answer: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().expect("a runtime without IO needs nothing").block_on(answer)
}
