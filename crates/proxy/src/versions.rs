//! Which APIs and versions may pass. One that might name a broker in a way that is not rewritten may not.

use wire::{
    Request,
    messages::{
        api_versions::{ApiVersion, ApiVersionsRequest},
        describe_cluster::DescribeClusterRequest,
        fetch::FetchRequest,
        find_coordinator::FindCoordinatorRequest,
        metadata::MetadataRequest,
        produce::ProduceRequest,
    },
};

/// The last API of Apache Kafka 4.4. Nothing is known of later ones, or of a vendor's own.
pub const LAST_KEY: i16 = 94;
const SHARE_FETCH: i16 = 78;
const SHARE_ACKNOWLEDGE: i16 = 79;

pub fn newest(key: i16) -> Option<i16> {
    Some(match key {
        ProduceRequest::KEY => *ProduceRequest::VERSIONS.end(),
        FetchRequest::KEY => *FetchRequest::VERSIONS.end(),
        MetadataRequest::KEY => *MetadataRequest::VERSIONS.end(),
        FindCoordinatorRequest::KEY => *FindCoordinatorRequest::VERSIONS.end(),
        DescribeClusterRequest::KEY => *DescribeClusterRequest::VERSIONS.end(),
        ApiVersionsRequest::KEY => *ApiVersionsRequest::VERSIONS.end(),
        // These name brokers, and the codec lacks them.
        SHARE_FETCH | SHARE_ACKNOWLEDGE => return None,
        _ => (0..=LAST_KEY).contains(&key).then_some(i16::MAX)?,
    })
}

/// Oldest versions stay as they are: those that the codec lacks name no broker.
pub fn narrow(offered: &mut Vec<ApiVersion>) {
    offered.retain_mut(|api| {
        newest(api.api_key).is_some_and(|newest| {
            api.max_version = api.max_version.min(newest);
            api.min_version <= api.max_version
        })
    });
}
