"""What only a cluster can show: how it fares while a node is away, and what it costs at rest."""

import contextlib
import time
from collections.abc import Callable, Iterator

from benchmark import meter, scale
from benchmark.generator import RECORDS_PER_GIB, Generator
from benchmark.workloads import Figures, Sizes
from harness import metadata

IDLE_PARTITIONS = 3000
# For the client to find the last new leader, or to stall on the way.
AFTERMATH_SECONDS = 1


def failover(generator: Generator) -> Figures:
    """Kills a node that leads partitions, and leaves it dead."""
    cluster = generator.cluster

    def kill_a_leader() -> None:
        leader = metadata.describe(cluster.ports[0]).topics["failover"][0].leader
        cluster.nodes[leader].kill()
        cluster.wait_until_deposed(leader)
        time.sleep(AFTERMATH_SECONDS)

    return {"failover.stall_ms": generator.longest_stall_ms("failover", kill_a_leader)}


def restart(generator: Generator, _: Sizes) -> Figures:
    """Restarts each node in turn, once the one before has caught up and leads again."""
    cluster = generator.cluster

    def roll() -> None:
        for node in cluster.nodes.values():
            node.stop()
            node.start()
            cluster.wait_until_whole()
        time.sleep(AFTERMATH_SECONDS)

    return {"restart.stall_ms": generator.longest_stall_ms("restart", roll)}


def idle(generator: Generator, sizes: Sizes) -> Figures:
    outcome = generator.run("idle", "idle", IDLE_PARTITIONS, sizes.idle_seconds)
    return {"idle.core_percent": 100 * max(outcome.node_cpu_seconds) / outcome.seconds}


def frozen(generator: Generator, sizes: Sizes) -> Figures:
    """Bulk writes to partitions that the last node only follows, before and after it freezes."""
    *leaders, follower = generator.cluster.nodes.values()
    records = max(1, round(sizes.bulk_gib * RECORDS_PER_GIB))

    @contextlib.contextmanager
    def freezing() -> Iterator[None]:
        follower.freeze()
        yield
        follower.thaw()

    def write(name: str, during: contextlib.AbstractContextManager[None]) -> Figures:
        outcome = generator.run("lopsided-bulk", name, records, during=during)
        peaks = (meter.peak_resident_mib(leader.process.pid) for leader in leaders)
        return {
            f"{name}.mib_per_s": 1024 * outcome.count / RECORDS_PER_GIB / outcome.seconds,
            f"{name}.leader_peak_mib": max(peaks),
        }

    generator.run("lopsided-bulk", "frozen-warm", max(1, records // 2))
    return write("following", contextlib.nullcontext()) | write("frozen", freezing())


# Each of these is for Semel alone, and gets a fresh cluster.
APART: dict[str, Callable[[Generator, Sizes], Figures]] = {
    "restart": restart,
    "idle": idle,
    "frozen": frozen,
    "scale": scale.unit_costs,
}
