use std::collections::BTreeSet;

use proxy::{Config, Faults, Proxy};

use super::*;

/// Keeps writing until the proxy has lost five more acknowledgements, and gives the numbers written.
fn write_through_losses(proxy: &Proxy, mut write: impl FnMut(std::ops::Range<i32>)) -> Vec<i32> {
    let (enough, mut written) = (proxy.counts().lost_acks + 5, 0);
    while proxy.counts().lost_acks < enough {
        write(written..written + 6);
        written += 6;
    }
    (0..written).collect()
}

fn lost_acks_double_only_plain_writes(nodes: usize) {
    let cluster = Cluster::start(options(nodes)).unwrap();
    let proxy = Proxy::start(Config::local(cluster.bootstrap()[..1].into())).unwrap();
    let (address, direct) = (proxy.address(), cluster.bootstrap().join(","));
    let plain = writer(&address, "enable.idempotence", "false");
    let idempotent = writer(&address, "enable.idempotence", "true");
    let transactional = writer(&address, "transactional.id", "teller");
    transactional.init_transactions(PATIENCE).unwrap();
    proxy.set_faults(Faults { lose_acks: 0.15, delay: 0.1, longest_delay: Duration::from_millis(10), cut: 0.02 });

    let written = write_through_losses(&proxy, |numbers| write(&plain, "plain", numbers));
    let mut stored = read(&direct, "plain");
    assert!(stored.len() > written.len(), "{stored:?}");
    stored.dedup();
    assert_eq!(stored, written);

    let written = write_through_losses(&proxy, |numbers| write(&idempotent, "idempotent", numbers));
    assert_eq!(read(&address, "idempotent"), written);

    let written = write_through_losses(&proxy, |numbers| {
        transactional.begin_transaction().unwrap();
        send(&transactional, "transactional", numbers);
        transactional.commit_transaction(PATIENCE).unwrap();
    });
    assert_eq!(read(&address, "transactional"), written);

    proxy.set_faults(Faults::default());
    let metadata = writer(&address, "acks", "all").client().fetch_metadata(None, PATIENCE);
    let seen: BTreeSet<_> =
        metadata.unwrap().brokers().iter().map(|broker| format!("{}:{}", broker.host(), broker.port())).collect();
    assert_eq!(seen.len(), nodes);
    assert!(seen.is_disjoint(&cluster.bootstrap().into_iter().collect()), "{seen:?}");
}

#[test]
fn before_a_lone_node() {
    lost_acks_double_only_plain_writes(1);
}

#[test]
fn before_three_nodes() {
    lost_acks_double_only_plain_writes(3);
}

#[test]
fn writes_without_acks_pass() {
    let cluster = Cluster::start(options(1)).unwrap();
    let proxy = Proxy::start(Config::local(cluster.bootstrap())).unwrap();
    write(&writer(&proxy.address(), "acks", "all"), "t", 0..3);
    proxy.set_faults(Faults { lose_acks: 1.0, ..Faults::default() });
    write(&writer(&proxy.address(), "acks", "0"), "t", 3..100);
    eventually("all are stored", || read(&proxy.address(), "t") == Vec::from_iter(0..100));
    assert_eq!(proxy.counts().lost_acks, 0);
}
