use wire::{
    ErrorCode,
    messages::api_versions::{ApiVersion, ApiVersionsResponse},
};

use super::*;

fn offering(apis: &[(i16, i16, i16)]) -> ApiVersionsResponse {
    let api_keys =
        apis.iter().map(|&(api_key, min_version, max_version)| ApiVersion { api_key, min_version, max_version });
    ApiVersionsResponse { api_keys: api_keys.collect(), ..Default::default() }
}

#[test]
fn versions_that_might_hide_an_address_are_neither_offered_nor_passed() {
    let (broker, proxy) = Broker::behind_proxy();
    let link = broker.link(&proxy.address());
    let offered = offering(&[(0, 0, 99), (1, 90, 99), (3, 0, 9), (12, 0, 99), (78, 1, 2), (10_000, 0, 0)]);
    let narrowed = offering(&[(0, 0, *ProduceRequest::VERSIONS.end()), (3, 0, 9), (12, 0, 99)]);
    for version in ApiVersionsRequest::VERSIONS {
        assert_eq!(link.exchange(version, &ApiVersionsRequest::default(), &offered).as_ref(), Some(&narrowed));
    }
    link.client.send(&raw_request(3, 99, 1, &[]));
    assert_eq!(link.broker.receive(), None);
}

#[test]
fn a_client_newer_than_the_proxy_is_told_to_ask_again() {
    let (broker, proxy) = Broker::behind_proxy();
    let link = broker.link(&proxy.address());
    link.client.send(&raw_request(18, 20, 1, &[0]));
    assert_eq!(link.broker.receive().unwrap(), raw_request(18, i16::MAX, 1, &[0]));
    let refusal = |newest| {
        let refusal =
            ApiVersionsResponse { error_code: ErrorCode::UNSUPPORTED_VERSION, ..offering(&[(18, 0, newest)]) };
        answer::<ApiVersionsRequest>(0, 1, &refusal)
    };
    assert_eq!(link.pass_answer(&refusal(20)), Some(refusal(*ApiVersionsRequest::VERSIONS.end())));
}

#[test]
fn unanswered_writes_of_any_age_arrive_even_if_the_client_leaves() {
    let (broker, proxy) = Broker::behind_proxy();
    let link = broker.link(&proxy.address());
    link.pass_request(&raw_request(0, 2, 1, &[0; 10]));
    link.pass_request(&request(3, 2, &produce(0)));
    assert!(link.exchange(9, &produce(-1), &Default::default()).is_some());

    let last = request(13, 8, &produce(0));
    link.client.send(&last);
    drop(link.client);
    assert_eq!((link.broker.receive(), link.broker.receive()), (Some(last), None));
}

#[test]
fn bare_sasl_tokens_pass_and_rewriting_resumes_after_them() {
    let (broker, proxy) = Broker::behind_proxy();
    let link = broker.link(&proxy.address());
    link.pass_request(&raw_request(17, 0, 1, b"\0\x05PLAIN"));
    assert!(link.pass_answer(&[0, 0, 0, 1, 0, 0, 0, 0, 0, 0]).is_some());
    for token in [&b"\0Alice\0secret"[..], b"\0A\0secret", b"n,,n=alice,r=nonce", b"", b"\x01"] {
        link.pass_request(token);
        assert_eq!(link.pass_answer(token).unwrap(), token);
    }
    let heard = link.exchange(0, &ApiVersionsRequest::default(), &offering(&[(78, 1, 2)]));
    assert_eq!(heard, Some(offering(&[])));
}

#[test]
fn other_protocols_and_huge_frames_close_only_their_own_connection() {
    let (broker, proxy) = Broker::behind_proxy();
    let sound = broker.link(&proxy.address());
    for start in [&b"\x16\x03\x01\x02"[..], b"GET ", b"\x10\0\0\x01", b"\xff\xff\xff\xff", b"\0\0\0\x01x"] {
        let link = broker.link(&proxy.address());
        (&link.client.0).write_all(start).unwrap();
        assert_eq!((link.broker.receive(), link.client.receive()), (None, None));
    }
    assert!(sound.exchange(9, &produce(-1), &Default::default()).is_some());
}

#[test]
fn a_broker_that_speaks_tls_is_refused_at_the_start() {
    let broker = Broker::new();
    let config = broker.config();
    let starting = thread::spawn(|| Proxy::start(config).err().unwrap().to_string());
    let probe = broker.accept();
    (&probe.0).write_all(b"\x15\x03\x03\0\x02\x02\x50").unwrap();
    let said = starting.join().unwrap();
    assert!(said.contains("it speaks TLS, which cannot pass"), "{said}");
}
