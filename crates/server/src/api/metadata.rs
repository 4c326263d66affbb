//! Metadata: where nodes and partitions are. It also creates topics on first use.

use node::{TopicView, View};
use rules::controller::{NewTopic, Topic, check_topic_name, is_internal_topic};
use store::GroupId;
use wire::{ErrorCode, Request, messages::metadata::*};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    create_topics::create,
    distinct,
    nodes::{Endpoint, replica_nodes},
};

const FIRST_WITH_LISTENER_ERROR: i16 = 6;
const FIRST_WITH_LOOKUP_BY_ID: i16 = 12;

impl Serve for MetadataRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<MetadataResponse, Close> {
        let (broker, view) = (call.broker(), call.engine().view());
        let mut topics = match self.topics.filter(|topics| call.version() > 0 || !topics.is_empty()) {
            None => {
                let visible = view
                    .topics()
                    .filter(|found| call.peer.may(Operation::Describe, Resource::Topic(&found.topic.name)));
                visible.map(|topic| describe(call, &view, topic)).collect()
            }
            Some(asked) => {
                let may_create = self.allow_auto_topic_creation && broker.settings.auto_create_topics;
                look_up(call, asked, may_create).await
            }
        };
        for topic in topics.iter_mut().filter(|topic| topic.error_code == ErrorCode::NONE) {
            let resource = Resource::Topic(topic.name.as_deref().unwrap_or_default());
            topic.topic_authorized_operations =
                call.peer.operations_if_asked(self.include_topic_authorized_operations, resource);
        }
        // librdkafka discards a broker that is not listed, and hangs if that was still its group's coordinator
        // (confluentinc/librdkafka#5511). So it gets time to find the new one.
        let cluster = &call.engine().cluster;
        let listed = call.peer.endpoints(&view).filter(|endpoint| !cluster.is_long_gone(endpoint.node_id));
        let brokers =
            listed.map(|Endpoint { node_id, host, port, rack }| MetadataResponseBroker { node_id, host, port, rack });
        Ok(MetadataResponse {
            brokers: brokers.collect(),
            cluster_id: Some(broker.cluster_id.clone()),
            // Clients send their admin requests there, and any node takes them.
            controller_id: broker.node_id,
            topics,
            cluster_authorized_operations: call
                .peer
                .cluster_operations_if_asked(self.include_cluster_authorized_operations),
            ..Default::default()
        })
    }
}

async fn look_up(call: &Call<'_>, asked: Vec<MetadataRequestTopic>, may_create: bool) -> Vec<MetadataResponseTopic> {
    let view = call.engine().view();
    let by_id = |topic: &MetadataRequestTopic| topic.name.is_none() || !topic.topic_id.is_nil();
    let mut topics = Vec::new();
    let mut missing = Vec::new();
    for topic in distinct(asked, |topic| (topic.topic_id, topic.name.clone().filter(|_| !by_id(topic)))) {
        let refused = |error_code, name| MetadataResponseTopic {
            error_code,
            name,
            topic_id: topic.topic_id,
            ..Default::default()
        };
        let name = topic.name.clone().unwrap_or_default();
        let found =
            call.peer.authorize_topic(Operation::Describe, &view, &name, by_id(&topic).then_some(topic.topic_id));
        match found {
            _ if by_id(&topic) && call.version() < FIRST_WITH_LOOKUP_BY_ID => {
                topics.push(refused(ErrorCode::INVALID_REQUEST, Some(name)))
            }
            Ok(found) => topics.push(describe(call, &view, found)),
            Err(refusal) if by_id(&topic) => topics.push(refused(refusal.code, None)),
            Err(refusal) if refusal.code == ErrorCode::TOPIC_AUTHORIZATION_FAILED => {
                topics.push(refused(refusal.code, Some(name)))
            }
            Err(_) => {
                let error_code = why_missing(&name);
                if may_create && error_code == ErrorCode::UNKNOWN_TOPIC_OR_PARTITION && !is_internal_topic(&name) {
                    missing.push((topics.len(), NewTopic { name: name.clone(), ..NewTopic::default() }));
                }
                topics.push(refused(error_code, Some(name)));
            }
        }
    }
    let (positions, new_topics): (Vec<_>, _) =
        missing.into_iter().map(|(position, topic)| (position, Ok(topic))).unzip();
    let created = create(call, new_topics, false).await;
    let view = call.engine().view();
    for (position, created) in positions.into_iter().zip(created) {
        let topic = &mut topics[position];
        // Another client may have been first.
        match (view.topic_named(topic.name.as_deref().unwrap_or_default()), created) {
            (Some(found), _) => *topic = describe(call, &view, found),
            (None, Err(refusal)) => match refusal.code {
                ErrorCode::TOPIC_ALREADY_EXISTS => {}
                // The one code on which every client asks again.
                ErrorCode::REQUEST_TIMED_OUT | ErrorCode::NOT_CONTROLLER => {
                    topic.error_code = ErrorCode::LEADER_NOT_AVAILABLE
                }
                code => topic.error_code = code,
            },
            (None, Ok(_)) => {}
        }
    }
    topics
}

pub fn why_missing(name: &str) -> ErrorCode {
    check_topic_name(name).map_or_else(|refusal| refusal.code, |()| ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)
}

fn describe(call: &Call, view: &View, TopicView { topic, .. }: &TopicView) -> MetadataResponseTopic {
    let partitions = (0..topic.partitions.len() as i32).map(|index| describe_partition(call, view, topic, index));
    MetadataResponseTopic {
        name: Some(topic.name.clone()),
        topic_id: topic.id,
        partitions: partitions.collect(),
        ..Default::default()
    }
}

pub fn describe_partition(call: &Call, view: &View, topic: &Topic, partition_index: i32) -> MetadataResponsePartition {
    let placed = &topic.partitions[partition_index as usize];
    let known = call.engine().cluster.leadership(GroupId(placed.group));
    let (leader, leader_epoch, in_sync) = known.map_or((None, -1, Vec::new()), |it| (it.leader, it.epoch, it.in_sync));
    let mut replica_nodes = replica_nodes(view, placed);
    // News of a leader can outrun the view.
    replica_nodes.extend(leader.filter(|leader| !replica_nodes.contains(leader)));
    let (up, offline_replicas): (Vec<_>, _) = replica_nodes.iter().partition(|node| call.peer.is_up(**node));
    let reachable = leader.filter(|leader| !call.peer.lacks_listener(view, *leader));
    let knows_listener_error =
        call.header.api_key != MetadataRequest::KEY || call.version() >= FIRST_WITH_LISTENER_ERROR;
    MetadataResponsePartition {
        error_code: match (leader, reachable) {
            (_, Some(_)) => ErrorCode::NONE,
            (Some(_), None) if knows_listener_error => ErrorCode::LISTENER_NOT_FOUND,
            _ => ErrorCode::LEADER_NOT_AVAILABLE,
        },
        partition_index,
        leader_id: reachable.unwrap_or(-1),
        leader_epoch,
        replica_nodes,
        isr_nodes: up.into_iter().filter(|node| in_sync.contains(node)).collect(),
        offline_replicas,
    }
}
