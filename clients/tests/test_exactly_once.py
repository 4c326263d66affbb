"""A stock producer writes through lost replies and `kill -9`; each record is stored once."""

import itertools
import subprocess
from dataclasses import dataclass

import pytest

import stored
from feed import Feed
from harness.brokers import Kafka
from harness.network import free_port
from libraries import CONFLUENT_KAFKA, FRANZ_GO, JAVA, PATIENCE_SECONDS, Client
from lossy_proxy import LossyProxy

TOPIC = "ledger"
PARTITIONS = 2
LOSS_PERIOD = 8
LOSSES_PER_LIFE = 3

producers = pytest.mark.parametrize("library", [JAVA, CONFLUENT_KAFKA, FRANZ_GO], ids=str)


@dataclass
class History:
    sent: list
    acknowledged_offsets: list
    stored_at_kills: list
    lost_replies: int
    read: list


def end_offsets(broker):
    return [stored.offset(broker, TOPIC, stored.LATEST, number) for number in range(PARTITIONS)]


def kill_with_batches_in_flight(broker, proxy, feed):
    """Returns how many records the broker held when it died."""
    proxy.withholding = True
    feed.until(lambda: proxy.withheld, 1)
    # Fills the producer's pipeline behind the withheld reply.
    for _ in range(10):
        feed.drip()
    held = sum(end_offsets(broker))
    broker.kill()
    proxy.withholding = False
    broker.start()
    return held


def write_through_faults(broker, proxy, library, mode, kills):
    client = Client(library, broker.bootstrap, TOPIC)
    client.run("create-topic", PARTITIONS)
    command = client.command("produce", "none", mode)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as producer:
        try:
            feed = Feed(producer, PARTITIONS)
            stored_at_kills = []
            for _ in range(kills):
                feed.until(lambda: proxy.lost, LOSSES_PER_LIFE)
                stored_at_kills.append(kill_with_batches_in_flight(broker, proxy, feed))
            feed.until(lambda: proxy.lost, LOSSES_PER_LIFE)
            offsets, _ = producer.communicate(timeout=PATIENCE_SECONDS)
        finally:
            producer.kill()
    assert producer.returncode == 0, "a record was not acknowledged"
    read = [client.consume(number, 0, end) for number, end in enumerate(end_offsets(broker))]
    return History(feed.sent, list(map(int, offsets.split())), stored_at_kills, proxy.lost, read)


@pytest.fixture
def behind_proxy(broker_kind, settings, tmp_path):
    # After a restart Kafka knows only each producer's latest batch, so it is given one at a time.
    depth = 1 if broker_kind is Kafka else 100
    port = free_port()
    with (
        LossyProxy(port, LOSS_PERIOD, depth) as proxy,
        broker_kind(tmp_path, settings, port=port, advertised_port=proxy.port) as broker,
    ):
        broker.start()
        yield broker, proxy
        print(broker.log_tail())


@producers
def test_every_record_is_read_once_in_order(behind_proxy, library):
    history = write_through_faults(*behind_proxy, library, "idempotent", kills=3)

    for partition, read in enumerate(history.read):
        assert read == list(enumerate(history.sent[partition::PARTITIONS]))
    assert history.acknowledged_offsets == [n // PARTITIONS for n in range(len(history.sent))]
    assert history.lost_replies >= 4 * LOSSES_PER_LIFE
    progress = [0, *history.stored_at_kills, len(history.sent)]
    assert all(a < b for a, b in itertools.pairwise(progress)), "a kill was not mid-stream"


@producers
def test_without_idempotence_the_same_faults_make_duplicates(behind_proxy, library):
    history = write_through_faults(*behind_proxy, library, "plain", kills=1)

    read = [record for partition in history.read for _, record in partition]
    assert set(read) == set(history.sent)
    assert len(read) > len(history.sent)
