//! Lists groups, and describes one.

use std::collections::{BTreeMap, BTreeSet};

use wire::messages::list_groups::ListGroupsRequest;

use super::{
    Group, Groups, Lag, Position, Summary, lag,
    members::{committed, membership},
};
use crate::{Client, Error, Notes, error::Subject, offsets};

pub fn list(client: &mut Client) -> Result<Groups, Error> {
    let mut notes = Notes::default();
    let mut groups = all(client, &mut notes)?;
    measure(client, &mut groups, &mut notes)?;
    let summary = |Group { id, state, members, partitions, lag, .. }| {
        let topics = BTreeSet::from_iter(partitions.into_iter().map(|position| position.at.topic));
        Summary { id, state, members: members.len(), topics: topics.into_iter().collect(), lag }
    };
    Ok(Groups { groups: groups.into_iter().map(summary).collect(), notes })
}

pub fn describe(client: &mut Client, id: &str) -> Result<Group, Error> {
    let (mut groups, mut notes) = ([with_positions(client, id)?], Notes::default());
    measure(client, &mut groups, &mut notes)?;
    let [group] = groups;
    Ok(Group { notes, ..group })
}

/// By id, with their committed offsets and no lag.
pub fn all(client: &mut Client, notes: &mut Notes) -> Result<Vec<Group>, Error> {
    let lists = client.ask_nodes(|client, node| {
        let listed = client.call_at(Some(node), &ListGroupsRequest::default())?;
        Subject::Node(&node.id.to_string()).check(listed.error_code, &None)?;
        listed.groups.iter().for_each(|group| client.routes.learn_coordinator(Subject::Group(&group.group_id), node));
        Ok(listed.groups)
    })?;
    let listed = notes.keep_some("which groups there are", lists)?.into_iter().flatten();
    let mut groups = Vec::new();
    for (id, state) in BTreeMap::from_iter(listed.map(|group| (group.group_id, group.group_state))) {
        let described = match with_positions(client, &id) {
            // Kafka has kinds of group that are described in other ways.
            Err(Error::Missing { .. }) => None,
            described => notes.keep("about a group", described),
        };
        groups.push(described.unwrap_or(Group { id, state, ..Group::default() }));
    }
    Ok(groups)
}

fn with_positions(client: &mut Client, id: &str) -> Result<Group, Error> {
    let (mut group, committed) = (membership(client, id)?, committed(client, id, false)?);
    let readers = group.members.iter().flat_map(|member| member.partitions.iter().map(|at| (at, &member.client_id)));
    let readers = BTreeMap::from_iter(readers);
    let partitions = BTreeSet::from_iter(committed.keys().chain(readers.keys().copied()));
    group.partitions = Vec::from_iter(partitions.into_iter().map(|at| Position {
        at: at.clone(),
        committed_offset: committed.get(at).copied(),
        start_offset: None,
        stable_offset: None,
        end_offset: None,
        lag: Lag::default(),
        client_id: readers.get(at).map(|client_id| client_id.to_string()),
    }));
    Ok(group)
}

fn measure(client: &mut Client, groups: &mut [Group], notes: &mut Notes) -> Result<(), Error> {
    let read = groups.iter().flat_map(|group| &group.partitions).map(|position| position.at.clone());
    let bounds = offsets::bounds(client, &Vec::from_iter(read))?;
    for position in groups.iter_mut().flat_map(|group| &mut group.partitions) {
        let bounds = notes.keep("the lag", bounds[&position.at].clone());
        position.start_offset = bounds.map(|bounds| bounds.start);
        position.stable_offset = bounds.map(|bounds| bounds.stable);
        position.end_offset = bounds.map(|bounds| bounds.end);
    }
    lag::measure(client, groups)
}
