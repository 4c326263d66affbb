"""Drives the lean load generator of crates/load, and holds a broker against the bare machine."""

import time

from benchmark import meter
from benchmark.generator import RECORDS_PER_GIB, Driven
from benchmark.workloads import Figures
from harness.brokers import semel_binary
from harness.cluster import Cluster
from harness.network import HOST

SUSTAINED_MIB = 6 << 10
PARTITIONS = 16
PROBE_SECONDS = 3


class Lean(Driven):
    """All its load goes to the first node."""

    def __init__(self, cluster: Cluster) -> None:
        self.node = cluster.nodes[1]
        program = semel_binary().with_name("semel-load")
        super().__init__(cluster, [str(program), f"{HOST}:{self.node.port}"])

    @property
    def broker_pid(self) -> int:
        return self.node.process.pid


def ceiling(lean: Lean, scale: float) -> Figures:
    """The machine is measured just before and after, on as many bytes in the same directory."""
    mib = max(1, round(scale * SUSTAINED_MIB))
    lean.ask("create warm", PARTITIONS)
    lean.ask("bulk warm", PARTITIONS, max(1, mib // 4))
    lean.ask("delete warm")
    lean.ask("create sustained", PARTITIONS)

    def bare() -> Figures:
        meter.rest([lean.broker_pid])
        return lean.ask("ceiling", lean.node.directory, mib)

    before = bare()
    cpu_before = meter.cpu_seconds(lean.broker_pid)
    written = lean.ask("bulk sustained", PARTITIONS, mib)
    cpu_seconds = sum(meter.settle([lean.broker_pid])) - cpu_before
    lean.ask("delete sustained")
    machine = {name: (figure + before[name]) / 2 for name, figure in bare().items()}

    lean.ask("create lone 1")
    for _warm in (False, True):
        lean.ask("probe lone 1 0")
        time.sleep(scale * PROBE_SECONDS)
        lone_ms = lean.ask("stop")["p50_ms"]

    gib = written["count"] / RECORDS_PER_GIB
    mib_per_s = 1024 * gib / written["seconds"]
    return {f"machine.{name}": figure for name, figure in machine.items()} | {
        "sustained.mib_per_s": mib_per_s,
        "sustained.broker_cpu_s_per_gib": cpu_seconds / gib,
        "sustained.percent": 100 * mib_per_s / machine["mib_per_s"],
        "lone_record.ms": lone_ms,
        "lone_record.times": lone_ms / (machine["sync_ms"] + machine["round_trip_ms"]),
    }
