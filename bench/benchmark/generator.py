"""Drives the Java load generator in ../load and meters the broker meanwhile."""

import json
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from benchmark import meter
from harness import install
from harness.brokers import Broker

# The client shares its cores with the broker: no collector threads, no page faults while timed.
JVM_OPTIONS = (
    "-XX:+UseSerialGC",
    "-Xms768m",
    "-Xmx768m",
    "-Xmn512m",
    "-XX:+AlwaysPreTouch",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
)


class LoadError(Exception):
    """A workload failed, or the broker did not store what it acknowledged."""


@dataclass(frozen=True)
class Outcome:
    broker_cpu_seconds: float
    client_cpu_seconds: float
    syncs: int
    count: float
    seconds: float
    p99_ms: float = float("nan")


class Generator:
    def __init__(self, broker: Broker, count_syncs: Callable[[], int] = lambda: 0) -> None:
        self._broker = broker
        self._count_syncs = count_syncs
        self._process = subprocess.Popen(
            ["java", *JVM_OPTIONS, "-cp", install.load_generator(), "Load", broker.bootstrap],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def run(self, *workload: object) -> Outcome:
        """Runs one workload. The broker is charged for the work that it leaves for afterwards."""
        broker, client = self._broker.process.pid, self._process.pid
        self._ask(*workload)
        # Or the kernel would write out an earlier workload's pages during this one.
        os.sync()
        broker_before = meter.settle(broker)
        client_before = meter.cpu_seconds(client)
        syncs_before = self._count_syncs()
        figures = self._ask("run")
        client_cpu = meter.cpu_seconds(client) - client_before
        broker_cpu = meter.settle(broker) - broker_before
        syncs = self._count_syncs() - syncs_before
        self._ask("check")
        return Outcome(broker_cpu, client_cpu, syncs, **figures)

    def _ask(self, *words: object) -> dict[str, float]:
        assert self._process.stdin
        assert self._process.stdout
        print(*words, file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        if not answer:
            raise LoadError(f"The load failed. The broker's log ends:\n{self._broker.log_tail()}")
        figures: dict[str, float] = json.loads(answer)
        return figures
