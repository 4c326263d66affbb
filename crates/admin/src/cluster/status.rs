//! The cluster as one of its nodes sees it.

use serde::Serialize;
use wire::{
    ErrorCode,
    messages::{
        describe_cluster::{DescribeClusterBroker, DescribeClusterRequest, DescribeClusterResponse},
        describe_configs::{DRAINING_NODES, DescribeConfigsRequest, DescribeConfigsResource},
        describe_quorum::{AskedPartition, AskedTopic, DescribeQuorumRequest, METADATA_TOPIC},
        list_partition_reassignments::ListPartitionReassignmentsRequest,
    },
};

use crate::{Client, Error, Placement, transport::address_of};

const BROKER_RESOURCE: i8 = 4;

#[derive(Serialize)]
pub struct Status {
    pub cluster_id: String,
    /// None while the controller has no majority.
    pub controller: Option<i32>,
    pub nodes: Vec<Node>,
    pub partitions: usize,
    pub under_replicated: Vec<Placement>,
    pub leaderless: Vec<Placement>,
    pub moving: Vec<Moving>,
}

#[derive(Serialize)]
pub struct Node {
    pub id: i32,
    pub address: String,
    pub rack: Option<String>,
    pub up: bool,
    pub draining: bool,
    pub replicas: usize,
    pub leaders: usize,
}

#[derive(Serialize)]
pub struct Moving {
    pub topic: String,
    pub partition: i32,
    pub adding: Vec<i32>,
    pub removing: Vec<i32>,
}

pub fn status(client: &mut Client) -> Result<Status, Error> {
    let controller = controller(client)?;
    let (cluster, draining, partitions) = (describe_cluster(client)?, draining(client)?, partitions(client)?);
    let node = |broker: DescribeClusterBroker| Node {
        id: broker.broker_id,
        address: address_of(&broker.host, broker.port),
        rack: broker.rack,
        up: !broker.is_fenced,
        draining: draining.contains(&broker.broker_id),
        replicas: partitions.iter().filter(|partition| partition.replicas.contains(&broker.broker_id)).count(),
        leaders: partitions.iter().filter(|partition| partition.leader == Some(broker.broker_id)).count(),
    };
    let those = |holds: fn(&&Placement) -> bool| partitions.iter().filter(holds).cloned().collect();
    Ok(Status {
        cluster_id: cluster.cluster_id,
        controller,
        nodes: cluster.brokers.into_iter().map(node).collect(),
        partitions: partitions.len(),
        under_replicated: those(|partition| partition.is_under_replicated()),
        leaderless: those(|partition| partition.leader.is_none()),
        moving: moving(client)?,
    })
}

/// With the nodes that are down.
pub fn describe_cluster(client: &mut Client) -> Result<DescribeClusterResponse, Error> {
    let mut cluster = client.call(&DescribeClusterRequest { include_fenced_brokers: true, ..Default::default() })?;
    Error::unless_none(cluster.error_code, &cluster.error_message)?;
    cluster.brokers.sort_by_key(|broker| broker.broker_id);
    Ok(cluster)
}

/// In order of topic and number.
pub fn partitions(client: &mut Client) -> Result<Vec<Placement>, Error> {
    Ok(client.layouts()?.into_iter().flat_map(|layout| layout.partitions).collect())
}

pub fn controller(client: &mut Client) -> Result<Option<i32>, Error> {
    let log = AskedTopic { topic_name: METADATA_TOPIC.into(), partitions: vec![AskedPartition::default()] };
    let quorum = client.call(&DescribeQuorumRequest { topics: vec![log] })?;
    if quorum.error_code == ErrorCode::CLUSTER_AUTHORIZATION_FAILED {
        Error::unless_none(quorum.error_code, &None)?;
    }
    let topics = quorum.topics;
    let mut described = topics.iter().flat_map(|topic| &topic.partitions);
    Ok(described.find(|log| log.error_code == ErrorCode::NONE).map(|log| log.leader_id))
}

fn draining(client: &mut Client) -> Result<Vec<i32>, Error> {
    let resources = vec![DescribeConfigsResource {
        resource_type: BROKER_RESOURCE,
        resource_name: String::new(),
        configuration_keys: Some(vec![DRAINING_NODES.into()]),
    }];
    let results = client.call(&DescribeConfigsRequest { resources, ..Default::default() })?.results;
    let lists = results.iter().flat_map(|result| &result.configs).flat_map(|setting| &setting.value);
    Ok(lists.flat_map(|list| list.split(',')).filter_map(|node| node.parse().ok()).collect())
}

fn moving(client: &mut Client) -> Result<Vec<Moving>, Error> {
    let mut listed = client.call(&ListPartitionReassignmentsRequest::default())?;
    Error::unless_none(listed.error_code, &listed.error_message)?;
    listed.topics.sort_by(|one, other| one.name.cmp(&other.name));
    let moving = listed.topics.into_iter().flat_map(|topic| {
        topic.partitions.into_iter().map(move |ongoing| Moving {
            topic: topic.name.clone(),
            partition: ongoing.partition_index,
            adding: ongoing.adding_replicas,
            removing: ongoing.removing_replicas,
        })
    });
    Ok(moving.collect())
}
