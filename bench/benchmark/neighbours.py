"""What other work on a broker does to the latency of its producers."""

import os
import time
from collections.abc import Callable
from functools import partial
from statistics import median

from benchmark import meter
from benchmark.generator import LoadError
from benchmark.lean import Lean
from benchmark.workloads import Figures
from harness.brokers import PATIENCE_SECONDS, Semel

SETTINGS = {"log.cleaner.backoff.ms": "100"}
PRODUCERS, PERIOD_US = 4, 4000
BACKLOG_MIB, PARTITIONS = 512, 4
SEGMENT_MIB = 32
QUIET_SECONDS, PAUSE_SECONDS = 4, 1.5
ROUNDS = 3


def neighbours(lean: Lean, scale: float) -> Figures:
    """A reader that catches up from the disk, and then the compaction of what it read."""
    mib = max(1, round(scale * BACKLOG_MIB))
    assert isinstance(lean.node, Semel)
    segments = lean.node.data / "segments"
    lean.ask("create probe", PRODUCERS)
    quiet_ms = _quiet_ms(lean)

    def read(topic: str) -> None:
        deadline = time.monotonic() + QUIET_SECONDS
        while time.monotonic() < deadline:
            lean.ask("read", topic, PARTITIONS)

    def compact(topic: str) -> None:
        # Half of the records go, but none from a partition's last segment.
        left_mib = meter.stored_mib(segments) - 0.45 * (mib - PARTITIONS * SEGMENT_MIB)
        deadline = time.monotonic() + PATIENCE_SECONDS
        lean.ask("compact", topic)
        while meter.stored_mib(segments) > left_mib:
            if time.monotonic() > deadline:
                raise LoadError(f"{topic} was never compacted.")
            time.sleep(0.5)

    reading, compacting = [], []
    for topic in (f"backlog-{number}" for number in range(ROUNDS)):
        lean.ask("create", topic, PARTITIONS, "--segment-bytes", SEGMENT_MIB << 20)
        lean.ask("bulk", topic, PARTITIONS, mib, "--keyed")
        reading.append(_probe(lean, partial(read, topic)))
        compacting.append(_probe(lean, partial(compact, topic)))
        lean.ask("delete", topic)
    return _compare("reader", reading, quiet_ms) | _compare("compaction", compacting, quiet_ms)


def rebuild(lean: Lean, scale: float) -> Figures:
    """The last node returns with an empty disk, and is sent all that the first one leads."""
    replicas = ("--replicas", ",".join(map(str, lean.cluster.nodes)))
    follower = lean.cluster.nodes[len(lean.cluster.nodes)]
    lean.ask("create probe", PRODUCERS, *replicas)
    quiet_ms = _quiet_ms(lean)
    lean.ask("create backlog", PARTITIONS, *replicas)
    lean.ask("bulk backlog", PARTITIONS, max(1, round(scale * BACKLOG_MIB)))
    lean.cluster.wait_until_whole()

    def come_back() -> None:
        follower.start()
        lean.cluster.wait_until_whole()

    rounds = []
    for _ in range(ROUNDS):
        follower.wipe()
        rounds.append(_probe(lean, come_back))
    return _compare("rebuild", rounds, quiet_ms)


def _probe(lean: Lean, work: Callable[[], None]) -> Figures:
    os.sync()
    time.sleep(PAUSE_SECONDS)
    started = time.perf_counter()
    lean.ask("probe probe", PRODUCERS, PERIOD_US)
    work()
    return {"p99_ms": lean.ask("stop")["p99_ms"], "seconds": time.perf_counter() - started}


def _quiet_ms(lean: Lean) -> float:
    """Before any other work, whose aftermath would flatter the comparison."""
    rest = partial(time.sleep, QUIET_SECONDS)
    return median(_probe(lean, rest)["p99_ms"] for _ in range(ROUNDS))


def _compare(name: str, rounds: list[Figures], quiet_ms: float) -> Figures:
    busy = {f"{name}.{key}": median(each[key] for each in rounds) for key in rounds[0]}
    return busy | {f"{name}.quiet_ms": quiet_ms, f"{name}.times": busy[f"{name}.p99_ms"] / quiet_ms}
