//! Whole requests and responses: the length prefix, the headers and the body.

use std::ops::RangeInclusive;

use bytes::{Buf, Bytes};

use crate::codec::{DecodeError, Dialect, Field, Reader, Writer};
use crate::messages::api_versions::ApiVersionsRequest;
use crate::output::Output;

/// The request of one API, which names its response.
pub trait Request: Field {
    const KEY: i16;
    const NAME: &'static str;
    /// The versions that this crate reads and writes.
    const VERSIONS: RangeInclusive<i16>;
    /// The first version with compact lengths and tagged fields.
    const FLEXIBLE_FROM: Option<i16>;
    type Response: Field;
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RequestHeader {
    pub api_key: i16,
    pub api_version: i16,
    pub correlation_id: i32,
    pub client_id: Option<String>,
}

impl RequestHeader {
    /// Consumes a frame, given without its length prefix, up to and including the client id.
    /// Whether tagged fields follow depends on the API, so [`decode_request`] skips those.
    pub fn decode(frame: &mut Bytes) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(frame, Dialect::classic(0), 0);
        let header = Self {
            api_key: i16::decode(&mut reader)?,
            api_version: i16::decode(&mut reader)?,
            correlation_id: i32::decode(&mut reader)?,
            // Only a label, so one in another encoding is no reason to refuse the client.
            client_id: reader.string_bytes()?.map(|id| String::from_utf8_lossy(id).into_owned()),
        };
        frame.advance(frame.len() - reader.remaining());
        Ok(header)
    }
}

/// The most memory that decoding a request of this length may take.
///
/// The densest real requests, lists of very short names, grow about twentyfold. The cap admits a
/// Fetch of a million partitions. Records and other byte strings are shared, and cost nothing.
pub fn request_budget_bytes(frame_bytes: usize) -> usize {
    proportional_budget_bytes(frame_bytes).min(64 * 1024 * 1024)
}

pub(crate) fn proportional_budget_bytes(frame_bytes: usize) -> usize {
    frame_bytes.saturating_mul(32).saturating_add(4096)
}

/// Decodes what [`RequestHeader::decode`] left. Byte strings in the result are slices of `rest`.
///
/// Bytes after the body are ignored, as Kafka ignores them.
pub fn decode_request<R: Request>(version: i16, rest: Bytes) -> Result<R, DecodeError> {
    check_version::<R>(version)?;
    let mut reader = Reader::new(&rest, dialect::<R>(version), request_budget_bytes(rest.len()));
    reader.skip_tagged_fields()?;
    R::decode(&mut reader)
}

/// Appends a length-prefixed frame.
pub fn encode_response<R: Request>(version: i16, correlation_id: i32, response: &R::Response, out: &mut Output) {
    out.frame(|out| {
        let mut writer = Writer::new(out, dialect::<R>(version));
        correlation_id.encode(&mut writer);
        if response_header_has_tags::<R>() {
            writer.tag_count(0);
        }
        response.encode(&mut writer);
    });
}

/// Appends a length-prefixed frame.
pub fn encode_request<R: Request>(version: i16, correlation_id: i32, client_id: &str, request: &R, out: &mut Output) {
    out.frame(|out| {
        let mut header = Writer::new(out, Dialect::classic(version));
        R::KEY.encode(&mut header);
        version.encode(&mut header);
        correlation_id.encode(&mut header);
        header.string(client_id);
        let mut writer = Writer::new(out, dialect::<R>(version));
        writer.tag_count(0);
        request.encode(&mut writer);
    });
}

/// Decodes a frame, given without its length prefix, into its correlation id and body.
pub fn decode_response<R: Request>(version: i16, frame: Bytes) -> Result<(i32, R::Response), DecodeError> {
    check_version::<R>(version)?;
    let budget_bytes = proportional_budget_bytes(frame.len());
    let mut reader = Reader::new(&frame, dialect::<R>(version), budget_bytes);
    let correlation_id = i32::decode(&mut reader)?;
    if response_header_has_tags::<R>() {
        reader.skip_tagged_fields()?;
    }
    Ok((correlation_id, R::Response::decode(&mut reader)?))
}

fn check_version<R: Request>(version: i16) -> Result<(), DecodeError> {
    if R::VERSIONS.contains(&version) { Ok(()) } else { Err(DecodeError::UnsupportedVersion { api: R::NAME, version }) }
}

fn dialect<R: Request>(version: i16) -> Dialect {
    Dialect { version, flexible: R::FLEXIBLE_FROM.is_some_and(|first| version >= first) }
}

/// A client must be able to read ApiVersions' error code before any version is agreed.
fn response_header_has_tags<R: Request>() -> bool {
    R::KEY != ApiVersionsRequest::KEY
}
