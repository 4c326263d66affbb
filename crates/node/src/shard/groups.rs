//! Group requests that need more of the host than a call: offsets that belong to a transaction.

use std::sync::Arc;

use rules::{Refusal, groups::RequestContext, shard::Staging, transactions::ProducerIdentity};
use wire::messages::txn_offset_commit::TxnOffsetCommitRequest;

use super::Leading;
use crate::{
    Connection, InTransaction, Reply,
    context::Context,
    vouching::{Released, Vouched},
};

/// Who sent a group request.
#[derive(Debug, Clone, Default)]
pub struct Client {
    pub id: String,
    pub host: Arc<str>,
    pub request_version: i16,
}

impl Client {
    pub(super) fn context<'a>(&'a self, cx: &'a Context) -> RequestContext<'a> {
        RequestContext {
            now_ms: cx.node.now_ms,
            client_id: &self.id,
            client_host: &self.host,
            version: self.request_version,
            topics: &cx.node.view.catalog,
        }
    }
}

/// TxnOffsetCommit.
pub struct StageOffsets {
    pub client: Client,
    pub request: TxnOffsetCommitRequest,
    pub transaction: InTransaction,
    pub connection: Arc<Connection>,
    pub reply: Reply<Result<Staging, Refusal>>,
}

impl Leading {
    /// Each one is verified, because a shard does not keep producers' epochs as a partition does.
    pub(super) fn stage_offsets(&mut self, cx: &mut Context, stage: Box<StageOffsets>) {
        let producer = ProducerIdentity { id: stage.request.producer_id, epoch: stage.request.producer_epoch };
        match self.vouching.queue_of(producer.id) {
            Some(queue) => queue.push_back(stage),
            None => self.vouching.ask(cx, stage.transaction.clone(), producer, stage),
        }
    }

    pub(super) fn vouched(&mut self, cx: &mut Context, vouched: Vouched) {
        let Some(Released { outcome, first, behind }) = self.vouching.release(vouched) else { return };
        let StageOffsets { client, request, connection, reply, .. } = *first;
        let outcome =
            outcome.map(|serial| self.rules.stage_offsets(&client.context(cx), &request, serial, connection.id()));
        self.propose(cx);
        cx.reply(reply, outcome);
        behind.into_iter().for_each(|stage| self.stage_offsets(cx, stage));
    }
}
