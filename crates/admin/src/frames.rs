//! Requests and responses as frames without their length.

use bytes::{Buf, Bytes};
use wire::{Output, Request, messages::api_versions::ApiVersion};

pub const CLIENT_ID: &str = "semel";
pub const FOREIGN: &str = "it does not speak Kafka's protocol";

pub fn encode<R: Request>(version: i16, correlation_id: i32, request: &R) -> Bytes {
    let mut output = Output::default();
    wire::encode_request(version, correlation_id, CLIENT_ID, request, &mut output);
    output.advance(size_of::<u32>());
    output.copy_to_bytes(output.remaining())
}

pub fn decode<R: Request>(version: i16, correlation_id: i32, frame: Bytes) -> Option<R::Response> {
    let (answered, response) = wire::decode_response::<R>(version, frame).ok()?;
    (answered == correlation_id).then_some(response)
}

/// The newest version that both sides know.
pub fn shared_version<R: Request>(served: &[ApiVersion]) -> Option<i16> {
    let newest = match R::NAME {
        // Later versions name topics by id.
        "Fetch" => 12,
        "OffsetCommit" => 9,
        // Later versions ask about many groups, in other fields.
        "OffsetFetch" => 7,
        "FindCoordinator" => 3,
        _ => i16::MAX,
    };
    let api = served.iter().find(|api| api.api_key == R::KEY)?;
    R::VERSIONS.rev().find(|version| (api.min_version..=api.max_version.min(newest)).contains(version))
}
