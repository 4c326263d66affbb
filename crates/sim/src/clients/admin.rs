//! Creates the topics, deletes records, and replaces one topic over and over.

use std::rc::Rc;

use fastrand::Rng;
use rules::{controller::NewTopic, groups::Partition};
use uuid::Uuid;
use wire::ErrorCode;

use super::Shift;
use crate::{
    Milestone,
    history::{KnownTopic, Policy},
    invariant::{Checked, require, violation},
    machine::Front,
    network::Link,
    world::World,
};

const LASTING: &str = "lasting";
const EXPIRING: &str = "expiring";
const COMPACTED: &str = "compacted";
const REPLACED: &str = "replaced";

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
    let request = async move |front: &Front| match front.create_topic(topic.clone()).await {
        Err(ErrorCode::TOPIC_ALREADY_EXISTS) => {
            front.view().topic_named(name).map(|found| found.topic.id).ok_or(ErrorCode::UNKNOWN_TOPIC_ID)
        }
        created => created.map(|topic| topic.id),
    };
    let id = link.insist(request).await.map_err(|code| violation!(NothingLost, "creating {name} gave {code}"))?;
    let mut history = world.history.borrow_mut();
    history.topic_found(
        id,
        KnownTopic { name: name.to_owned(), partitions, policy, may_be_deleted: false, is_deleted: false },
    );
    require!(DeletedStaysDeleted, !history.topic(id).is_deleted, "the topic {name} is back");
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
            create(world, &mut link, REPLACED, topic.partitions, topic.policy).await?;
        } else if partition != lasting_partition(world) && topic.name != COMPACTED {
            delete_records(world, &mut link, partition, &mut random).await?;
        }
    }
}

async fn delete_topic(world: &World, link: &mut Link, id: Uuid) -> Checked {
    world.history.borrow_mut().topic(id).may_be_deleted = true;
    // An earlier attempt may have done it.
    let code = link.insist(async move |front| front.delete_topic(id).await).await.err();
    world.reach(Milestone::TopicDeleted);
    world.history.borrow_mut().topic_refused(id, code.unwrap_or(ErrorCode::UNKNOWN_TOPIC_ID))
}

async fn delete_records(world: &World, link: &mut Link, partition: Partition, random: &mut Rng) -> Checked {
    let end = world.history.borrow().extent(partition).end;
    let below = if random.bool() { end } else { random.i64(0..=end) };
    world.history.borrow_mut().allow_deletion(partition, below);
    let answer = link.insist(async move |front| front.delete_records(partition, below).await).await;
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
