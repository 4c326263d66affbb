//! All that can be held against a Produce request without asking its partitions.

use bytes::Bytes;
use node::{Connection, TopicView};
use rules::{
    Refusal,
    controller::is_internal_topic,
    dedup::{Identified, MAX_IDS_PER_REQUEST, Policy},
    settings::{Settings, TimestampType},
};
use store::GroupId;
use uuid::Uuid;
use wire::{
    ErrorCode,
    batch::{self, BatchHeader, Codec, Limits, ValidBatch},
    messages::produce::ProduceRequest,
};

use super::FIRST_WITH_TOPIC_IDS;
use crate::{
    api::{
        Peer,
        access::{Operation, Resource},
        partitions::{find_partition, find_topic, off_thread},
    },
    clock::now_ms,
};

const FIRST_WITH_ZSTD: i16 = 7;
/// A request with more than this, before or after decompressing, is checked away from the workers.
const INLINE_COMPRESSED_BYTES: usize = 8 << 10;
const INLINE_DECOMPRESSED_BYTES: usize = 128 << 10;
const MAX_DECOMPRESSED_BYTES: usize = 1 << 30;

type Unchecked = Result<Sent, Refusal>;
type Checked = Result<Fit, Refused>;

/// One partition's records, and what they must meet.
struct Sent {
    topic_id: Uuid,
    group: GroupId,
    records: Option<Bytes>,
    limits: Limits,
    codec: Option<Codec>,
    policy: Option<Policy>,
    /// The partition, and how many its topic has.
    place: (u32, u32),
}

impl Sent {
    fn changes_codec(&self) -> bool {
        let sent = || BatchHeader::parse(self.records.as_ref()?).ok()?.codec().ok();
        self.codec.is_some() && self.codec != sent()
    }
}

pub struct Fit {
    pub topic_id: Uuid,
    pub partition: i32,
    pub group: GroupId,
    pub batch: ValidBatch,
    pub identified: Option<Identified>,
}

pub struct Refused {
    pub refusal: Refusal,
    /// Those at fault, by their place in the batch, and why.
    pub records: Vec<(i32, String)>,
}

impl From<Refusal> for Refused {
    fn from(refusal: Refusal) -> Self {
        Self { refusal, records: Vec::new() }
    }
}

/// Takes the records out of the request, and validates each partition's.
pub async fn check(peer: &Peer, version: i16, request: &mut ProduceRequest) -> Vec<Checked> {
    let records = request.topic_data.iter().flat_map(|topic| &topic.partition_data);
    let headers: Vec<_> = records.filter_map(|data| BatchHeader::parse(data.records.as_ref()?).ok()).collect();
    let whole_request = check_request(peer, request, &headers);
    let (view, now_ms) = (peer.broker.engine.view(), now_ms());
    let mut unchecked = Vec::with_capacity(headers.len());
    for data in &mut request.topic_data {
        let id = (version >= FIRST_WITH_TOPIC_IDS).then_some(data.topic_id);
        let mut topic = peer.authorize_topic(Operation::Write, &view, &data.name, id);
        if is_internal_topic(&data.name) && !topic.as_ref().is_err_and(is_denial) {
            topic = Err(Refusal::new(ErrorCode::INVALID_TOPIC_EXCEPTION, "clients cannot write to an internal topic"));
        }
        let topic = whole_request.clone().and(topic);
        unchecked.extend(data.partition_data.iter_mut().map(|partition| {
            let records = partition.records.take();
            let group = find_partition(&topic, partition.index).inspect_err(|refusal| {
                let records = records.as_deref().unwrap_or_default();
                // The ACLs may allow the next batch.
                if is_denial(refusal)
                    && let Ok(group) = find_partition(&find_topic(&view, &data.name, id), partition.index)
                {
                    return note_gap(&peer.connection, group, records, refusal);
                }
                // In a cluster, the client may have heard of the partition from a node that is ahead of this one.
                let header = BatchHeader::parse(records).ok();
                if let Some(header) = header.filter(|_| view.catalog.nodes().len() > 1) {
                    peer.connection.gaps().refused_as_unknown(&header, now_ms);
                }
            })?;
            let TopicView { topic, settings } = &**topic.clone()?;
            let (limits, policy) = (limits(settings, version, now_ms), Policy::of(settings));
            let place = (partition.index as u32, topic.partitions.len() as u32);
            Ok(Sent { topic_id: topic.id, group, records, limits, codec: settings.codec, policy, place })
        }));
    }
    let compressed_bytes: usize =
        headers.iter().filter(|header| header.is_compressed()).map(BatchHeader::total_bytes).sum();
    let mut budget_bytes = INLINE_DECOMPRESSED_BYTES;
    let is_light = compressed_bytes <= INLINE_COMPRESSED_BYTES && !unchecked.iter().flatten().any(Sent::changes_codec);
    let inline = is_light.then(|| validate_all(&unchecked, &mut budget_bytes));
    let (unchecked, checked) = match inline.filter(|_| budget_bytes > 0) {
        Some(checked) => (unchecked, checked),
        None => {
            off_thread(|| {
                let checked = validate_all(&unchecked, &mut { MAX_DECOMPRESSED_BYTES });
                (unchecked, checked)
            })
            .await
        }
    };
    for (unchecked, checked) in unchecked.iter().zip(&checked) {
        if let (Ok(Sent { topic_id, group, records: Some(records), policy, .. }), Err(refused)) = (unchecked, checked) {
            note_gap(&peer.connection, *group, records, &refused.refusal);
            if let Some(found) = view.topic(*topic_id).filter(|_| policy.is_some() && !refused.records.is_empty()) {
                // librdkafka shows its users only the code, and the cure is in the message.
                let (topic, client, cause) =
                    (&found.topic.name, peer.host.trim_start_matches('/'), &refused.refusal.message);
                peer.logs_refusal.call_once(|| tracing::warn!(topic, client, "refusing a batch, because {cause}"));
            }
        }
    }
    checked
}

fn is_denial(refusal: &Refusal) -> bool {
    matches!(refusal.code, ErrorCode::TOPIC_AUTHORIZATION_FAILED | ErrorCode::TRANSACTIONAL_ID_AUTHORIZATION_FAILED)
}

fn check_request(peer: &Peer, request: &ProduceRequest, headers: &[BatchHeader]) -> Result<(), Refusal> {
    if let Some(id) = request.transactional_id.as_ref().filter(|_| headers.iter().any(BatchHeader::is_transactional)) {
        peer.authorize(Operation::Write, Resource::TransactionalId(id))?;
    }
    let mut producers = headers
        .iter()
        .filter(|header| header.is_transactional())
        .map(|header| (header.producer_id, header.producer_epoch));
    let (code, message) = match producers.next() {
        Some(_) if request.transactional_id.is_none() => {
            (ErrorCode::TRANSACTIONAL_ID_AUTHORIZATION_FAILED, "a transactional batch needs a transactional id")
        }
        _ if !(-1..=1).contains(&request.acks) => (ErrorCode::INVALID_REQUIRED_ACKS, "acks must be -1, 0 or 1"),
        Some(first) if producers.any(|other| other != first) => {
            (ErrorCode::INVALID_PRODUCER_ID_MAPPING, "the transactional batches differ in producer id or epoch")
        }
        _ => return Ok(()),
    };
    Err(Refusal::new(code, message))
}

fn limits(settings: &Settings, version: i16, now_ms: i64) -> Limits {
    let timestamps = now_ms.saturating_sub(settings.timestamp_before_max_ms)
        ..=now_ms.saturating_add(settings.timestamp_after_max_ms);
    Limits {
        max_batch_bytes: settings.max_batch_bytes as usize,
        segment_bytes: settings.segment_bytes as usize,
        require_keys: settings.cleanup_policy.compact,
        allow_zstd: version >= FIRST_WITH_ZSTD,
        timestamps: (settings.timestamp_type == TimestampType::CreateTime).then_some(timestamps),
    }
}

fn validate_all(unchecked: &[Unchecked], budget_bytes: &mut usize) -> Vec<Checked> {
    let mut id_allowance = MAX_IDS_PER_REQUEST;
    let validate = |unchecked: &Unchecked| {
        let Sent { topic_id, group, records, limits, codec, policy, place } =
            unchecked.as_ref().map_err(Refusal::clone)?;
        let batch = batch::validate_within(records.clone(), limits, budget_bytes).and_then(|batch| match codec {
            Some(codec) => batch.in_codec(*codec, limits, budget_bytes),
            None => Ok(batch),
        });
        let batch = batch.map_err(|error| Refused {
            refusal: Refusal::new(error.code(), error.to_string()),
            records: error.by_record().map(|(index, fault)| (index, fault.to_string())).collect(),
        })?;
        let identified = policy.clone().map(|policy| policy.identify(&batch, *place, &mut id_allowance)).transpose();
        let identified = identified.map_err(|record| Refused {
            refusal: record.refusal(),
            records: vec![(record.position, record.refusal().message.into())],
        })?;
        Ok(Fit { topic_id: *topic_id, partition: place.0 as i32, group: *group, batch, identified })
    };
    unchecked.iter().map(validate).collect()
}

/// Clients may send these batches again, whole or in pieces, so the ones behind them must not get in first.
fn note_gap(connection: &Connection, group: GroupId, records: &[u8], refusal: &Refusal) {
    let code = match refusal.code {
        ErrorCode::CORRUPT_MESSAGE => refusal.code,
        // As in Kafka. The same code would make a client split, or give up, batches that are fine.
        ErrorCode::MESSAGE_TOO_LARGE => ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER,
        // The client gives the batch up, and librdkafka keeps its epoch until it is told of the gap.
        _ if is_denial(refusal) => ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER,
        _ => return,
    };
    if let Ok(header) = BatchHeader::parse(records) {
        let behind = Refusal::new(code, "an earlier batch of this producer was refused");
        connection.gaps().refused(group.0, &header, &behind, now_ms());
    }
}
