//! What a node with peers does at each tick: keeps its links, and tells its cluster the time.

use std::rc::Rc;

use node::TICK_MS;
use rules::NodeId;
use store::Room;

use super::Process;

pub async fn run(process: Rc<Process>, listed: Vec<NodeId>) {
    let (world, cluster) = (&process.world, &process.cluster);
    let machine = world.machine(process.node_id());
    loop {
        let catalog = &process.view().catalog;
        for node in world.machines.iter().map(|machine| machine.node_id).filter(|node| *node != machine.node_id) {
            if process.links.guest(node).is_some_and(|guest| catalog.is_retired(guest)) {
                process.dismiss(node);
            }
            let is_awaited = listed.contains(&node) && !catalog.has_known(node);
            if is_awaited || catalog.node(node).is_some() || process.links.guest(node).is_some() {
                process.keep_link(node);
            } else {
                process.close_link(node);
            }
        }
        let shuns = machine.shuns_leadership.get() || process.files.room() == Room::DiskFull;
        process.dispatch(cluster.shun_leadership(shuns));
        process.dispatch(cluster.tick(process.links.linked()));
        world.runtime.sleep(TICK_MS).await;
    }
}
