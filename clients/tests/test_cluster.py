"""Stock clients work on three nodes while each in turn is wiped, frozen, stopped or killed."""

import contextlib
import re
import subprocess
import threading

import pytest

import stored
from bank import PARTITIONS, Bank, create_topic
from feed import Feed
from harness import metadata
from harness.brokers import Kafka
from harness.cluster import Cluster
from interrupted import Interrupted
from libraries import (
    CONFLUENT_CLASSIC,
    CONFLUENT_KAFKA,
    FRANZ_GO,
    FRANZ_GO_PROCESSOR,
    JAVA,
    JAVA_CONSUMER,
    PATIENCE_SECONDS,
    Client,
)
from outages import frozen, killed, stopped, wiped
from workers import Crew

# What befalls which node, and how far a transaction has got by then. The wipe comes first, so
# that the rebuilt node is needed for every later majority.
OUTAGES = (
    (wiped, 1, "credited"),
    (frozen, 2, "staged"),
    (stopped, 3, "debited"),
    (killed, 2, "committing"),
)


@pytest.fixture
def cluster(broker_kind, settings, tmp_path):
    if broker_kind is Kafka:
        pytest.skip("a wiped Kafka node needs an operator")
    hurried = settings | {"leader.imbalance.check.interval.seconds": "1"}
    with Cluster(broker_kind, tmp_path, hurried) as cluster:
        cluster.start()
        yield cluster
        print(cluster.log_tail())
        assert len(cluster.ports) == 3, "a node died"


def assert_nothing_out_of_order(directory):
    logs = list(directory.glob("**/*.log"))
    assert logs
    for log in logs:
        assert not re.findall(r"(?i).*out.?of.?order.*", log.read_text()), log


def test_a_dead_node_is_listed_for_a_while_so_that_librdkafka_keeps_its_handle(cluster):
    create_topic(cluster, "spread", PARTITIONS)

    def listed():
        return sorted(metadata.describe(cluster.nodes[1].port).nodes)

    with killed(cluster, 3):
        cluster.wait_until_deposed(3)
        assert listed() == [1, 2, 3]
        assert stored.eventually(lambda: listed() == [1, 2], PATIENCE_SECONDS)
    assert stored.eventually(lambda: listed() == [1, 2, 3], PATIENCE_SECONDS)


class Stream:
    """An idempotent producer that writes without a pause."""

    def __init__(self, cluster, library, logs):
        self.cluster = cluster
        self.client = Client(library, cluster.bootstrap, library.name)
        create_topic(cluster, library.name, PARTITIONS)
        with (logs / f"{library}.log").open("w") as log:
            command = self.client.command("produce", "none", "idempotent")
            pipe = subprocess.PIPE
            self.producer = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log)
        self.feed = Feed(self.producer, PARTITIONS)
        self.finishing = threading.Event()
        self.feeder = threading.Thread(target=self._keep_feeding, daemon=True)
        self.feeder.start()

    def _keep_feeding(self):
        while not self.finishing.is_set():
            self.feed.drip()

    def ends(self):
        topic = self.client.topic
        return [stored.offset(self.cluster, topic, stored.LATEST, n) for n in range(PARTITIONS)]

    def catch_up(self):
        """Waits for every partition to hold a record that is sent after now."""
        goal = len(self.feed.sent) // PARTITIONS

        def has_passed():
            assert self.producer.poll() is None, f"{self.client.library} gave up"
            return min(self.ends()) > goal

        assert stored.eventually(has_passed, PATIENCE_SECONDS), f"{self.client.library} is stuck"

    def finish(self):
        """Returns the acknowledged offsets."""
        self.finishing.set()
        self.feeder.join()
        offsets, _ = self.producer.communicate(timeout=PATIENCE_SECONDS)
        assert self.producer.returncode == 0, "a record was not acknowledged"
        return list(map(int, offsets.split()))

    def close(self):
        self.finishing.set()
        self.producer.kill()
        self.producer.wait()


def test_every_record_is_read_once_in_order(cluster, tmp_path):
    logs = tmp_path / "clients"
    logs.mkdir()
    with contextlib.ExitStack() as stack:
        streams = [
            stack.enter_context(contextlib.closing(Stream(cluster, library, logs)))
            for library in (JAVA, CONFLUENT_KAFKA, FRANZ_GO)
        ]
        for outage, node, _ in OUTAGES:
            for stream in streams:
                stream.catch_up()
            with outage(cluster, node):
                for stream in streams:
                    stream.catch_up()
            cluster.wait_until_whole()
        acknowledged = [stream.finish() for stream in streams]

    for stream, offsets in zip(streams, acknowledged, strict=True):
        sent = stream.feed.sent
        assert offsets == [number // PARTITIONS for number in range(len(sent))]
        reader = Client(FRANZ_GO, cluster.bootstrap, stream.client.topic)
        for partition, end in enumerate(stream.ends()):
            assert reader.consume(partition, 0, end) == list(enumerate(sent[partition::PARTITIONS]))
    assert_nothing_out_of_order(logs)


def test_each_transfer_is_applied_once(cluster, tmp_path):
    with contextlib.ExitStack() as stack:
        crews = []
        for processor in (JAVA_CONSUMER, CONFLUENT_CLASSIC, FRANZ_GO_PROCESSOR):
            logs = tmp_path / "clients" / processor.name
            logs.mkdir(parents=True)
            crew = stack.enter_context(Crew(Bank(cluster, processor.name), processor, logs))
            crew.replaces_failures = True
            crew.hire("only")
            crews.append(crew)

        for outage, node, step in OUTAGES:
            for crew in crews:
                crew.bank.request(2 * PARTITIONS)
            victims = [Interrupted(crew, step) for crew in crews]
            with outage(cluster, node):
                for victim in victims:
                    victim.resume()
                for crew in crews:
                    crew.work_until(crew.bank.all_consumed)
            cluster.wait_until_whole()

        for crew in crews:
            crew.bank.audit()
    assert_nothing_out_of_order(tmp_path / "clients")
