use std::time::Instant;

use semel_proxy::{Counts, Faults};
use wire::messages::{
    end_txn::EndTxnRequest, heartbeat::HeartbeatRequest, offset_commit::OffsetCommitRequest,
    txn_offset_commit::TxnOffsetCommitRequest,
};

use super::*;

#[test]
fn only_acknowledgements_are_lost_and_only_once_the_broker_has_given_them() {
    let (broker, proxy) = Broker::behind_proxy();
    proxy.set_faults(Faults { lose_acks: 1.0, ..Faults::default() });
    let link = || broker.link(&proxy.address());
    assert_eq!(link().exchange(9, &produce(1), &Default::default()), None);
    assert_eq!(link().exchange(3, &EndTxnRequest::default(), &Default::default()), None);
    assert_eq!(link().exchange(3, &OffsetCommitRequest::default(), &Default::default()), None);
    assert_eq!(link().exchange(3, &TxnOffsetCommitRequest::default(), &Default::default()), None);

    let link = link();
    link.pass_request(&request(9, 1, &produce(0)));
    assert!(link.exchange(3, &HeartbeatRequest::default(), &Default::default()).is_some());
    link.pass_request(&request(9, 2, &produce(-1)));
    assert_eq!(proxy.counts(), Counts { requests: 7, lost_acks: 4, delays: 0, cuts: 0 });
}

#[test]
fn a_cut_request_never_arrives_and_greetings_are_spared() {
    let (broker, proxy) = Broker::behind_proxy();
    proxy.set_faults(Faults { cut: 1.0, ..Faults::default() });
    let [link, idle] = [(); 2].map(|()| broker.link(&proxy.address()));
    for link in [&link, &idle] {
        assert!(link.exchange(3, &ApiVersionsRequest::default(), &Default::default()).is_some());
    }
    link.client.send(&request(9, 1, &produce(-1)));
    assert_eq!((link.broker.receive(), link.client.receive()), (None, None));

    assert_eq!(proxy.cut_connections(), 1);
    assert_eq!((idle.broker.receive(), idle.client.receive()), (None, None));
    assert_eq!(proxy.counts().cuts, 2);
}

#[test]
fn delays_take_time_and_keep_the_order_of_a_pipeline() {
    let (broker, proxy) = Broker::behind_proxy();
    proxy.set_faults(Faults { delay: 1.0, longest_delay: Duration::from_millis(10), ..Faults::default() });
    let (link, started) = (broker.link(&proxy.address()), Instant::now());
    let requests: Vec<_> = (0..100).map(|id| request(9, id, &produce(-1))).collect();
    let answers: Vec<_> = (0..100).map(|id| answer::<ProduceRequest>(9, id, &Default::default())).collect();
    for (from, to, frames) in [(&link.client, &link.broker, requests), (&link.broker, &link.client, answers)] {
        frames.iter().for_each(|frame| from.send(frame));
        frames.into_iter().for_each(|frame| assert_eq!(to.receive(), Some(frame)));
    }
    // Half a second on average, from which this is ten standard deviations.
    assert!(started.elapsed() > Duration::from_millis(200));
    assert_eq!(proxy.counts().delays, 100);
}

#[test]
fn dropping_the_proxy_closes_everything() {
    let (broker, proxy) = Broker::behind_proxy();
    let link = broker.link(&proxy.address());
    drop(proxy);
    assert_eq!((link.broker.receive(), link.client.receive()), (None, None));
}
