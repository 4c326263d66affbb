"""Drives the Java load generator in ../load and meters the broker meanwhile."""

import contextlib
import json
import os
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

from benchmark import meter
from harness import install
from harness.cluster import Cluster

RECORDS_PER_GIB = 1 << 20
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
    node_cpu_seconds: list[float]
    compiler_seconds: float
    client_cpu_seconds: float
    syncs: int
    count: float
    seconds: float
    p99_ms: float = float("nan")
    # The rates over the first and the last tenth of the records.
    first_per_s: float = float("nan")
    last_per_s: float = float("nan")

    @property
    def broker_cpu_seconds(self) -> float:
        return sum(self.node_cpu_seconds)


class Driven:
    """A program that takes orders on stdin, and answers each with its figures."""

    def __init__(self, cluster: Cluster, command: list[str]) -> None:
        self.cluster = cluster
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def ask(self, *words: object) -> dict[str, float]:
        self._tell(*words)
        return self._hear()

    def _tell(self, *words: object) -> None:
        assert self._process.stdin
        print(*words, file=self._process.stdin, flush=True)

    def _hear(self) -> dict[str, float]:
        assert self._process.stdout
        answer = self._process.stdout.readline()
        if not answer:
            raise LoadError(f"The load failed. The broker's log ends:\n{self.cluster.log_tail()}")
        figures: dict[str, float] = json.loads(answer)
        return figures


class Generator(Driven):
    def __init__(
        self,
        cluster: Cluster,
        count_syncs: Callable[[], int] = lambda: 0,
        tls: Mapping[str, str] | None = None,
    ) -> None:
        """With `tls`, a client's settings for it, the load goes to the secure listeners."""
        self._count_syncs = count_syncs
        secure = ",".join(node.secure for node in cluster.nodes.values())
        load = [f"-Dclient.{name}={value}" for name, value in (tls or {}).items()]
        load += ["Load", secure if tls else cluster.bootstrap, str(len(cluster.nodes))]
        super().__init__(cluster, ["java", *JVM_OPTIONS, "-cp", install.load_generator(), *load])

    def run(
        self, *workload: object, during: contextlib.AbstractContextManager[None] | None = None
    ) -> Outcome:
        """Runs one workload. The broker is charged for the work that it leaves for afterwards."""
        nodes, client = self.cluster.pids, self._process.pid
        self.ask(*workload)
        nodes_before = meter.rest(nodes)
        compiler_before = sum(map(meter.compiler_seconds, nodes))
        client_before = meter.cpu_seconds(client)
        syncs_before = self._count_syncs()
        with during or contextlib.nullcontext():
            figures = self.ask("run")
        client_cpu = meter.cpu_seconds(client) - client_before
        node_cpu = [now - then for now, then in zip(meter.settle(nodes), nodes_before, strict=True)]
        compiler = sum(map(meter.compiler_seconds, nodes)) - compiler_before
        syncs = self._count_syncs() - syncs_before
        self.ask("check")
        return Outcome(node_cpu, compiler, client_cpu, syncs, **figures)

    def longest_stall_ms(self, topic: str, disturb: Callable[[], None]) -> float:
        """The longest wait for an acknowledgement, of light writes while `disturb` runs."""
        self.ask("trickle", topic)
        os.sync()
        self._tell("run")
        disturb()
        # The next order ends the run, which is answered first.
        figures = self.ask("check")
        self._hear()
        return figures["stall_ms"]
