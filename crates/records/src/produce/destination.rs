//! What the topic asks of its records.

use admin::{
    Client,
    offsets::{self, Point},
    topic::{DEDUP_ID, DEDUP_PARTITIONER, dedup_window_ms, settings},
};

use super::Record;
use crate::Error;

const CRC32: &str = "consistent_random";
const DEFAULT_ID_HEADER: &str = "Idempotency-Key";
const DEFAULT_MAX_BYTES: usize = 1_048_588;
/// What librdkafka accepts.
const MAX_BYTES: (usize, usize) = (1000, 1_000_000_000);

pub struct Destination {
    pub max_bytes: usize,
    /// None if the user may not see the topic's settings.
    pub deduplicates: Option<bool>,
    /// librdkafka's name for the one that the topic checks, or else for Java's.
    pub partitioner: &'static str,
    /// None if the key is the id.
    id_header: Option<String>,
    id_needs_key: bool,
}

impl Destination {
    pub fn learn(client: &mut Client, topic: &str, partition: Option<i32>) -> Result<Self, Error> {
        let layout = client.layout_for_writing(topic)?;
        client.renew_patience();
        // librdkafka would wait in silence for leaders that it cannot reach.
        let ends = offsets::find(client, &layout.chosen(partition.as_slice())?, Point::End)?;
        if ends.values().all(Result::is_err) {
            ends.into_values().try_for_each(|end| end.map(drop))?;
        }
        let settings = settings(client, topic).ok();
        let deduplicates = settings.as_ref().map(|settings| dedup_window_ms(settings).is_some());
        let get = |name| settings.iter().flatten().find(|setting| setting.name == name)?.value.as_deref();
        let of_dedup = |name| get(name).filter(|_| deduplicates == Some(true));
        let max_bytes = get("max.message.bytes").and_then(|bytes| bytes.parse().ok()).unwrap_or(DEFAULT_MAX_BYTES);
        let checked = of_dedup(DEDUP_PARTITIONER).map(str::to_ascii_lowercase).filter(|name| name != "any");
        Ok(Self {
            max_bytes: max_bytes.clamp(MAX_BYTES.0, MAX_BYTES.1),
            deduplicates,
            partitioner: match checked.as_deref() {
                Some("crc32") => CRC32,
                Some("fnv1a") => "fnv1a_random",
                _ => "murmur2_random",
            },
            id_header: match of_dedup(DEDUP_ID) {
                Some(source) => source.split_once(':').map(|(_, name)| name.trim().into()),
                None => Some(DEFAULT_ID_HEADER.into()),
            },
            // Where nothing is checked, a resend without a key could still go to another partition.
            id_needs_key: deduplicates == Some(true)
                && layout.partitions.len() > 1
                && (checked.is_some() || partition.is_none()),
        })
    }

    /// librdkafka takes an empty key for none, and scatters it. Its checksum is 0.
    pub fn partition_of(&self, record: &Record) -> Option<i32> {
        (self.partitioner == CRC32 && record.key.as_ref().is_some_and(Vec::is_empty)).then_some(0)
    }

    /// Moves the message id into its header. Refuses here what librdkafka would not give the broker's reason for.
    pub fn fit(&self, record: &mut Record) -> Result<(), String> {
        let Some(header) = &self.id_header else {
            return match record.id {
                Some(_) => Err("this topic takes a record's key as its message id. Give the id as --key".into()),
                None => Ok(()),
            };
        };
        record.headers.extend(record.id.take().map(|id| (header.clone(), Some(id))));
        let has_id = record.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case(header));
        if has_id && self.id_needs_key && record.key.is_none() {
            return Err("a message id needs a key, since the topic has several partitions. Give --key".into());
        }
        Ok(())
    }
}
