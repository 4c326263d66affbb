use wire::messages::{describe_cluster::*, fetch, find_coordinator::*, metadata::*, produce};

use super::*;

/// The given struct, for broker 5 at this port.
macro_rules! at {
    ($port:expr, $id:ident, $($kind:ident)::+) => {
        $($kind)::+ { $id: 5, host: "127.0.0.1".into(), port: $port, ..Default::default() }
    };
}

fn announce(link: &Link, broker: &Broker) -> i32 {
    let brokers = vec![MetadataResponseBroker {
        host: "localhost".into(),
        ..at!(broker.port(), node_id, MetadataResponseBroker)
    }];
    let heard = link.exchange(12, &MetadataRequest::default(), &MetadataResponse { brokers, ..Default::default() });
    let [broker] = &heard.unwrap().brokers[..] else { panic!("one broker was announced") };
    assert_eq!(broker.host, "127.0.0.1");
    broker.port
}

#[test]
fn every_version_of_every_answer_that_names_a_broker_names_the_proxy() {
    let ((seed, proxy), real) = (Broker::behind_proxy(), Broker::new());
    let link = seed.link(&proxy.address());
    let proxy_port = announce(&link, &real);
    assert_ne!(proxy_port, real.port());

    macro_rules! check {
        ($request:expr, $versions:expr, |$port:ident| $response:expr) => {
            for version in $versions {
                let response = |$port| $response;
                let heard = link.exchange(version, &$request, &response(real.port()));
                assert_eq!(heard, Some(response(proxy_port)), "v{version}");
            }
        };
    }
    check!(MetadataRequest::default(), MetadataRequest::VERSIONS, |port| MetadataResponse {
        brokers: vec![at!(port, node_id, MetadataResponseBroker)],
        ..Default::default()
    });
    check!(DescribeClusterRequest::default(), DescribeClusterRequest::VERSIONS, |port| DescribeClusterResponse {
        brokers: vec![at!(port, broker_id, DescribeClusterBroker)],
        ..Default::default()
    });
    check!(FindCoordinatorRequest::default(), 0..=3, |port| at!(port, node_id, FindCoordinatorResponse));
    let nobody = Coordinator { node_id: -1, port: -1, ..Default::default() };
    check!(FindCoordinatorRequest::default(), 4..=*FindCoordinatorRequest::VERSIONS.end(), |port| {
        let coordinators = vec![at!(port, node_id, Coordinator), nobody.clone()];
        FindCoordinatorResponse { coordinators, ..Default::default() }
    });
    check!(produce(-1), 10..=*ProduceRequest::VERSIONS.end(), |port| produce::ProduceResponse {
        node_endpoints: vec![at!(port, node_id, produce::NodeEndpoint)],
        ..Default::default()
    });
    check!(fetch::FetchRequest::default(), 16..=*fetch::FetchRequest::VERSIONS.end(), |port| fetch::FetchResponse {
        node_endpoints: vec![at!(port, node_id, fetch::NodeEndpoint)],
        ..Default::default()
    });
    real.link(&format!("127.0.0.1:{proxy_port}")).pass_request(&request(9, 1, &produce(-1)));
}

#[test]
fn a_broker_that_moves_keeps_its_port_and_its_clients_follow() {
    let ((seed, proxy), old, new) = (Broker::behind_proxy(), Broker::new(), Broker::new());
    let link = seed.link(&proxy.address());
    let port = announce(&link, &old);
    let stale = old.link(&format!("127.0.0.1:{port}"));
    assert_eq!(announce(&link, &new), port);

    stale.client.send(&request(9, 1, &produce(-1)));
    assert_eq!((stale.broker.receive(), stale.client.receive()), (None, None));
    new.link(&format!("127.0.0.1:{port}")).pass_request(&request(9, 1, &produce(-1)));

    // It stands in for a bootstrap broker that has gone.
    drop(seed);
    new.link(&proxy.address()).pass_request(&request(9, 1, &produce(-1)));
}

#[test]
fn an_answer_that_names_no_broker_keeps_its_unknown_tags() {
    let (broker, proxy) = Broker::behind_proxy();
    let link = broker.link(&proxy.address());
    link.pass_request(&request(13, 7, &produce(-1)));
    let plain = answer::<ProduceRequest>(13, 7, &Default::default());
    let tagged = [&plain[..plain.len() - 1], &[1, 99, 2, b'h', b'i']].concat();
    assert_eq!(link.pass_answer(&tagged).unwrap(), tagged);
}
