//! What the controller does unasked: it founds the cluster, drains nodes and evens out the load.

use super::{
    Catalog, Circumstances, Controller, ControllerFact, Move, MoveCause, Placement, ReplicaId, balance::Plan,
    catalog::CONTROLLER_GROUP, new_topic::new_groups, seats::Seats,
};

/// Of those that the controller plans itself.
pub const MAX_COPYING_MOVES: usize = 256;

impl Controller {
    /// To be called on each tick and after each decision. Cheap unless something has changed.
    pub fn tend(&mut self, now: &Circumstances) {
        let generation = self.catalog.generation();
        if !self.catalog.is_founded() {
            return self.found_when_complete(now);
        }
        let is_at_rest = self.at_rest.as_ref().is_some_and(|(then, up)| *then == generation && up == now.up);
        if !self.catalog.is_rebalancing() || is_at_rest {
            return;
        }
        self.choose_voters(now.up);
        self.remove_drained(now.up);
        self.rebalance(now.up);
        self.at_rest = Some((generation, now.up.to_vec()));
    }

    pub(super) fn found_alone(&mut self, founder: ReplicaId, shards: usize) {
        let coordinator_shards = new_groups(&self.catalog, vec![vec![founder]; shards]);
        self.record(ControllerFact::Founded { nodes: vec![founder], coordinator_shards });
    }

    fn found_when_complete(&mut self, now: &Circumstances) {
        self.choose_voters(now.up);
        let nodes = self.catalog.nodes().to_vec();
        let is_complete = now.founders.iter().all(|node| self.catalog.directory_of(*node).is_some());
        if is_complete && !nodes.is_empty() && self.catalog.move_of(CONTROLLER_GROUP).is_none() {
            let seats = self.seats(now.up);
            let factor = seats.default_factor();
            let coordinator_shards =
                new_groups(&self.catalog, seats.spread(&[], now.settings.coordinator_shards as usize, factor));
            self.record(ControllerFact::Founded { nodes, coordinator_shards });
        }
    }

    fn remove_drained(&mut self, up: &[ReplicaId]) {
        for seat in self.seats(up).0.iter().filter(|seat| seat.is_draining && seat.overall.replicas == 0) {
            let node = seat.directory.node();
            if !self.catalog.moves().flat_map(|(_, moving)| &moving.leaving).any(|member| member.node() == node) {
                self.record(ControllerFact::NodeRemoved(node));
            }
        }
    }

    fn rebalance(&mut self, up: &[ReplicaId]) {
        let seats = self.seats(up);
        let catalog = &self.catalog;
        let (mut copying, mut is_settled) = (0, true);
        for (_, placed) in catalog.placements() {
            if let Some(moving) = catalog.move_of(placed.group) {
                copying += usize::from(is_copying(placed, moving, &seats));
                is_settled &= catalog.is_lost(placed);
            }
        }
        // Waiting for room makes for few large facts.
        if copying > MAX_COPYING_MOVES / 2 {
            return;
        }
        let all_up = seats.staying().all(|seat| seats.0[seat].is_up);
        let mut plan = Plan::new(catalog, seats, MAX_COPYING_MOVES - copying);
        plan.fill_and_drain();
        // Groups that move cannot be chosen, so choosing before they arrive would choose badly.
        if all_up && copying == 0 {
            plan.even_out();
        }
        let groups = plan.finish();
        if !groups.is_empty() {
            self.record(ControllerFact::Retargeted { groups, by_hand: false });
        } else if all_up && is_settled && !is_draining(catalog) {
            self.record(ControllerFact::Balanced);
        }
    }
}

fn is_draining(catalog: &Catalog) -> bool {
    catalog.staying().count() < catalog.nodes().len()
}

/// A move that cannot advance copies nothing, and must not keep others waiting.
fn is_copying(placed: &Placement, moving: &Move, seats: &Seats) -> bool {
    let is_up = |member: &&ReplicaId| seats.0[seats.position(**member)].is_up;
    let has_majority = moving.from.iter().filter(is_up).count() * 2 > moving.from.len();
    let has_receiver = placed.replicas.iter().filter(is_up).any(|member| !moving.from.contains(member));
    moving.cause == MoveCause::Planned && has_majority && has_receiver
}
