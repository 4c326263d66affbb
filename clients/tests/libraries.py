"""The client libraries under test: how to run each one's program, and what it can do."""

import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from harness import install
from harness.record import Record

CODECS = ("none", "gzip", "snappy", "lz4", "zstd")
PATIENCE_SECONDS = 90

Command = list[str | Path]


class ClientError(Exception):
    """A client program reported a failure."""


@dataclass(frozen=True)
class Library:
    name: str
    program: Callable[[], Command]
    codecs: tuple[str, ...] = CODECS
    deletes_records: bool = True
    # How it hashes keys by default, as `dedup.partitioner` names that.
    partitioner: str = "murmur2"

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Processor:
    name: str
    program: Callable[[], Command]
    # Whether its transactional offsets carry its membership, so that the group can fence it.
    names_member: bool = True

    def __str__(self) -> str:
        return self.name


def java(class_path: str, main_class: str) -> Command:
    quick_start = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
    return ["java", *quick_start, quiet, "-cp", class_path, main_class]


def _java(release: str, main_class: str = "Main") -> Command:
    return java(install.java_client(release), main_class)


def _python(module: str) -> Command:
    return [sys.executable, "-u", install.PROGRAMS / "python" / f"{module}.py"]


JAVA = Library("java-4.4", lambda: _java("current"))
CONFLUENT_KAFKA = Library(
    "confluent-kafka", lambda: _python("with_confluent_kafka"), partitioner="crc32"
)
FRANZ_GO = Library("franz-go", lambda: [install.go_client(), "franz-go"])
LIBRARIES = (
    JAVA,
    Library("java-0.11", lambda: _java("oldest"), CODECS[:4], deletes_records=False),
    CONFLUENT_KAFKA,
    FRANZ_GO,
    Library("sarama", lambda: [install.go_client(), "sarama"], partitioner="fnv1a"),
    Library("kafkajs", lambda: ["node", install.node_client() / "main.js"], CODECS[:3]),
    Library("aiokafka", lambda: _python("with_aiokafka")),
    Library("kafka-python", lambda: _python("with_kafka_python")),
)

JAVA_CONSUMER = Processor("java-consumer", lambda: [*_java("current", "Processor"), "consumer"])
CONFLUENT_CLASSIC = Processor(
    "confluent-kafka", lambda: [*_python("confluent_kafka_processor"), "classic"]
)
FRANZ_GO_PROCESSOR = Processor("franz-go", lambda: [install.go_client(), "process", "franz-go"])
PROCESSORS = (
    Processor("java-classic", lambda: [*_java("current", "Processor"), "classic"]),
    JAVA_CONSUMER,
    CONFLUENT_CLASSIC,
    Processor(
        "confluent-kafka-consumer", lambda: [*_python("confluent_kafka_processor"), "consumer"]
    ),
    FRANZ_GO_PROCESSOR,
    Processor("sarama", lambda: [install.go_client(), "process", "sarama"]),
    Processor(
        "kafkajs", lambda: ["node", install.node_client() / "processor.js"], names_member=False
    ),
    Processor("aiokafka", lambda: _python("aiokafka_processor"), names_member=False),
)


@dataclass(frozen=True)
class Client:
    """One library's program, aimed at one topic."""

    library: Library
    bootstrap: str
    topic: str

    def command(self, name: str, *words: object) -> Command:
        return [*self.library.program(), self.bootstrap, name, self.topic, *map(str, words)]

    def run(self, name: str, *words: object, stdin: bytes = b"") -> list[bytes]:
        return output_of(self.command(name, *words), stdin)

    def produce(self, records: Iterable[Record], codec: str = "none") -> list[int]:
        """Returns the acknowledged offsets."""
        lines = b"".join(record.line() for record in records)
        return [int(line) for line in self.run("produce", codec, "idempotent", stdin=lines)]

    def consume(self, partition: int, start: int, count: int) -> list[tuple[int, Record]]:
        return consumed(self.run("consume", partition, start, count, "read_committed"))

    def offsets(self, timestamp: int) -> list[int]:
        """Earliest, latest, and the first at or after `timestamp`."""
        return [int(line) for line in self.run("offsets", timestamp)]


def consumed(lines: Iterable[bytes]) -> list[tuple[int, Record]]:
    halves = (line.split(b"\t", 1) for line in lines)
    return [(int(offset), Record.parse(rest)) for offset, rest in halves]


def output_of(command: Command, stdin: bytes = b"") -> list[bytes]:
    done = subprocess.run(
        command, input=stdin, capture_output=True, timeout=PATIENCE_SECONDS, check=False
    )
    if done.returncode:
        raise ClientError(done.stderr.decode(errors="replace"))
    return done.stdout.splitlines()
