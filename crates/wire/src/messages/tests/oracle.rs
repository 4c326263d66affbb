//! Compares every version with another implementation: the `kafka-protocol` crate, or where that
//! lacks the version, frames that Kafka's Java classes have confirmed.
//!
//! The crate allocates on a client's word, so it must only ever see well-formed frames.

use std::collections::BTreeSet;
use std::fmt::Debug;

use bytes::{Bytes, BytesMut};
use kafka_protocol::messages as theirs;
use kafka_protocol::protocol::{self, Decodable, Encodable, HeaderVersion};

use super::{SEEDS, Sampled};

const JAVA_FRAMES: &str = include_str!("java_frames.txt");

#[test]
fn every_version_agrees_with_another_implementation() {
    macro_rules! check_all {
        ($($module:ident::$request:ident,)*) => {
            $(check::<crate::messages::$module::$request, theirs::$request>();)*
        };
    }
    with_every_request!(check_all);
}

fn check<Ours: Sampled, Theirs: protocol::Request<Response: Debug> + Debug>() {
    assert_eq!(Ours::KEY, Theirs::KEY);
    for version in Ours::VERSIONS {
        if !(Theirs::VERSIONS.min..=Theirs::VERSIONS.max).contains(&version) {
            let ours = Ours::exchange(version, 0);
            let (request, response) = (ours.request_frame, ours.response_frame);
            let line = format!("{} {version} {request:x} {response:x}", Ours::NAME);
            assert!(JAVA_FRAMES.lines().any(|known| known == line), "not confirmed: {line}");
            continue;
        }
        for seed in SEEDS {
            let ours = Ours::exchange(version, seed);
            compare::<theirs::RequestHeader, Theirs>(version, ours.request_frame, &ours.request);
            compare::<theirs::ResponseHeader, Theirs::Response>(version, ours.response_frame, &ours.response);
        }
    }
}

/// The oracle must write the frame back unchanged, having found each value under the same name.
fn compare<Header, Body>(version: i16, frame: Bytes, ours: &impl Debug)
where
    Header: Decodable + Encodable,
    Body: Decodable + Encodable + HeaderVersion + Debug,
{
    let context = format!("{} v{version}", std::any::type_name::<Body>());
    let (mut unread, mut rewritten) = (frame.clone(), BytesMut::new());
    let header = Header::decode(&mut unread, Body::header_version(version)).expect(&context);
    let body = Body::decode(&mut unread, version).expect(&context);
    header.encode(&mut rewritten, Body::header_version(version)).expect(&context);
    body.encode(&mut rewritten, version).expect(&context);
    assert_eq!(rewritten, frame, "{context}");

    let theirs = named_values(&body);
    for (name, value) in named_values(ours) {
        // A field from a version that the oracle lacks has no counterpart.
        let comparable = theirs.iter().any(|(known, _)| *known == name);
        let agreed = !comparable || theirs.contains(&(name.clone(), value));
        assert!(agreed, "{context}: {name} differs\n{ours:?}\n{body:?}");
    }
}

/// Each field's name and first plain value, without the wrappers that only one side has.
fn named_values(message: &impl Debug) -> BTreeSet<(String, String)> {
    let text = format!("{message:?}").replace("ERROR_", "").replace("NONE", "0");
    text.split([',', '{', '}'])
        .filter_map(|field| {
            let (name, value) = field.trim().split_once(": ")?;
            let value = value.rsplit(['(', '[']).next()?.trim_end_matches([')', ']']);
            let is_struct = value != "None" && value.starts_with(char::is_uppercase);
            (!is_struct && !value.is_empty()).then(|| (name.to_owned(), value.to_owned()))
        })
        .collect()
}
