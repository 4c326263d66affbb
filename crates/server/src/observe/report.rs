//! Puts a node's observations together for one caller.

use node::View;
use rules::access::Resource;
use wire::observations::*;

use super::{
    MaySee,
    census::{self, Open},
    readers::{Reader, groups_of},
    recent::WINDOW_MS,
    sightings::{Act, Fencings, OnTopic, Sightings},
};
use crate::{broker::Broker, clock::now_ms};

/// The oldest.
const MAX_OPEN_TRANSACTIONS: usize = 1000;

/// Leaves out whatever names a topic, a group or a transactional id that the caller may not see.
pub async fn observations(broker: &Broker, may_see: MaySee<'_>) -> Observations {
    let (engine, observer) = (&broker.engine, &broker.engine.observer);
    let open = census::open_transactions(engine).await.into_iter();
    let open =
        Vec::from_iter(open.filter(|open| may_see(Resource::TransactionalId(&open.id))).take(MAX_OPEN_TRANSACTIONS));
    let (mut observed, view) = (Observations::default(), engine.view());
    (observed.node_id, observed.window_ms) = (broker.node_id, WINDOW_MS);
    {
        let sightings = observer.sightings.lock();
        (observed.time_ms, observed.uptime_ms) = (now_ms(), observer.uptime_ms());
        copy_sightings(&sightings, &view, open, &mut observed);
    }
    observed.plain_producers.retain(|each| may_see(Resource::Topic(&each.topic)));
    observed.sequence_errors.retain(|each| may_see(Resource::Topic(&each.topic)));
    observed.uncommitted_readers.retain(|each| may_see(Resource::Topic(&each.topic)));
    observed.fencings.retain(|each| may_see(Resource::TransactionalId(&each.transactional_id)));
    observed.new_producer_ids.sort_by_key(|each| std::cmp::Reverse(each.count));

    let readers = observed.uncommitted_readers.iter().map(|UncommittedReader { client, topic, .. }| Reader {
        client_id: client.id.clone(),
        host: client.host.clone(),
        topic_id: view.topic_named(topic).expect("it was named by this view").topic.id,
    });
    let groups = groups_of(broker, readers.collect()).await;
    for (reader, groups) in observed.uncommitted_readers.iter_mut().zip(groups) {
        reader.groups = groups.into_iter().filter(|group| may_see(Resource::Group(group))).collect();
    }
    Observations { disk: census::disk(broker).await, totals: totals(broker), ..observed }
}

/// Those of deleted topics are left behind.
fn copy_sightings(sightings: &Sightings, view: &View, open: Vec<Open>, observed: &mut Observations) {
    let (now_ms, time_ms) = (observed.uptime_ms, observed.time_ms);
    let named = |(client, topic_id): &OnTopic| Some((Client::clone(client), view.topic(*topic_id)?.topic.name.clone()));
    observed.plain_producers.extend(
        sightings
            .plain_producers
            .latest(now_ms)
            .filter_map(|(key, (), age_ms)| named(key).map(|(client, topic)| PlainProducer { client, topic, age_ms })),
    );
    observed.sequence_errors.extend(sightings.sequence_errors.latest(now_ms).filter_map(
        |(key, (count, last), age_ms)| {
            let ((client, topic), count, message) = (named(key)?, count.get(now_ms), last.message.clone());
            Some(SequenceErrors {
                client,
                topic,
                count,
                partition: last.partition,
                producer_id: last.producer_id,
                message,
                age_ms,
            })
        },
    ));
    observed.uncommitted_readers.extend(sightings.uncommitted_readers.latest(now_ms).filter_map(
        |(key, (), age_ms)| {
            let is_alike =
                |(other, topic_id): &OnTopic| (&other.id, &other.host, *topic_id) == (&key.0.id, &key.0.host, key.1);
            let is_ambiguous = sightings.committed_readers.latest(now_ms).any(|(other, ..)| is_alike(other));
            named(key).map(|(client, topic)| UncommittedReader {
                client,
                topic,
                groups: Vec::new(),
                is_ambiguous,
                age_ms,
            })
        },
    ));
    observed.new_producer_ids.extend(sightings.new_producer_ids.latest(now_ms).map(|(_, (count, client), age_ms)| {
        NewProducerIds { client: Client::clone(client), count: count.get(now_ms), age_ms }
    }));
    observed.fencings.extend(sightings.fencings.latest(now_ms).map(|(id, events, _)| fencing(id, events, now_ms)));
    observed.open_transactions.extend(open.into_iter().map(|Open { id, producer, timeout_ms, started_ms }| {
        OpenTransaction {
            transactional_id: id.to_string(),
            producer_id: producer.id,
            producer_epoch: producer.epoch,
            client: sightings.client_of(producer).map(|client| Client::clone(client)),
            timeout_ms,
            age_ms: (time_ms - started_ms).max(0),
        }
    }));
}

fn fencing(id: &str, Fencings { takeovers, refusals }: &Fencings, now_ms: i64) -> Fencing {
    let is_recent = |act: &Act| now_ms - act.at_ms < WINDOW_MS;
    let takeovers = takeovers.iter().filter(|(act, ..)| is_recent(act)).map(|(act, from, was_connected)| Takeover {
        by: Client::clone(&act.client),
        from: from.as_deref().cloned(),
        was_connected: *was_connected,
        producer_id: act.producer.id,
        producer_epoch: act.producer.epoch,
        age_ms: now_ms - act.at_ms,
    });
    let refusals = refusals.iter().filter(|act| is_recent(act)).map(|act| Fenced {
        client: Client::clone(&act.client),
        producer_id: act.producer.id,
        producer_epoch: act.producer.epoch,
        age_ms: now_ms - act.at_ms,
    });
    Fencing { transactional_id: id.into(), takeovers: takeovers.collect(), refusals: refusals.collect() }
}

fn totals(Broker { engine, .. }: &Broker) -> Totals {
    let (traffic, counters) = (engine.observer.topics.total(), &engine.cluster.counters);
    Totals {
        records_in: traffic.records_in.get(),
        bytes_in: traffic.bytes_in.get(),
        records_out: traffic.records_out.get(),
        bytes_out: traffic.bytes_out.get(),
        duplicates_by_sequence: traffic.duplicates_by_sequence.get(),
        duplicates_by_message_id: traffic.duplicates_by_message_id.get(),
        commits: counters.commits.get(),
        aborts: counters.aborts.get(),
        timeouts: counters.timeouts.get(),
        commit_latency: engine.observer.commit_latency.read(),
    }
}
