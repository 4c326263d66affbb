//! Holds back the batches of new producers past their principal's bound, however they came by their ids.

use rules::Refusal;
use wire::ErrorCode;

use super::check::{Fit, Refused};
use crate::{
    api::{
        Peer,
        throttling::{Allowance, ProducerName},
    },
    clock::now_ms,
};

pub async fn hold_back(peer: &Peer, allowance: Allowance<'_>, batches: &mut [Result<Fit, Refused>]) {
    for checked in batches {
        let Ok(Fit { group, batch, .. }) = checked else { continue };
        let (group, header, id) = (*group, batch.header, batch.header.producer_id);
        // A coordinator vouches for a transactional producer, which was counted when it got its id.
        if id < 0 || header.is_transactional() {
            continue;
        }
        let is_live = async {
            peer.broker
                .engine
                .inspect(group, move |partition| partition.committed.producers().contains_key(&id))
                .await
                .ok()
        };
        if allowance.admit(ProducerName::Id(id), is_live).await.is_err() {
            // Every client sends the batch again on this code. librdkafka gives up on THROTTLING_QUOTA_EXCEEDED.
            let message = "the principal is past its rate of new producer ids. Reuse producers, or raise the rate";
            let refusal = Refusal::new(ErrorCode::NOT_ENOUGH_REPLICAS, message);
            peer.connection.gaps().refused(group.0, &header, &refusal, now_ms());
            *checked = Err(refusal.into());
        }
    }
}
