//! Tests that run over every version of every message.

/// Calls the `check` that is in scope once for each of the requests given.
macro_rules! check_each {
    ($($module:ident::$request:ident,)*) => { $(check::<crate::messages::$module::$request>();)* };
}

mod hostile;
mod oracle;

use bytes::{Buf, Bytes};

use crate::codec::sample::{Sample, Seed};
use crate::messages::consumer_protocol::{
    ConsumerProtocolAssignment, ConsumerProtocolSubscription, Embedded, NEWEST_VERSION,
};
use crate::{Output, Request, RequestHeader, decode_request, decode_response, encode_request, encode_response};

const CORRELATION_ID: i32 = 7;
const CLIENT_ID: &str = "c";
const SEEDS: std::ops::Range<u64> = 0..16;

/// A request and a response of one version, and their frames less the length prefix.
struct Exchange<R: Request> {
    request: R,
    request_frame: Bytes,
    response: R::Response,
    response_frame: Bytes,
}

trait Sampled: Request<Response: Sample> + Sample {
    fn exchange(version: i16, seed: u64) -> Exchange<Self> {
        let request = Self::sample(Seed::new(version, seed));
        let response = Self::Response::sample(Seed::new(version, seed));
        let mut out = Output::default();
        encode_request(version, CORRELATION_ID, CLIENT_ID, &request, &mut out);
        encode_response::<Self>(version, CORRELATION_ID, &response, &mut out);
        let [request_frame, response_frame] = [(); 2].map(|()| {
            let length = out.get_u32();
            out.copy_to_bytes(length as usize)
        });
        assert!(out.is_empty());
        Exchange { request, request_frame, response, response_frame }
    }
}

impl<R: Request<Response: Sample> + Sample> Sampled for R {}

#[test]
fn every_version_round_trips() {
    fn check<R: Sampled>() {
        for (version, seed) in R::VERSIONS.flat_map(|v| SEEDS.map(move |seed| (v, seed))) {
            let Exchange { request, mut request_frame, response, response_frame } = R::exchange(version, seed);
            let header = RequestHeader {
                api_key: R::KEY,
                api_version: version,
                correlation_id: CORRELATION_ID,
                client_id: Some(CLIENT_ID.into()),
            };
            assert_eq!(RequestHeader::decode(&mut request_frame), Ok(header));
            assert_eq!(decode_request(version, request_frame), Ok(request), "v{version}");
            let decoded = decode_response::<R>(version, response_frame);
            assert_eq!(decoded, Ok((CORRELATION_ID, response)), "v{version}");
        }
    }
    with_every_request!(check_each);
}

#[test]
fn embedded_messages_round_trip_and_newer_ones_are_read() {
    fn check<M: Embedded + Sample>() {
        for version in 0..=NEWEST_VERSION {
            let message = M::sample(Seed::new(version, 0));
            assert_eq!(M::from_bytes(&message.to_bytes(version)), Ok((version, message)));
        }
        let message = M::sample(Seed::new(NEWEST_VERSION, 0));
        let newer = [&[0, 9], &message.to_bytes(9)[2..], b"a later field"].concat();
        assert_eq!(M::from_bytes(&newer.into()), Ok((9, message)));
        assert!(M::from_bytes(&Bytes::from_static(b"\xff\xff\0\0\0\0\0\0\0\0")).is_err());
    }
    check::<ConsumerProtocolSubscription>();
    check::<ConsumerProtocolAssignment>();
}
