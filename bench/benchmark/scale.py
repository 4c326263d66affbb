"""The unit costs from which docs/scale.md estimates a large cluster."""

import struct
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmark import meter
from benchmark.generator import Generator, LoadError
from benchmark.workloads import Figures, Sizes
from harness import metadata
from harness.brokers import PATIENCE_SECONDS, Semel
from harness.cluster import Cluster
from harness.network import Reply, ask, string

PARTITIONS = 30_000
MANY_NODES = 12
CHANGES = 10
CREATE_PARTITIONS = 37
# More than a journal file holds, so that every partition gets a segment.
FLUSHING_RECORDS = 64 << 10


def unit_costs(generator: Generator, sizes: Sizes) -> Figures:
    """Leaves a node dead."""
    cluster = generator.cluster
    figures = {"scale.peer_us_per_s": _cost_of_a_peer(cluster, sizes.idle_seconds)}
    empty_mib = sum(map(meter.resident_mib, cluster.pids))
    resting = generator.run("idle", "many", PARTITIONS, sizes.idle_seconds)
    grown_mib = sum(map(meter.resident_mib, cluster.pids)) - empty_mib
    figures["scale.replica_kib"] = 1024 * grown_mib / (PARTITIONS * len(cluster.nodes))
    figures["scale.idle_percent"] = 100 * max(resting.node_cpu_seconds) / resting.seconds

    flushed_from = time.time()
    generator.run("bulk", "flushing", FLUSHING_RECORDS)
    moving = (_seconds_per_segment(node.data, flushed_from) for node in cluster.nodes.values())
    figures["scale.move_us"] = 1e6 * max(moving)

    def change_placements() -> None:
        count = len(metadata.describe(cluster.ports[0], "flushing").topics["flushing"])
        for added in range(1, CHANGES + 1):
            _add_partitions(cluster.ports[0], "flushing", count + added)

    changing = _cpu_seconds(cluster.pids, change_placements) / len(cluster.nodes)
    figures["scale.change_us"] = 1e6 * changing / (CHANGES * PARTITIONS)
    return figures | _failover(cluster)


def _cpu_seconds(pids: Sequence[int], cause: Callable[[], object]) -> float:
    before = sum(meter.settle(pids))
    cause()
    return sum(meter.settle(pids)) - before


def _seconds_per_segment(data: Path, since: float) -> float:
    """From the mover's first write after `since` to the manifest's commit that follows its last."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        written = [path.stat().st_mtime for path in (data / "segments").rglob("*.segment")]
        committed = (data / "manifest").stat().st_mtime
        if len(written) >= PARTITIONS and committed >= max(written):
            recent = [moment for moment in written if moment >= since]
            return (committed - min(recent)) / len(recent)
        time.sleep(1)
    raise LoadError(f"The journal in {data} was never moved to segments.")


def _cost_of_a_peer(few: Cluster, seconds: float) -> float:
    """What each further node adds to an empty node's CPU, in microseconds a second."""

    def resting(cluster: Cluster) -> float:
        used = _cpu_seconds(cluster.pids, lambda: time.sleep(seconds))
        return used / len(cluster.nodes) / (seconds + meter.QUIET_WINDOW_SECONDS)

    among_few = resting(few)
    directory = few.nodes[1].directory.parent / "many"
    with Cluster(Semel, directory, {"semel.journal.bytes": str(8 << 20)}, MANY_NODES) as many:
        many.start()
        return 1e6 * (resting(many) - among_few) / (MANY_NODES - len(few.nodes))


def _add_partitions(port: int, topic: str, count: int) -> None:
    no_assignments, timeout_ms = -1, 60_000
    wanted = string(topic) + struct.pack(">iii?", count, no_assignments, timeout_ms, False)
    reply = Reply(ask(port, CREATE_PARTITIONS, 0, struct.pack(">i", 1) + wanted))
    reply.skip(8)  # throttle time, number of topics
    reply.string()  # name
    if error := reply.number(2):
        raise LoadError(f"Adding a partition to {topic} failed with error {error}.")


def _failover(cluster: Cluster) -> Figures:
    partitions = metadata.describe(cluster.ports[0]).topics["many"].values()
    [(victim, partitions_led)] = Counter(each.leader for each in partitions).most_common(1)
    survivors = [each.process.pid for node, each in cluster.nodes.items() if node != victim]
    electing = _cpu_seconds(survivors, cluster.nodes[victim].kill)
    cluster.wait_until_deposed(victim)
    return {"scale.election_us": 1e6 * electing / partitions_led}
