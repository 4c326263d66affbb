//! Creates, alters and deletes topics. Each returns a sentence that says what was done.

use wire::{
    ErrorCode,
    messages::{create_partitions::*, create_topics::*, delete_topics::*, incremental_alter_configs::*},
};

use super::settings::TOPIC_RESOURCE;
use crate::{
    Client, Error, Layout,
    error::Subject,
    offsets::{self, Point},
    words::count,
};

/// Less than a connection waits for an answer.
const TIMEOUT_MS: i32 = 7000;

/// What is None is the cluster's choice.
pub struct NewTopic {
    pub partitions: Option<i32>,
    pub replicas: Option<i16>,
    pub settings: Vec<(String, String)>,
    pub may_exist: bool,
}

pub struct Alteration {
    /// How many there are to be in all.
    pub partitions: Option<i32>,
    pub set: Vec<(String, String)>,
    pub unset: Vec<String>,
}

pub fn create(client: &mut Client, name: &str, new: NewTopic) -> Result<String, Error> {
    let configs = new.settings.into_iter().map(|(name, value)| CreatableTopicConfig { name, value: Some(value) });
    let topic = CreatableTopic {
        name: name.into(),
        num_partitions: new.partitions.unwrap_or(-1),
        replication_factor: new.replicas.unwrap_or(-1),
        assignments: Vec::new(),
        configs: configs.collect(),
    };
    let request = CreateTopicsRequest { topics: vec![topic], timeout_ms: TIMEOUT_MS, validate_only: false };
    for created in client.call(&request)?.topics {
        if new.may_exist && created.error_code == ErrorCode::TOPIC_ALREADY_EXISTS {
            return Ok(format!("The topic {name} already exists, and is left as it is."));
        }
        Subject::Topic(name).check(created.error_code, &created.error_message)?;
    }
    let shape = await_leaders(client, name, 1).map(|Layout { partitions, .. }| {
        format!(" with {} of {}", count(partitions.len(), "partition"), count(partitions[0].replicas.len(), "replica"))
    });
    Ok(format!("Created the topic {name}{}.", shape.unwrap_or_default()))
}

/// So that the next command finds the partitions. The change stands even if they are slow to come.
fn await_leaders(client: &mut Client, name: &str, at_least: usize) -> Option<Layout> {
    let layout = client.persist(|client| {
        let grown = client.metadata(Some(&[name]), false)?.pop().filter(|layout| layout.partitions.len() >= at_least);
        grown.ok_or_else(|| Subject::Topic(name).refusal(ErrorCode::LEADER_NOT_AVAILABLE))
    });
    layout.ok().inspect(|layout| drop(offsets::find(client, &layout.addresses(), Point::End)))
}

/// Settings go first, since they can be what allows new partitions.
pub fn alter(
    client: &mut Client,
    name: &str,
    Alteration { partitions, set, unset }: Alteration,
) -> Result<String, Error> {
    let mut done = Vec::new();
    let set = set.into_iter().map(|(name, value)| AlterableConfig { name, config_operation: SET, value: Some(value) });
    let unset = unset.into_iter().map(|name| AlterableConfig { name, config_operation: DELETE, value: None });
    let configs = Vec::from_iter(set.chain(unset));
    if !configs.is_empty() {
        done.push(format!("Changed {} of the topic {name}.", count(configs.len(), "setting")));
        let resources =
            vec![AlterConfigsResource { resource_type: TOPIC_RESOURCE, resource_name: name.into(), configs }];
        for altered in client.call(&IncrementalAlterConfigsRequest { resources, validate_only: false })?.responses {
            Subject::Topic(name).check(altered.error_code, &altered.error_message)?;
        }
    }
    if let Some(partitions) = partitions {
        grow(client, name, partitions).map_err(|error| match done.is_empty() {
            true => error,
            false => Error::Impossible(format!("the settings were changed, but no partition was added: {error}")),
        })?;
        done.push(format!("The topic {name} now has {}.", count(partitions, "partition")));
    }
    Ok(done.join(" "))
}

fn grow(client: &mut Client, name: &str, count: i32) -> Result<(), Error> {
    if client.layout(name)?.partitions.len() == count as usize {
        return Ok(());
    }
    let topics = vec![CreatePartitionsTopic { name: name.into(), count, assignments: None }];
    for grown in client.call(&CreatePartitionsRequest { topics, timeout_ms: TIMEOUT_MS, validate_only: false })?.results
    {
        Subject::Topic(name).check(grown.error_code, &grown.error_message)?;
    }
    await_leaders(client, name, count as usize);
    Ok(())
}

pub fn delete(client: &mut Client, name: &str) -> Result<String, Error> {
    let topics = vec![DeleteTopicState { name: Some(name.into()), ..Default::default() }];
    let request = DeleteTopicsRequest { topics, topic_names: vec![name.into()], timeout_ms: TIMEOUT_MS };
    for deleted in client.call(&request)?.responses {
        Subject::Topic(name).check(deleted.error_code, &deleted.error_message)?;
    }
    Ok(format!("Deleted the topic {name}."))
}
