//! Reads as much of a request as tells what its answer needs.

use bytes::{Buf, Bytes};
use wire::{
    DecodeError, Request, RequestHeader,
    messages::{
        api_versions::ApiVersionsRequest, end_txn::EndTxnRequest, offset_commit::OffsetCommitRequest,
        produce::ProduceRequest, txn_offset_commit::TxnOffsetCommitRequest,
    },
};

use crate::{error::Closed, versions};

const SASL_HANDSHAKE: i16 = 17;
const SASL_AUTHENTICATE: i16 = 36;

#[derive(Debug, Clone, Copy)]
pub struct Asked {
    pub key: i16,
    pub version: i16,
    pub correlation_id: i32,
    /// All but a Produce with `acks=0`.
    pub is_answered: bool,
}

impl Asked {
    /// Also gives the frame to send on.
    pub fn read(frame: Bytes) -> Result<(Self, Bytes), Closed> {
        let mut body = frame.clone();
        let RequestHeader { api_key: key, api_version: version, correlation_id, .. } =
            RequestHeader::decode(&mut body)?;
        let asked = Self { key, version, correlation_id, is_answered: true };
        if versions::newest(key).is_none_or(|newest| version > newest) {
            if key != ApiVersionsRequest::KEY {
                return Err(Closed::NotOffered { key, version });
            }
            // Every broker refuses this version, in the oldest layout, and the client then asks for one that passes.
            return Ok((asked, [&frame[..2], &i16::MAX.to_be_bytes(), &frame[4..]].concat().into()));
        }
        let is_answered = key != ProduceRequest::KEY || acks(version, body)? != 0;
        Ok((Self { is_answered, ..asked }, frame))
    }

    pub fn is_acknowledged(&self) -> bool {
        matches!(
            self.key,
            ProduceRequest::KEY | EndTxnRequest::KEY | OffsetCommitRequest::KEY | TxnOffsetCommitRequest::KEY
        )
    }

    /// Clients take a failure here for an old broker or a wrong password, and some give up.
    pub fn is_greeting(&self) -> bool {
        matches!(self.key, ApiVersionsRequest::KEY | SASL_HANDSHAKE | SASL_AUTHENTICATE)
    }

    /// After the first version of the handshake, SASL's tokens travel in frames that have no header.
    pub fn starts_bare_tokens(&self) -> bool {
        (self.key, self.version) == (SASL_HANDSHAKE, 0)
    }
}

fn acks(version: i16, mut body: Bytes) -> Result<i16, DecodeError> {
    if version < *ProduceRequest::VERSIONS.start() {
        return body.try_get_i16().map_err(|_| DecodeError::Truncated);
    }
    Ok(wire::decode_request::<ProduceRequest>(version, body)?.acks)
}

/// The number of tokens depends on the mechanism, but none starts with a small key and a small version.
pub fn is_bare_token(frame: &[u8]) -> bool {
    !matches!(*frame, [0, key, 0, ..b' ', ..] if i16::from(key) <= versions::LAST_KEY)
}
