//! CreateTopics.

use std::sync::Arc;

use rules::{
    Refusal,
    controller::{NewTopic, Request, Topic},
    settings::Scope,
};
use wire::{ErrorCode, messages::create_topics::*};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    configs,
    controller::{Asked, until_ready},
    distinct, repeated,
};
use crate::broker::log_ignored;

impl Serve for CreateTopicsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<CreateTopicsResponse, Close> {
        let repeated = repeated(self.topics.iter().map(|topic| topic.name.clone()));
        let (names, asked): (Vec<_>, _) = distinct(self.topics, |topic| topic.name.clone())
            .map(|topic| match repeated.contains(&topic.name) {
                true => {
                    (topic.name, Err(Refusal::new(ErrorCode::INVALID_REQUEST, "the request names this topic twice")))
                }
                false => (topic.name.clone(), new_topic(topic)),
            })
            .unzip();
        let outcomes = create(call, asked, self.validate_only).await;
        let topics = names.into_iter().zip(outcomes).map(|(name, outcome)| match outcome {
            Ok(topic) => CreatableTopicResult {
                name,
                topic_id: if self.validate_only { Default::default() } else { topic.id },
                error_message: None,
                ..description(call, &topic)
            },
            Err(Refusal { code, message }) => CreatableTopicResult {
                name,
                error_code: code,
                error_message: Some(message.into()),
                ..Default::default()
            },
        });
        Ok(CreateTopicsResponse { topics: topics.collect(), ..Default::default() })
    }
}

fn new_topic(asked: CreatableTopic) -> Result<NewTopic, Refusal> {
    let settings = asked.configs.into_iter().map(|CreatableTopicConfig { name, value }| Some((name, value?)));
    let settings =
        settings.collect::<Option<_>>().ok_or(Refusal::new(ErrorCode::INVALID_CONFIG, "a setting's value is null"))?;
    Ok(NewTopic {
        name: asked.name,
        partitions: Some(asked.num_partitions).filter(|count| *count != -1),
        replication_factor: Some(asked.replication_factor).filter(|factor| *factor != -1),
        assignments: asked.assignments.into_iter().map(|one| (one.partition_index, one.broker_ids)).collect(),
        settings,
    })
}

fn description(call: &Call, topic: &Topic) -> CreatableTopicResult {
    if !call.peer.may(Operation::DescribeConfigs, Resource::Topic(&topic.name)) {
        let topic_config_error_code = ErrorCode::TOPIC_AUTHORIZATION_FAILED;
        return CreatableTopicResult { topic_config_error_code, ..Default::default() };
    }
    CreatableTopicResult {
        num_partitions: topic.partitions.len() as i32,
        replication_factor: topic.partitions[0].replicas.len() as i16,
        configs: Some(settings_of(call, topic)),
        ..Default::default()
    }
}

fn settings_of(call: &Call, topic: &Topic) -> Vec<CreatableTopicConfigs> {
    let described = configs::of_topic(call.broker(), topic).into_iter().map(|setting| CreatableTopicConfigs {
        name: setting.name,
        value: setting.value,
        read_only: setting.read_only,
        config_source: setting.config_source,
        is_sensitive: setting.is_sensitive,
    });
    described.collect()
}

/// Returns once the new topics take writes, with an outcome for each.
pub async fn create(
    call: &Call<'_>,
    topics: Vec<Result<NewTopic, Refusal>>,
    validate_only: bool,
) -> Vec<Result<Arc<Topic>, Refusal>> {
    let (engine, default_partitions) = (call.engine(), call.broker().settings.default_partitions);
    let (mut allowance, mut asked) = (Allowance::new(call), Vec::new());
    for topic in topics {
        let request = topic.and_then(|topic| {
            if !call.peer.may(Operation::Create, Resource::Cluster) {
                call.peer.authorize(Operation::Create, Resource::Topic(&topic.name))?;
            }
            allowance.take(topic.partitions.unwrap_or(default_partitions))?;
            Ok(Request::CreateTopic { topic, validate_only })
        });
        asked.push(Asked::new(engine, engine.room().await.and(request)));
    }
    let (mut outcomes, mut created) = (Vec::new(), Vec::new());
    for asked in asked {
        let outcome = asked.topic().await;
        if let (Ok(topic), false) = (&outcome, validate_only) {
            tracing::info!(topic = topic.name, partitions = topic.partitions.len(), "created");
            log_ignored(Scope::Topic, &topic.settings);
            created.push(topic.clone());
        }
        outcomes.push(outcome);
    }
    until_ready(call, &created).await;
    outcomes
}

/// The partitions that one request may still ask for. Those that are only validated never count towards the
/// cluster's limit, and cost as much to place.
pub struct Allowance(i64);

impl Allowance {
    pub fn new(call: &Call) -> Self {
        Self(call.broker().settings.max_partitions.into())
    }

    pub fn take(&mut self, partitions: i32) -> Result<(), Refusal> {
        if self.0 < 0 {
            let message = "the request's earlier topics have more than semel.max.partitions already";
            return Err(Refusal::new(ErrorCode::POLICY_VIOLATION, message));
        }
        self.0 -= i64::from(partitions.max(0));
        Ok(())
    }
}
