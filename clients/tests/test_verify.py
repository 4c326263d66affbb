"""`semel verify` and `semel bench` on Apache Kafka, whichever broker the other tests use."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from harness import metadata
from harness.brokers import PATIENCE_SECONDS, Kafka, semel_binary
from harness.cli import unwind_on_sigterm


@pytest.fixture
def kafka(tmp_path: Path) -> Iterator[Kafka]:
    unwind_on_sigterm()
    with Kafka(tmp_path / "kafka", {"transaction.state.log.num.partitions": "1"}) as broker:
        broker.start()
        yield broker


def semel(kafka: Kafka, *words: str | Path, status: int = 0) -> str:
    command = [semel_binary(), *words, "--bootstrap", kafka.bootstrap]
    # A run that does not pass keeps its history among the temporary files.
    environment = {"TMPDIR": str(kafka.directory)}
    ended = subprocess.run(
        command, env=environment, capture_output=True, timeout=PATIENCE_SECONDS, check=False
    )
    assert ended.returncode == status, (ended.stderr + ended.stdout).decode()
    return ended.stdout.decode()


def verify(kafka: Kafka, workload: str, status: int) -> Any:
    report = kafka.directory / "report.json"
    semel(kafka, "verify", "--workload", workload, "--seconds=3", "--json", report, status=status)
    return json.loads(report.read_text())


# One test, since Kafka takes longer to start than the runs do.
def test_on_kafka_idempotence_passes_and_the_control_shows_duplicates(kafka: Kafka) -> None:
    idempotent = verify(kafka, "idempotent", status=0)
    assert idempotent["faults"] > 0
    assert not any(idempotent["anomalies"].values())

    plain = verify(kafka, "plain", status=1)
    assert plain["anomalies"]["duplicate"] > 0
    assert plain["anomalies"]["lost"] == 0

    modes = json.loads(semel(kafka, "bench", "--seconds=4", "--disk-mib=4", "--json"))["modes"]
    assert [row["mode"] for row in modes if not row["available"]] == ["dedup"]

    left = metadata.describe(kafka.port).topics
    assert not [topic for topic in left if topic.startswith("semel-")]
