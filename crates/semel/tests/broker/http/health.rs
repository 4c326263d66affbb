//! Alive, and ready.

use crate::support::*;

#[test]
fn a_lone_broker_is_ready_once_it_listens() {
    let semel = Semel::start();
    assert_eq!(semel.process.get("/health/live"), (200, "live\n".into()));
    assert_eq!(semel.process.get("/health/ready"), (200, "ready\n".into()));
}

#[cfg(target_os = "linux")]
#[test]
fn a_node_is_alive_but_not_ready_without_a_majority() {
    let await_ready = |node: &mut Node, status, phrase| {
        eventually(phrase, || {
            let (found, reason) = node.process().get("/health/ready");
            found == status && reason.contains(phrase)
        });
        assert_eq!(node.process().get("/health/live").0, 200);
    };
    let mut cluster = Cluster::start();
    await_ready(&mut cluster[1], 200, "ready");
    cluster.cut_off(1);
    await_ready(&mut cluster[1], 503, "majority");
    await_ready(&mut cluster[2], 200, "ready");
    cluster[1].kill();
    cluster[1].spawn();
    await_ready(&mut cluster[1], 503, "starting");
    cluster.heal();
    await_ready(&mut cluster[1], 200, "ready");
}
