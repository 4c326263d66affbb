"""The programs in examples/ keep their promise through a lost reply, a rerun and `kill -9`."""

import contextlib
import subprocess
import urllib.request
from collections import Counter

import pytest
from confluent_kafka import Consumer, KafkaError, TopicPartition

import stored
from harness import examples
from harness.brokers import Kafka, semel_binary
from harness.network import free_port
from libraries import PATIENCE_SECONDS, output_of
from lossy_proxy import LossyProxy

PARTITIONS = 3
TRANSFERS = [(f"payer-{number % 7}", f"payee-{number % 5}", number) for number in range(1, 61)]
LINES = [b"%d %b %b %d\n" % (n, payer.encode(), payee.encode(), n) for payer, payee, n in TRANSFERS]


class FirstReplyLost(LossyProxy):
    """Also holds every EndTxn back from the broker while `holds_commits`."""

    END_TXN = 26

    def __init__(self, broker_port):
        super().__init__(broker_port, period=1_000_000, depth=5)
        self.delivered = 1_000_000 - 1
        self.holds_commits = False
        self.held = 0

    def observe(self, request):
        if self.holds_commits and int.from_bytes(request[:2], "big") == self.END_TXN:
            self.held += 1
            raise ConnectionError("held on purpose")


@pytest.fixture
def proxied(broker_kind, settings, tmp_path):
    if broker_kind is Kafka:
        pytest.skip("Kafka does not deduplicate by id")
    port = free_port()
    with (
        FirstReplyLost(port) as proxy,
        broker_kind(tmp_path, settings, port=port, advertised_port=proxy.port) as broker,
    ):
        broker.start()
        create = [semel_binary(), "topic", "create", "--bootstrap", broker.bootstrap]
        create += ["--partitions", str(PARTITIONS)]
        output_of([*create, "transfers", "--set", "dedup.window.ms=86400000"])
        output_of([*create, "entries"])
        yield broker, proxy


def dropped(broker, kind):
    with urllib.request.urlopen(f"http://{broker.http}/metrics") as page:
        lines = page.read().decode().splitlines()
    series = f'semel_duplicate_records_total{{topic="transfers",kind="{kind}"}} '
    return next(int(line.removeprefix(series)) for line in lines if line.startswith(series))


def entries(broker, isolation):
    settings = {"group.id": "audit", "enable.partition.eof": True, "isolation.level": isolation}
    settings |= {"bootstrap.servers": broker.bootstrap, "fetch.wait.max.ms": 10}
    found, unfinished = Counter(), set(range(PARTITIONS))
    with contextlib.closing(Consumer(settings)) as consumer:
        consumer.assign([TopicPartition("entries", number, 0) for number in unfinished])
        while unfinished:
            entry = consumer.poll(PATIENCE_SECONDS)
            if error := entry.error():
                assert error.code() == KafkaError._PARTITION_EOF
                unfinished.discard(entry.partition())
            else:
                found[entry.key().decode(), int(entry.value())] += 1
    return found


def run_until(command, condition):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            assert stored.eventually(
                lambda: process.poll() is not None or condition(), PATIENCE_SECONDS
            )
            assert process.poll() is None, "it ended by itself"
        finally:
            process.kill()


@pytest.mark.parametrize("language", examples.LANGUAGES)
def test_each_transfer_is_booked_once(language, proxied):
    broker, proxy = proxied
    send = [*language("send"), broker.bootstrap]
    book = [*language("book"), broker.bootstrap, "bookkeeper-1"]
    expected = Counter((payer, -cents) for payer, _, cents in TRANSFERS)
    expected.update((payee, cents) for _, payee, cents in TRANSFERS)

    def is_booked(transfers):
        return entries(broker, "read_committed").total() >= 2 * transfers

    assert output_of(send, b"".join(LINES[:30])) == [b"acknowledged 30"]
    assert dropped(broker, "sequence") > 0
    assert dropped(broker, "message_id") == 0

    def is_stuck_in_later_transaction():
        if not proxy.holds_commits and is_booked(30):
            proxy.holds_commits = True
            assert output_of(send, b"".join(LINES)) == [b"acknowledged 60"]
        return proxy.held > 0

    run_until(book, is_stuck_in_later_transaction)
    assert dropped(broker, "message_id") == 30
    proxy.holds_commits = False
    run_until(book, lambda: is_booked(60))

    assert entries(broker, "read_committed") == expected
    assert entries(broker, "read_uncommitted").total() > expected.total()
