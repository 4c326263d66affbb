"""The four processes between the outbox and the ledger."""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psycopg
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from harness.brokers import PATIENCE_SECONDS, Semel, semel_binary
from harness.postgres import Postgres

HERE = Path(__file__).parent
TOPIC = "payments"
PARTITIONS = 3


class Program:
    def __init__(self, log: Path, *command: str | Path) -> None:
        self.log = log
        self._command = command
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(self._command, stdout=log, stderr=log)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def has_ended(self) -> bool:
        return self._process.poll() is not None


@dataclass
class Pipeline:
    sender: Program
    broker: Semel
    sink: Program
    database: Postgres

    @property
    def processes(self) -> dict[str, Program | Semel | Postgres]:
        """In the order in which they are best started."""
        return {
            "PostgreSQL": self.database,
            "Semel": self.broker,
            "sink": self.sink,
            "sender": self.sender,
        }

    def wait_until(self, condition: str, *values: object) -> None:
        """`condition` is SQL."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        with psycopg.connect(self.database.url, autocommit=True) as session:
            while session.execute(f"SELECT {condition}", values).fetchone() != (True,):
                # It has no error handling: it dies with its database, and is started again.
                if self.sender.has_ended():
                    self.sender.start()
                if self.sink.has_ended() or time.monotonic() > deadline:
                    logs = (self.sender.log, self.broker.log, self.sink.log)
                    ends = [f"{log.name}:\n{log.read_text()[-2000:]}" for log in logs]
                    sys.exit("\n".join(["The payments have stopped flowing.", *ends]))
                time.sleep(0.01)


@contextlib.contextmanager
def running(topic_settings: dict[str, str]) -> Iterator[Pipeline]:
    with contextlib.ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="semel-payments-")))
        database = stack.enter_context(Postgres())
        database.start()
        database.run((HERE / "schema.sql").read_text())

        broker = stack.enter_context(Semel(directory))
        broker.start()
        create_topic(broker.bootstrap, topic_settings)

        sink_flags = ["--bootstrap", broker.bootstrap, "--topic", TOPIC]
        sink_flags += ["--to", database.url, "--table", "ledger"]
        sink = Program(directory / "sink.log", semel_binary(), "sink", *sink_flags)
        stack.callback(sink.kill)

        sender_words = [str(HERE / "sender.py"), broker.bootstrap, database.url]
        sender = Program(directory / "sender.log", sys.executable, *sender_words)
        stack.callback(sender.kill)
        yield Pipeline(sender, broker, sink, database)


def create_topic(bootstrap: str, settings: dict[str, str]) -> None:
    admin = AdminClient({"bootstrap.servers": bootstrap})
    admin.create_topics([NewTopic(TOPIC, PARTITIONS, config=settings)])[TOPIC].result()
