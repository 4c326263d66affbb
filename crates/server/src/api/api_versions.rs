//! ApiVersions.

use wire::{
    ErrorCode, Output, Request, RequestHeader,
    messages::{api_versions::*, produce::ProduceRequest},
};

use super::{Call, Close, SERVED, Serve, features::FEATURES};

/// A client learns from this refusal which version to try instead.
pub fn answer_too_new(header: &RequestHeader, output: &mut Output) -> bool {
    let versions = ApiVersionsRequest::VERSIONS;
    let is_too_new = header.api_key == ApiVersionsRequest::KEY && !versions.contains(&header.api_version);
    if is_too_new {
        let own = ApiVersion { api_key: header.api_key, min_version: *versions.start(), max_version: *versions.end() };
        let response = ApiVersionsResponse { api_keys: vec![own], ..refusal(ErrorCode::UNSUPPORTED_VERSION) };
        wire::encode_response::<ApiVersionsRequest>(0, header.correlation_id, &response, output);
    }
    is_too_new
}

fn refusal(error_code: ErrorCode) -> ApiVersionsResponse {
    ApiVersionsResponse { error_code, ..Default::default() }
}

fn is_software_label(label: &str) -> bool {
    let is_end = |character: char| character.is_ascii_alphanumeric();
    label.starts_with(is_end)
        && label.ends_with(is_end)
        && label.chars().all(|inner| is_end(inner) || "-.".contains(inner))
}

impl Serve for ApiVersionsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<ApiVersionsResponse, Close> {
        let broker = call.broker();
        let is_labelled =
            is_software_label(&self.client_software_name) && is_software_label(&self.client_software_version);
        if (call.version() >= 3 && !is_labelled) || self.cluster_id.is_some() != (self.node_id != -1) {
            return Ok(refusal(ErrorCode::INVALID_REQUEST));
        }
        if self.cluster_id.is_some_and(|meant| meant != broker.cluster_id || self.node_id != broker.node_id) {
            return Ok(refusal(ErrorCode::REBOOTSTRAP_REQUIRED));
        }
        // Versions 0 to 2 are not served, but older librdkafka compresses only if they are advertised.
        let produce = (ProduceRequest::KEY, 0..=*ProduceRequest::VERSIONS.end());
        let api_keys = [&produce].into_iter().chain(SERVED).map(|(api_key, versions)| ApiVersion {
            api_key: *api_key,
            min_version: *versions.start(),
            max_version: *versions.end(),
        });
        let supported = |(name, level): (&str, i16)| SupportedFeatureKey {
            name: name.into(),
            min_version: level,
            max_version: level,
        };
        let finalized = |(name, level): (&str, i16)| FinalizedFeatureKey {
            name: name.into(),
            min_version_level: level,
            max_version_level: level,
        };
        Ok(ApiVersionsResponse {
            api_keys: api_keys.collect(),
            supported_features: FEATURES.map(supported).into(),
            finalized_features_epoch: 0,
            finalized_features: FEATURES.map(finalized).into(),
            ..Default::default()
        })
    }
}
