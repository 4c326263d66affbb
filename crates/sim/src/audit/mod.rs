//! The checks that need quiet nodes: that all has ended, that all is there, and that work goes on.

pub mod cluster;

use std::{collections::BTreeSet, rc::Rc};

use node::Isolation;
use rules::groups::Partition;
use wire::ErrorCode;

use crate::{
    clients::{Shift, admin, reader::Reader, transactional::Instance},
    invariant::{Checked, require},
    machine::{Front, Machine},
    scenario::{CLOCK_SKEW_MS, LASTING_WINDOW_MS, LONGEST_DELAY_MS, TRANSACTION_TIMEOUT_MS},
    world::World,
};

const POLL_MS: i64 = 500;
/// A transaction's own timeout, with room for clocks, stalls and markers that are sent again.
const ENDED_WITHIN_MS: i64 = TRANSACTION_TIMEOUT_MS as i64 + 2 * CLOCK_SKEW_MS + 3 * LONGEST_DELAY_MS;
/// The cleaner may have passes left to make, and each has files of its own for a moment.
const FREED_WITHIN_MS: i64 = 10_000;
const PAGE_BYTES: usize = 1 << 20;

fn partitions(world: &World) -> Vec<Partition> {
    world.history.borrow().partitions().map(|(partition, _)| partition).collect()
}

/// Waits until every transaction has ended, with no client's help.
pub async fn settle(world: Rc<World>) -> Checked {
    admin::create_topics(&world).await?;
    cluster::await_membership(&world).await?;
    let deadline_ms = world.runtime.now_ms() + ENDED_WITHIN_MS;
    let mut reader = Reader::new(&world);
    let wait = async |what: String| {
        require!(NoTransactionHangs, world.runtime.now_ms() < deadline_ms, "{what} is still held up");
        world.runtime.sleep(POLL_MS).await;
        Ok(())
    };
    for partition in partitions(&world) {
        while let Some((page, _)) = reader.fetch(partition, i64::MAX, Isolation::ReadCommitted, 0).await?
            && page.last_stable_offset < page.high_watermark
        {
            wait(format!("offset {} of {partition:?}", page.last_stable_offset)).await?;
        }
    }
    for number in 0..world.scenario.transactional_ids {
        while !reader.is_offset_stable(number).await? {
            wait(format!("the group of writer {number}")).await?;
        }
    }
    Ok(())
}

/// Reads everything that is left, then commits one more transaction under each id.
pub async fn verify(world: Rc<World>) -> Checked {
    let mut reader = Reader::new(&world);
    for partition in partitions(&world) {
        read_whole(&world, &mut reader, partition).await?;
    }
    for number in 0..world.scenario.transactional_ids {
        // The records just read have shown the outcome of transactions whose answer was lost.
        require!(NoTransactionHangs, reader.is_offset_stable(number).await?, "writer {number} has an offset staged");
        let shift = Shift::new(&world, 0).0;
        let instance = Instance::start(shift, world.runtime.fork_random(), number, number % 2 == 1).await?;
        let ids_expire = world.scenario.settings.transactional_id_expiration_ms < i32::MAX;
        require!(Progress, instance.probe().await? || ids_expire, "writer {number} cannot commit");
    }
    if world.scenario.machines > 1 {
        cluster::read_every_replica(&world).await?;
        cluster::await_silence(&world).await?;
        return cluster::await_membership(&world).await;
    }
    for partition in partitions(&world) {
        await_freed_files(&world, Some(&mut reader), world.machine(1), partition).await?;
    }
    Ok(())
}

async fn read_whole(world: &World, reader: &mut Reader, partition: Partition) -> Checked {
    let (mut delivered, mut position, mut epoch) = (BTreeSet::new(), 0, None);
    while let Some((page, consumed)) = reader.fetch(partition, position, Isolation::ReadCommitted, PAGE_BYTES).await? {
        // Each replica compacts by itself, so one may have an old value, and the next have dropped its tombstone.
        if epoch.replace(page.leader_epoch).is_some_and(|earlier| earlier != page.leader_epoch) {
            (delivered, position) = (BTreeSet::new(), 0);
            continue;
        }
        delivered.extend(consumed.delivered);
        position = page.offsets.end;
        require!(NoTransactionHangs, page.last_stable_offset == page.high_watermark, "{partition:?} is held up again");
        if position == page.high_watermark {
            world.history.borrow().check_survivors(partition, page.start_offset..position, &delivered)?;
            break;
        }
    }
    world.history.borrow().check_ids_stored_once(partition, world.scenario.settings.dedup_window_ms)?;
    world.history.borrow().check_order(partition)
}

/// Waits until a disk holds no more segments of the partition than its log has, and no forgotten ids.
/// `reader` is none if it has no replica.
async fn await_freed_files(
    world: &World,
    mut reader: Option<&mut Reader>,
    machine: &Machine,
    partition: Partition,
) -> Checked {
    let (deadline_ms, node) = (world.runtime.now_ms() + FREED_WITHIN_MS, machine.node_id);
    let group = world.history.borrow().group_of(partition);
    let count = async move |front: &Front| {
        let count = front.inspect(partition, |state| state.log.segments().count()).await?;
        // Each replica compacts by itself, so only its own count will do.
        if front.process.node_id() == node { Ok(count) } else { Err(ErrorCode::NOT_LEADER_OR_FOLLOWER) }
    };
    let prefix = format!("segments/{}-{}-", partition.topic.simple(), partition.index);
    let is_segment = |name: &String| name.starts_with(&prefix) && name.ends_with(".segment");
    let is_ids = |name: &String| name.starts_with(&prefix) && name.ends_with(".ids");
    let is_live = reader.is_some() && !world.history.borrow().extent(partition).is_deleted;
    let may_have_ids = is_live && world.scenario.settings.dedup_window_ms == LASTING_WINDOW_MS;
    loop {
        let in_use = match &mut reader {
            Some(reader) => reader.link.insist(group, count).await.unwrap_or_default(),
            None => 0,
        };
        let names = Vec::from_iter(machine.disk.files().into_keys());
        if names.iter().filter(|name| is_segment(name)).count() <= in_use && (may_have_ids || !names.iter().any(is_ids))
        {
            return Ok(());
        }
        let is_in_time = world.runtime.now_ms() < deadline_ms;
        let kept = Vec::from_iter(names.iter().filter(|name| is_segment(name) || is_ids(name)));
        require!(
            DeletedStaysDeleted,
            is_in_time,
            "node {node} uses {in_use} segments in {group:?}, and keeps {kept:?}"
        );
        world.runtime.sleep(POLL_MS).await;
    }
}
