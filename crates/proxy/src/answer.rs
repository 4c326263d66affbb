//! Puts the proxy's addresses into answers, in place of the brokers'.
//!
//! An answer that needs no change passes byte for byte. One that does loses the tagged fields that the
//! codec does not know. Clients must do without those anyway, and one of them might hold an address.

use bytes::Bytes;
use wire::{
    ErrorCode, Request,
    messages::{
        api_versions::ApiVersionsRequest, describe_cluster::DescribeClusterRequest, fetch::FetchRequest,
        find_coordinator::FindCoordinatorRequest, metadata::MetadataRequest, produce::ProduceRequest,
    },
};

use crate::{error::Closed, frame, request::Asked, versions};

/// The first versions that point to a partition's new leader (KIP-951).
const PRODUCE_WITH_ENDPOINTS: i16 = 10;
const FETCH_WITH_ENDPOINTS: i16 = 16;

/// `redirect` is given each broker's id, host and port, and changes the last two.
pub fn rewrite(
    Asked { key, version, .. }: Asked,
    frame: Bytes,
    mut redirect: impl FnMut(i32, &mut String, &mut i32) -> Result<(), Closed>,
) -> Result<Bytes, Closed> {
    macro_rules! redirect_each {
        ($brokers:expr, $id:ident) => {
            $brokers.iter_mut().try_for_each(|broker| redirect(broker.$id, &mut broker.host, &mut broker.port))
        };
    }
    match key {
        MetadataRequest::KEY => {
            edit::<MetadataRequest>(version, frame, |answer| redirect_each!(answer.brokers, node_id).map(|()| true))
        }
        DescribeClusterRequest::KEY => edit::<DescribeClusterRequest>(version, frame, |answer| {
            redirect_each!(answer.brokers, broker_id).map(|()| true)
        }),
        FindCoordinatorRequest::KEY => edit::<FindCoordinatorRequest>(version, frame, |answer| {
            redirect(answer.node_id, &mut answer.host, &mut answer.port)?;
            redirect_each!(answer.coordinators, node_id).map(|()| true)
        }),
        ProduceRequest::KEY if version >= PRODUCE_WITH_ENDPOINTS => edit::<ProduceRequest>(version, frame, |answer| {
            redirect_each!(answer.node_endpoints, node_id).map(|()| !answer.node_endpoints.is_empty())
        }),
        FetchRequest::KEY if version >= FETCH_WITH_ENDPOINTS => edit::<FetchRequest>(version, frame, |answer| {
            redirect_each!(answer.node_endpoints, node_id).map(|()| !answer.node_endpoints.is_empty())
        }),
        ApiVersionsRequest::KEY => narrow_versions(version, frame),
        _ => Ok(frame),
    }
}

fn narrow_versions(version: i16, frame: Bytes) -> Result<Bytes, Closed> {
    let narrow = |version| {
        edit::<ApiVersionsRequest>(version, frame.clone(), |answer| {
            let offered = answer.api_keys.clone();
            versions::narrow(&mut answer.api_keys);
            Ok(answer.api_keys != offered)
        })
    };
    if frame.get(4..6) == Some(&ErrorCode::UNSUPPORTED_VERSION.0.to_be_bytes()) {
        // Its layout should be the oldest. Whatever it is, the client will ask again.
        return Ok(narrow(0).unwrap_or_else(|_| frame.clone()));
    }
    narrow(version)
}

/// `change` says whether it changed anything.
fn edit<R: Request>(
    version: i16,
    frame: Bytes,
    change: impl FnOnce(&mut R::Response) -> Result<bool, Closed>,
) -> Result<Bytes, Closed> {
    let (correlation_id, mut answer) = wire::decode_response::<R>(version, frame.clone())?;
    if !change(&mut answer)? {
        return Ok(frame);
    }
    Ok(frame::encoded(|output| wire::encode_response::<R>(version, correlation_id, &answer, output)))
}
