//! Reads partitions at either isolation level, and the offsets that transactions have committed.

use std::{collections::BTreeMap, rc::Rc};

use fastrand::Rng;
use node::Isolation;
use rules::groups::Partition;
use wire::ErrorCode;

use super::{Link, Shift, admin::LASTING, transactional};
use crate::{
    Milestone,
    history::{Consumed, Extent, Page},
    invariant::{Checked, require},
    machine::Front,
    world::World,
};

pub async fn run(shift: Shift, mut random: Rng) -> Checked {
    let mut reader = Reader::new(&shift.world);
    let mut positions = BTreeMap::new();
    while shift.goes_on() {
        let partition = shift.any_partition(&mut random);
        let isolation = if random.bool() { Isolation::ReadCommitted } else { Isolation::ReadUncommitted };
        let position: &mut i64 = positions.entry(partition).or_default();
        if random.u8(..4) == 0 {
            *position = random.i64(0..=*position);
        }
        reader.confirms = random.bool();
        if let Some((page, _)) = reader.fetch(partition, *position, isolation, 1 << random.u8(..20)).await? {
            *position = page.offsets.end;
        }
        if random.u8(..4) == 0 {
            reader.is_offset_stable(random.usize(..shift.world.scenario.transactional_ids)).await?;
        }
        shift.rest(&mut random).await;
    }
    Ok(())
}

pub struct Reader {
    world: Rc<World>,
    pub link: Link,
    /// Whether it asks as ListOffsets does. A plain fetch may be answered by a leader that has been replaced.
    confirms: bool,
}

impl Reader {
    pub fn new(world: &Rc<World>) -> Self {
        Self { world: world.clone(), link: Link::new(world), confirms: true }
    }

    /// None if the topic is gone.
    pub async fn fetch(
        &mut self,
        partition: Partition,
        offset: i64,
        isolation: Isolation,
        max_bytes: usize,
    ) -> Checked<Option<(Page, Consumed)>> {
        let world = &self.world;
        let (confirms, is_alone) = (self.confirms, world.scenario.machines == 1);
        let (group, known) = (world.history.borrow().group_of(partition), world.history.borrow().extent(partition));
        // A partition's replicas go on until they hear that it is deleted.
        let known = Extent { is_deleted: known.is_deleted && is_alone, ..known };
        let before = if confirms || is_alone { known } else { Extent::default() };
        let request = async move |front: &Front| {
            if confirms {
                front.confirm(partition).await?;
            }
            front.fetch(partition, offset, isolation, max_bytes).await
        };
        let answer = self.link.insist(group, request).await;
        let mut history = world.history.borrow_mut();
        let page = match answer {
            Ok(page) => page,
            Err(code) => return history.topic_refused(partition.topic, code).map(|()| None),
        };
        world.trace(format_args!("{isolation:?} gets {:?} of {partition:?}", page.offsets));
        let consumed = history.page_read(partition, before, &page, world.runtime.now_ms())?;
        if consumed.has_met_gap {
            world.reach(Milestone::CompactedGapRead);
        }
        if consumed.has_skipped_aborted {
            world.reach(Milestone::AbortedBatchSkipped);
        }
        Ok(Some((page, consumed)))
    }

    /// Reads the offset that a transactional id commits.
    pub async fn is_offset_stable(&mut self, number: usize) -> Checked<bool> {
        let group = transactional::group_of(&transactional::transactional_id(number));
        let least = self.world.history.borrow().transactions.least_offset(&group);
        let asked = group.clone();
        let shard = self.world.view().coordinator_of(&group);
        match self.link.insist(shard, async move |front| front.stable_offset(&asked, LASTING, 0).await).await {
            Ok(offset) => {
                self.world.history.borrow_mut().transactions.offset_read(&group, offset, least).map(|()| true)
            }
            Err(code) => {
                require!(NothingLost, code == ErrorCode::UNSTABLE_OFFSET_COMMIT, "the offset of {group} gave {code}");
                Ok(false)
            }
        }
    }
}
