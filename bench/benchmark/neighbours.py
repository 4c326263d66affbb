"""What other work on a broker does to the latency of its producers."""

import os
import time
from collections.abc import Callable
from statistics import median

from benchmark import meter
from benchmark.generator import LoadError
from benchmark.lean import Lean
from benchmark.workloads import Figures
from harness.brokers import PATIENCE_SECONDS, Semel

SETTINGS = {"log.cleaner.backoff.ms": "100"}
PRODUCERS, PERIOD_US = 4, 4000
BACKLOG_MIB, PARTITIONS = 1 << 10, 4
SEGMENT_BYTES = 32 << 20
QUIET_SECONDS = 4
ROUNDS = 3


def neighbours(lean: Lean, scale: float) -> Figures:
    """A reader that catches up from the disk, and then the compaction of what it read."""
    lean.ask("create probe", PRODUCERS)
    rounds = [_read_and_compact(lean, f"backlog-{number}", scale) for number in range(ROUNDS)]
    return {name: median(each[name] for each in rounds) for name in rounds[0]}


def _read_and_compact(lean: Lean, topic: str, scale: float) -> Figures:
    mib = max(1, round(scale * BACKLOG_MIB))
    lean.ask("create", topic, PARTITIONS, "--segment-bytes", SEGMENT_BYTES)
    lean.ask("bulk", topic, PARTITIONS, mib, "--keyed")

    def read() -> None:
        deadline = time.monotonic() + QUIET_SECONDS
        while time.monotonic() < deadline:
            lean.ask("read", topic, PARTITIONS)

    def compact() -> None:
        assert isinstance(lean.node, Semel)
        segments, deadline = lean.node.data / "segments", time.monotonic() + PATIENCE_SECONDS
        # Half of the records go, but none from a partition's last segment.
        compacted_mib = meter.stored_mib(segments) - (mib - PARTITIONS * (SEGMENT_BYTES >> 20)) * 0.45
        lean.ask("compact", topic)
        while meter.stored_mib(segments) > compacted_mib:
            if time.monotonic() > deadline:
                raise LoadError(f"{topic} was never compacted.")
            time.sleep(0.2)

    figures = _beside(lean, "reader", read) | _beside(lean, "compaction", compact)
    lean.ask("delete", topic)
    return figures


def rebuild(lean: Lean, scale: float) -> Figures:
    """The last node returns with an empty disk, and is sent all that the first one leads."""
    replicas = ("--replicas", ",".join(map(str, lean.cluster.nodes)))
    follower = lean.cluster.nodes[len(lean.cluster.nodes)]
    lean.ask("create probe", PRODUCERS, *replicas)
    lean.ask("create backlog", PARTITIONS, *replicas)
    lean.ask("bulk backlog", PARTITIONS, max(1, round(scale * BACKLOG_MIB)))
    lean.cluster.wait_until_whole()

    def come_back() -> None:
        follower.start()
        lean.cluster.wait_until_whole()

    rounds = [_beside(lean, "rebuild", come_back, follower.wipe) for _ in range(ROUNDS)]
    return {name: median(each[name] for each in rounds) for name in rounds[0]}


def _beside(
    lean: Lean, name: str, work: Callable[[], None], prepare: Callable[[], None] = lambda: None
) -> Figures:
    def p99_ms(during: Callable[[], None]) -> float:
        lean.ask("probe probe", PRODUCERS, PERIOD_US)
        during()
        return lean.ask("stop")["p99_ms"]

    meter.rest(lean.cluster.pids)
    quiet_ms = p99_ms(lambda: time.sleep(QUIET_SECONDS))
    prepare()
    os.sync()
    time.sleep(1)
    started = time.perf_counter()
    busy_ms = p99_ms(work)
    return {
        f"{name}.seconds": time.perf_counter() - started,
        f"{name}.quiet_ms": quiet_ms,
        f"{name}.p99_ms": busy_ms,
        f"{name}.times": busy_ms / quiet_ms,
    }
