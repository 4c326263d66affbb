//! Any frame is refused, or decodes to a request that survives a round trip.

#![no_main]

use bytes::{Buf, Bytes};
use wire::messages::consumer_protocol::{ConsumerProtocolAssignment, ConsumerProtocolSubscription, Embedded};
use wire::messages::{Visitor, visit_all};
use wire::{Output, Request, RequestHeader, decode_request, encode_request};

struct RoundTrip {
    header: RequestHeader,
    rest: Bytes,
}

impl Visitor for RoundTrip {
    fn visit<R: Request>(&mut self) {
        if R::KEY != self.header.api_key {
            return;
        }
        let version = self.header.api_version;
        let Ok(request) = decode_request::<R>(version, self.rest.clone()) else {
            return;
        };
        let mut out = Output::default();
        encode_request(version, 0, "", &request, &mut out);
        let length = out.get_u32();
        let mut frame = out.copy_to_bytes(length as usize);
        RequestHeader::decode(&mut frame).unwrap();
        assert_eq!(decode_request(version, frame), Ok(request));
    }
}

fn round_trip_embedded<M: Embedded>(bytes: &Bytes) {
    if let Ok((version, message)) = M::from_bytes(bytes) {
        assert_eq!(M::from_bytes(&message.to_bytes(version)).unwrap().1, message);
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut rest = Bytes::copy_from_slice(input);
    round_trip_embedded::<ConsumerProtocolSubscription>(&rest);
    round_trip_embedded::<ConsumerProtocolAssignment>(&rest);
    if let Ok(header) = RequestHeader::decode(&mut rest) {
        visit_all(&mut RoundTrip { header, rest });
    }
});
