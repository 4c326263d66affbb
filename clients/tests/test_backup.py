"""What docs/backup.md says of a restore, with that page's own commands."""

import contextlib
import re
import subprocess

import pytest
from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition

import stored
from harness.brokers import Kafka
from harness.build import ROOT
from harness.cluster import Cluster
from libraries import PATIENCE_SECONDS

TOPIC = "payments"
BACK_UP, RESTORE = re.findall(r"^tar .*", (ROOT / "docs/backup.md").read_text(), re.M)


def on_each_node(cluster, command):
    for node in cluster.nodes.values():
        node.data.mkdir(exist_ok=True)
        line = command.replace("/var/lib/semel", node.data.name)
        subprocess.run(line, shell=True, cwd=node.directory, check=True)


def send(producer, values):
    for value in values:
        producer.produce(TOPIC, value, headers={"Idempotency-Key": value})
    assert producer.flush(PATIENCE_SECONDS) == 0


def producer_of(cluster, **more):
    return Producer({"bootstrap.servers": cluster.bootstrap, "enable.idempotence": True} | more)


def teller_of(cluster):
    # Its transaction must stay open through two restarts, however slow they are.
    settings = {"transactional.id": "teller", "transaction.timeout.ms": 600_000}
    producer = producer_of(cluster, **settings)
    producer.init_transactions(PATIENCE_SECONDS)
    return producer


def read_on(cluster, group):
    """Reads to the end from the group's offset, and commits."""
    settings = {"bootstrap.servers": cluster.bootstrap, "group.id": group}
    settings |= {"auto.offset.reset": "earliest", "enable.partition.eof": True}
    with contextlib.closing(Consumer(settings | {"fetch.wait.max.ms": 10})) as consumer:
        consumer.assign([TopicPartition(TOPIC, 0)])
        values = ""
        while not (record := consumer.poll(PATIENCE_SECONDS)).error():
            values += record.value().decode()
        assert record.error().code() == KafkaError._PARTITION_EOF
        consumer.commit(offsets=[TopicPartition(TOPIC, 0, record.offset())], asynchronous=False)
    return values


@pytest.mark.parametrize("size", [1, 3])
def test_a_restore_turns_everything_back_together(size, broker_kind, settings, tmp_path):
    if broker_kind is Kafka:
        pytest.skip("Kafka does not deduplicate by id")
    deduplicating = settings | {"semel.dedup.window.ms": "86400000"}
    with Cluster(broker_kind, tmp_path, deduplicating, size) as cluster:
        cluster.start()
        send(producer_of(cluster), "ab")
        assert read_on(cluster, "readers") == "ab"
        send(producer_of(cluster), "c")
        teller = teller_of(cluster)
        teller.begin_transaction()
        send(teller, "T")
        cluster.kill()
        on_each_node(cluster, BACK_UP)

        cluster.start()
        teller.commit_transaction(PATIENCE_SECONDS)
        send(producer_of(cluster), "de")
        assert stored.eventually(lambda: not stored.is_unsettled(cluster, TOPIC, 0))
        assert read_on(cluster, "readers") == "cTde"
        del teller
        for node in cluster.nodes.values():
            node.wipe()

        on_each_node(cluster, RESTORE)
        cluster.start()
        assert stored.is_unsettled(cluster, TOPIC, 0)
        teller_of(cluster)
        assert stored.eventually(lambda: not stored.is_unsettled(cluster, TOPIC, 0))
        assert read_on(cluster, "readers") == "c"
        send(producer_of(cluster), "abcde")
        assert read_on(cluster, "auditors") == "abcde"
