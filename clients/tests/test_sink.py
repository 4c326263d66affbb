"""`semel sink` on Apache Kafka, over TLS and SASL, whichever broker the other tests use."""

import contextlib
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from confluent_kafka import OFFSET_END, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from harness.brokers import PATIENCE_SECONDS, Kafka, Membership, semel_binary
from harness.cli import unwind_on_sigterm
from harness.network import HOST, free_port
from harness.postgres import Postgres

TOPIC = "payments"
PASSWORD = "hunter2"


@dataclass
class Rig:
    kafka: Kafka
    database: Postgres
    client_config: Path

    def command(self, *flags: str) -> list[str | Path]:
        source = ["--client-config", self.client_config, "--topic", TOPIC, "--dedup-window", "1h"]
        target = ["--to", self.database.url, "--table", "ledger"]
        return [semel_binary(), "sink", *source, *target, *flags]

    def drain(self, *flags: str, status: int = 0) -> str:
        command = self.command("--until-end", *flags)
        ended = subprocess.run(command, capture_output=True, timeout=PATIENCE_SECONDS, check=False)
        said = (ended.stderr + ended.stdout).decode()
        assert ended.returncode == status, said
        assert PASSWORD not in said
        return said

    def rows(self) -> list[int]:
        return [n for (n,) in self.database.run("SELECT n FROM ledger ORDER BY n")]


@pytest.fixture
def rig(tmp_path: Path) -> Iterator[Rig]:
    unwind_on_sigterm()
    key, certificate, keystore = (tmp_path / f"{name}.pem" for name in ("key", "cert", "both"))
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=kafka"]
    request += ["-addext", f"subjectAltName=IP:{HOST}", "-keyout", key, "-out", certificate]
    subprocess.run(request, check=True, capture_output=True)
    keystore.write_text(key.read_text() + certificate.read_text())

    plain, secure, member = free_port(), free_port(), Membership(1, {1: free_port()})
    listeners = f"PLAINTEXT://{HOST}:{plain},SASL_SSL://{HOST}:{secure}"
    protocols = "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL"
    module = "org.apache.kafka.common.security.plain.PlainLoginModule"
    settings = {
        "listeners": f"{listeners},CONTROLLER://{member.peer_listen}",
        "advertised.listeners": listeners,
        "listener.security.protocol.map": f"{protocols},CONTROLLER:PLAINTEXT",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": str(keystore),
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": f'{module} required user_me="{PASSWORD}";',
        "transaction.state.log.num.partitions": "1",
        "offsets.topic.num.partitions": "1",
        "auto.create.topics.enable": "false",
    }
    client_config = tmp_path / "client.properties"
    client_config.write_text(
        f"bootstrap.servers={HOST}:{secure}\nsecurity.protocol=sasl_ssl\n"
        f"ssl.ca.location={certificate}\n"
        f"sasl.mechanism=PLAIN\nsasl.username=me\nsasl.password={PASSWORD}\n"
    )
    with Kafka(tmp_path, settings, port=plain, membership=member) as kafka, Postgres() as database:
        kafka.launch()
        database.start()
        kafka.wait_for_answer()
        yield Rig(kafka, database, client_config)


@contextlib.contextmanager
def until_killed(command: list[str | Path]) -> Iterator[None]:
    with subprocess.Popen(command) as process:
        try:
            yield
        finally:
            process.kill()


def eventually(holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def finish(requests: dict[Any, Future[Any]]) -> None:
    for request in requests.values():
        request.result(PATIENCE_SECONDS)


def send(producer: Producer, numbers: range) -> None:
    for n in numbers:
        headers = {"Idempotency-Key": str(n)}
        producer.produce(TOPIC, f'{{"n":{n}}}', partition=n % 2, headers=headers)
    assert producer.flush(PATIENCE_SECONDS) == 0


# One test, since Kafka takes longer to start than the runs do.
def test_on_kafka_each_committed_payment_is_stored_once(rig: Rig) -> None:
    connection = {"bootstrap.servers": rig.kafka.bootstrap}
    admin = AdminClient(connection)
    finish(admin.create_topics([NewTopic(TOPIC, 2)]))
    rig.database.run("CREATE TABLE ledger (n integer)")
    assert "Authentication failed" in rig.drain("-X", f"sasl.password={PASSWORD}!", status=1)

    producer = Producer(connection | {"transactional.id": "teller", "compression.type": "zstd"})
    producer.init_transactions()

    def transact(numbers: range, end: Callable[[], None] = producer.commit_transaction) -> None:
        producer.begin_transaction()
        send(producer, numbers)
        end()

    with until_killed(rig.command()), until_killed(rig.command()):
        transact(range(1000))
        transact(range(9000, 9100), producer.abort_transaction)
        eventually(lambda: bool(rig.rows()))
        # Half of these are sent again, and Kafka stores them again.
        transact(range(500, 1500))
    # Left open. Kafka takes its records only once the markers of the last one are written.
    transact(range(1500, 1600), end=lambda: None)
    assert "lag 0" in rig.drain()
    assert rig.rows() == list(range(1500))

    producer.commit_transaction()
    finish(admin.delete_records([TopicPartition(TOPIC, 0, OFFSET_END)]))
    assert "retention has passed the stored offset" in rig.drain(status=1)

    finish(admin.delete_topics([TOPIC]))
    finish(admin.create_topics([NewTopic(TOPIC, 2)]))
    send(Producer(connection), range(10_000, 15_000))
    assert "was deleted and recreated" in rig.drain(status=1)
    assert rig.rows() == list(range(1500))
