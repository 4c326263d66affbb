//! The feature levels, which choose a client's protocols, and UpdateFeatures. Each has one level that is served.

use rules::Refusal;
use wire::{ErrorCode, messages::update_features::*};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    controller::code_and_message,
    repeated,
};

/// Kafka's 4.4-IV2. Web UIs read from it which release's requests they may send.
const METADATA_VERSION: i16 = 33;
pub const FEATURES: [(&str, i16); 3] =
    [("group.version", 1), ("metadata.version", METADATA_VERSION), ("transaction.version", 2)];

fn check(update: &FeatureUpdateKey) -> Result<(), Refusal> {
    let refused = |message| Err(Refusal::new(ErrorCode::INVALID_UPDATE_VERSION, message));
    match (FEATURES.iter().find(|(name, _)| *name == update.feature), update.max_version_level) {
        (Some((name, level)), wanted) if wanted != *level => {
            refused(format!("{name} cannot be {wanted}: this release of Semel serves level {level} alone"))
        }
        (None, wanted) if wanted != 0 => refused(format!("Semel lacks the feature {:.100}", update.feature)),
        _ => Ok(()),
    }
}

impl Serve for UpdateFeaturesRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<UpdateFeaturesResponse, Close> {
        let updates = self.feature_updates;
        let outcome = match repeated(updates.iter().map(|update| &update.feature)).is_empty() {
            true => updates.iter().try_for_each(check),
            false => Err(Refusal::new(ErrorCode::INVALID_REQUEST, "a feature is named twice")),
        };
        let outcome = call.peer.authorize(Operation::Alter, Resource::Cluster).and(outcome);
        // As in Kafka, one refusal is that of the whole request.
        let accepted = updates.into_iter().filter(|_| outcome.is_ok());
        let results = accepted
            .map(|update| UpdatableFeatureResult { feature: update.feature, error_message: None, ..Default::default() })
            .collect();
        let (error_code, error_message) = code_and_message(outcome);
        Ok(UpdateFeaturesResponse { error_code, error_message, results, throttle_time_ms: 0 })
    }
}
