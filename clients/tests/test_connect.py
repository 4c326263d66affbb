"""A distributed Kafka Connect worker copies a file exactly once, while it and the broker die."""

import contextlib
import http.client
import json
import signal
import subprocess
import time

import pytest

import stored
from harness import jvm
from harness.network import HOST, free_port
from libraries import CONFLUENT_KAFKA, PATIENCE_SECONDS, Client, consumed, java

TOPIC = "lines"
LINES_AT_A_TIME = 50


class Worker:
    def __init__(self, broker, directory):
        self.broker = broker
        self.port = free_port()
        self.log = directory / "connect.log"
        self.source = directory / "source.txt"
        self.source.touch()
        self.lines = []
        self.properties = directory / "connect.properties"
        settings = {
            "bootstrap.servers": broker.bootstrap,
            "group.id": "connect",
            "listeners": f"http://{HOST}:{self.port}",
            "exactly.once.source.support": "enabled",
            "key.converter": "org.apache.kafka.connect.storage.StringConverter",
            "value.converter": "org.apache.kafka.connect.storage.StringConverter",
            # The rest of these only hurry things.
            "plugin.discovery": "service_load",
            "session.timeout.ms": 3000,
            "heartbeat.interval.ms": 300,
            "scheduled.rebalance.max.delay.ms": 0,
        }
        for store in ("config", "offset", "status"):
            settings[f"{store}.storage.topic"] = f"connect-{store}"
            settings[f"{store}.storage.replication.factor"] = 1
        self.properties.write_text("".join(f"{k}={v}\n" for k, v in settings.items()))

    def start(self):
        main = "org.apache.kafka.connect.cli.ConnectDistributed"
        command = [*java(jvm.libraries("connect"), main), self.properties]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert self.process.poll() is None, "the worker exited"
            assert time.monotonic() < deadline, "the worker made no progress"
            time.sleep(0.05)

    def takes_connector(self):
        connector = {
            "connector.class": "org.apache.kafka.connect.file.FileStreamSourceConnector",
            "file": str(self.source),
            "topic": TOPIC,
            "exactly.once.support": "required",
            # Long enough for the test to see a transaction open.
            "transaction.boundary": "interval",
            "transaction.boundary.interval.ms": "2000",
            "topic.creation.default.partitions": "1",
            "topic.creation.default.replication.factor": "1",
        }
        headers = {"Content-Type": "application/json"}
        rest = http.client.HTTPConnection(HOST, self.port, timeout=PATIENCE_SECONDS)
        with contextlib.suppress(ConnectionError), contextlib.closing(rest):
            rest.request("PUT", "/connectors/file/config", json.dumps(connector), headers)
            return rest.getresponse().status in (200, 201)
        return False

    def add_lines(self):
        lines = [f"line {len(self.lines) + n}" for n in range(LINES_AT_A_TIME)]
        with self.source.open("a") as source:
            source.write("".join(f"{line}\n" for line in lines))
        self.lines += lines

    def is_open(self):
        return stored.is_unsettled(self.broker, TOPIC, 0)

    def freeze_inside_a_transaction(self):
        def caught():
            self.process.send_signal(signal.SIGCONT)
            self.add_lines()
            stored.eventually(self.is_open, seconds=2)
            self.process.send_signal(signal.SIGSTOP)
            # A commit that was already on its way lands meanwhile.
            return not stored.eventually(lambda: not self.is_open(), seconds=0.2)

        self.wait_for(caught)


@pytest.fixture
def worker(own_broker, tmp_path):
    worker = Worker(own_broker, tmp_path)
    worker.start()
    yield worker
    worker.kill()
    print(worker.log.read_text()[-8000:])


def test_a_source_stays_exact_through_kills(worker, own_broker):
    reader = Client(CONFLUENT_KAFKA, own_broker.bootstrap, TOPIC)

    def assert_exact():
        # A repeat of an earlier line would come before these.
        worker.add_lines()
        records = reader.consume(0, 0, len(worker.lines))
        assert [record.value.decode() for _, record in records] == worker.lines

    worker.wait_for(worker.takes_connector)
    worker.add_lines()
    worker.wait_for(lambda: stored.partition_count(own_broker, TOPIC))
    assert_exact()
    for kills_broker in (False, True):
        worker.freeze_inside_a_transaction()
        worker.kill()
        if kills_broker:
            own_broker.kill()
            own_broker.start()
        worker.start()
        assert_exact()

    every = reader.run("consume", 0, 0, len(worker.lines), "read_uncommitted")
    assert len({record.value for _, record in consumed(every)}) < len(every), "nothing was redone"
