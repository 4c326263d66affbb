//! Creates the topics, deletes records, adds partitions, and replaces one topic over and over.

use std::rc::Rc;

use fastrand::Rng;
use node::CONTROLLER;
use rules::{
    controller::{NewTopic, Request, TopicRef},
    groups::Partition,
};
use uuid::Uuid;
use wire::ErrorCode;

use super::{Link, Shift};
use crate::{
    Milestone,
    history::Policy,
    invariant::{Checked, require, violation},
    machine::Front,
    world::World,
};

pub const LASTING: &str = "lasting";
const EXPIRING: &str = "expiring";
const COMPACTED: &str = "compacted";
const REPLACED: &str = "replaced";
const MOST_PARTITIONS: usize = 4;

/// Keeps all of its records.
pub fn lasting_partition(world: &World) -> Partition {
    world.history.borrow().partitions().find(|(_, topic)| topic.name == LASTING).expect("it is created first").0
}

pub async fn create_topics(world: &Rc<World>) -> Checked {
    let mut link = Link::new(world);
    create(world, &mut link, LASTING, 2, Policy::Keep).await?;
    create(world, &mut link, EXPIRING, 1, Policy::Expire { retention_ms: world.scenario.duration_ms / 3 }).await?;
    create(world, &mut link, COMPACTED, 1, Policy::Compact).await?;
    create(world, &mut link, REPLACED, 1, Policy::Compact).await
}

async fn create(world: &World, link: &mut Link, name: &'static str, partitions: i32, policy: Policy) -> Checked {
    let (cleanup, retention_ms) = match policy {
        Policy::Keep => ("delete", -1),
        Policy::Compact => ("compact,delete", -1),
        Policy::Expire { retention_ms } => ("delete", retention_ms),
    };
    let settings =
        [("cleanup.policy".into(), cleanup.into()), ("retention.ms".into(), retention_ms.to_string())].into();
    let topic = NewTopic { name: name.to_owned(), partitions: Some(partitions), settings, ..NewTopic::default() };
    let request = Request::CreateTopic { topic, validate_only: false };
    change(world, link, name, policy, request, ErrorCode::TOPIC_ALREADY_EXISTS).await
}

async fn add_partition(world: &World, link: &mut Link, count: i32) -> Checked {
    let request = Request::CreatePartitions { topic: LASTING.into(), count, assignments: None, validate_only: false };
    change(world, link, LASTING, Policy::Keep, request, ErrorCode::INVALID_PARTITIONS).await?;
    world.reach(Milestone::PartitionAdded);
    Ok(())
}

/// Notes the topic that results. `done_already` is the answer if an earlier attempt took effect.
async fn change(
    world: &World,
    link: &mut Link,
    name: &'static str,
    policy: Policy,
    request: Request,
    done_already: ErrorCode,
) -> Checked {
    let request = async move |front: &Front| match front.decide(request.clone()).await {
        Err(code) if code != done_already => Err(code),
        _ => front.view().catalog.topic_named(name).cloned().ok_or(ErrorCode::UNKNOWN_TOPIC_ID),
    };
    let topic = link.insist(CONTROLLER, request).await;
    let topic = topic.map_err(|code| violation!(NothingLost, "creating {name} or adding to it gave {code}"))?;
    let mut history = world.history.borrow_mut();
    history.topic_found(&topic, policy);
    require!(DeletedStaysDeleted, !history.topic(topic.id).is_deleted, "the topic {name} is back");
    Ok(())
}

pub async fn run(shift: Shift, mut random: Rng) -> Checked {
    let (world, mut link) = (&shift.world, Link::new(&shift.world));
    loop {
        world.runtime.sleep(random.i64(0..world.scenario.duration_ms / 6)).await;
        if !shift.goes_on() {
            return Ok(());
        }
        let partition = shift.any_partition(&mut random);
        let topic = world.history.borrow_mut().topic(partition.topic).clone();
        if topic.name == REPLACED && !topic.is_deleted && random.bool() {
            delete_topic(world, &mut link, partition.topic).await?;
            create(world, &mut link, REPLACED, 1, topic.policy).await?;
        } else if topic.name == LASTING && topic.groups.len() < MOST_PARTITIONS && random.u8(..4) == 0 {
            add_partition(world, &mut link, topic.groups.len() as i32 + 1).await?;
        } else if partition != lasting_partition(world) && topic.name != COMPACTED {
            delete_records(world, &mut link, partition, &mut random).await?;
        }
    }
}

async fn delete_topic(world: &World, link: &mut Link, id: Uuid) -> Checked {
    world.history.borrow_mut().topic(id).may_be_deleted = true;
    // An earlier attempt may have done it.
    let code = link
        .insist(CONTROLLER, async move |front| front.decide(Request::DeleteTopic(TopicRef::Id(id))).await)
        .await
        .err();
    world.reach(Milestone::TopicDeleted);
    world.history.borrow_mut().topic_refused(id, code.unwrap_or(ErrorCode::UNKNOWN_TOPIC_ID))
}

async fn delete_records(world: &World, link: &mut Link, partition: Partition, random: &mut Rng) -> Checked {
    let end = world.history.borrow().extent(partition).end;
    let below = if random.bool() { end } else { random.i64(0..=end) };
    world.history.borrow_mut().allow_deletion(partition, below);
    let group = world.history.borrow().group_of(partition);
    let answer = link.insist(group, async move |front| front.delete_records(partition, below).await).await;
    world.trace(format_args!("deleting below {below} of {partition:?} gets {answer:?}"));
    let mut history = world.history.borrow_mut();
    match answer {
        Ok(start) => {
            world.reach(Milestone::RecordsDeleted);
            history.start_seen(partition, start.max(below), world.runtime.now_ms())
        }
        Err(code) => history.topic_refused(partition.topic, code),
    }
}
