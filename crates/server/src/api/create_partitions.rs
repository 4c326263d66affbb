//! CreatePartitions.

use rules::{Refusal, controller::Request};
use wire::{ErrorCode, messages::create_partitions::*};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    controller::{Asked, code_and_message, until_ready},
    create_topics::Allowance,
    distinct, repeated,
};

impl Serve for CreatePartitionsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<CreatePartitionsResponse, Close> {
        let (engine, view, validate_only) = (call.engine(), call.engine().view(), self.validate_only);
        let repeated = repeated(self.topics.iter().map(|topic| topic.name.clone()));
        let mut allowance = Allowance::new(call);
        let mut asked = Vec::new();
        for CreatePartitionsTopic { name, count, assignments } in distinct(self.topics, |topic| topic.name.clone()) {
            let held = view.topic_named(&name).map_or(0, |known| known.topic.partitions.len() as i32);
            let allowed = match repeated.contains(&name) {
                true => Err(Refusal::new(ErrorCode::INVALID_REQUEST, "the request names this topic twice")),
                false => match call.peer.authorize(Operation::Alter, Resource::Topic(&name)) {
                    Ok(()) => engine.room().await.and(allowance.take(count.saturating_sub(held))),
                    denied => denied,
                },
            };
            let assignments = assignments.map(|all| all.into_iter().map(|one| one.broker_ids).collect());
            let request = Request::CreatePartitions { topic: name.clone(), count, assignments, validate_only };
            asked.push((name, Asked::new(engine, allowed.and(Ok(request)))));
        }
        let (mut results, mut grown) = (Vec::new(), Vec::new());
        for (name, asked) in asked {
            let outcome = asked.topic().await;
            if let (Ok(topic), false) = (&outcome, validate_only) {
                tracing::info!(topic = topic.name, partitions = topic.partitions.len(), "added partitions");
                grown.push(topic.clone());
            }
            let (error_code, error_message) = code_and_message(outcome);
            results.push(CreatePartitionsTopicResult { name, error_code, error_message });
        }
        until_ready(call, &grown).await;
        Ok(CreatePartitionsResponse { results, throttle_time_ms: 0 })
    }
}
