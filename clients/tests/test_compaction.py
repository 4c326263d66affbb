"""Each library reads a compacted log: thinned batches, horizons, a placeholder, and aborts."""

import time

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

import stored
from harness.brokers import Kafka
from harness.record import Record
from libraries import LIBRARIES, PATIENCE_SECONDS, Client

SETTINGS = {"cleanup.policy": "compact", "segment.bytes": "1048576"}
OVER_HALF_A_SEGMENT = b"x" * 600_000
COMPRESSIBLE = b"value " * 50


class Log:
    """Writes to a compacted topic, and knows what a reader must find there."""

    def __init__(self, broker, topic):
        self.settings = {"bootstrap.servers": broker.bootstrap, "linger.ms": 1000}
        self.topic = topic
        self.latest = {}
        admin = AdminClient({"bootstrap.servers": broker.bootstrap})
        admin.create_topics([NewTopic(topic, 1, 1, config=SETTINGS)])[topic].result()

    def producer(self, settings):
        producer = Producer(self.settings | settings)
        producer.list_topics(self.topic, PATIENCE_SECONDS)
        return producer

    def write(self, producer, pairs, *, counts=True):
        """Sends one batch, and returns its last offset."""
        now_ms = int(time.time() * 1000)
        records = [Record(0, now_ms + n, key, value) for n, (key, value) in enumerate(pairs)]
        offsets = []
        for record in records:
            producer.produce(
                self.topic,
                record.value,
                record.key,
                timestamp=record.timestamp,
                on_delivery=lambda _, message: offsets.append(message.offset()),
            )
        producer.flush(PATIENCE_SECONDS)
        if counts:
            self.latest |= {r.key: (at, r) for at, r in zip(offsets, records, strict=True)}
        return offsets[-1]

    def survivors(self, start):
        return sorted(found for found in self.latest.values() if found[0] >= start)


@pytest.mark.parametrize("library", LIBRARIES, ids=str)
def test_a_reader_gets_the_survivors_from_any_gap(broker, topic, library):
    if isinstance(broker, Kafka):
        pytest.skip("Kafka leaves empty batches, on which some libraries stall")
    log = Log(broker, topic)
    stale = (b"stale", COMPRESSIBLE)
    for codec in library.codecs:
        kept, tombstone = (codec.encode(), COMPRESSIBLE), (f"not-{codec}".encode(), None)
        producer = log.producer({"compression.type": codec})
        in_thinned_batch = log.write(producer, [stale, kept, tombstone, stale])
    transactor = log.producer({"transactional.id": topic})
    transactor.init_transactions(PATIENCE_SECONDS)
    transactor.begin_transaction()
    log.write(transactor, [stale])
    transactor.commit_transaction(PATIENCE_SECONDS)
    # Its first batch ends the compacted segment, and its second begins the next.
    transactor.begin_transaction()
    before_placeholder = log.write(transactor, [stale], counts=False)
    for _ in range(2):
        log.write(transactor, [(b"stale", OVER_HALF_A_SEGMENT)], counts=False)
    transactor.abort_transaction(PATIENCE_SECONDS)
    transactor.begin_transaction()
    log.write(transactor, [(b"last", b"committed")])
    transactor.commit_transaction(PATIENCE_SECONDS)

    placeholder = stored.Batch("none", producer_id=-1, count=1)
    assert stored.eventually(lambda: stored.batches(broker, topic)[-1] == placeholder, 60)

    thinned = stored.batches(broker, topic)[: len(library.codecs)]
    assert [(batch.codec, batch.count) for batch in thinned] == [(c, 2) for c in library.codecs]
    client = Client(library, broker.bootstrap, topic)
    for start in (0, in_thinned_batch, before_placeholder):
        expected = log.survivors(start)
        assert client.consume(0, start, len(expected)) == expected
