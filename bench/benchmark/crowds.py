"""One node with very many of each thing, and its restart after `kill -9`."""

import time
from collections.abc import Mapping

from benchmark import meter
from benchmark.lean import Lean
from benchmark.workloads import Figures
from harness.brokers import Semel

PARTITIONS, PRODUCERS, STORED_MIB = 5000, 200_000, 2 << 10
CONNECTIONS = 2000
OTHER_FILES = 1024
# Semel puts a thin move off for up to 20 seconds, and Kafka's JIT goes on for as long.
AFTERMATH_SECONDS, IDLE_SECONDS = 25, 10
MANY = {"groups": 10_000, "transactional-ids": 100_000, "aborts": 1_000_000}


class ConfinedSemel(Semel):
    def _prepare(self, settings: Mapping[str, str]) -> list[str]:
        return ["prlimit", f"--nofile={CONNECTIONS + OTHER_FILES}", *super()._prepare(settings)]


def crowd(lean: Lean, scale: float) -> Figures:
    return _crowd(lean, "crowd", scale)


def tenfold(lean: Lean, scale: float) -> Figures:
    return _crowd(lean, "tenfold", 10 * scale)


def _crowd(lean: Lean, name: str, size: float) -> Figures:
    pid, files = lean.broker_pid, []
    with meter.sampling(lambda: files.append(meter.open_files(pid, sockets=False)), 1):
        lean.ask("connections", CONNECTIONS)
        created = lean.ask("spread", round(size * PARTITIONS))
        written = lean.ask("producers", round(size * PRODUCERS))
    time.sleep(AFTERMATH_SECONDS)
    [cpu_before] = meter.rest([pid])
    time.sleep(IDLE_SECONDS)
    figures = {
        "idle_percent": 100 * (meter.cpu_seconds(pid) - cpu_before) / IDLE_SECONDS,
        "create_s": created["seconds"],
        "producers_s": written["seconds"],
        "peak_mib": meter.peak_resident_mib(pid),
        "files": max(files, default=0),
    }
    # Each must still answer.
    lean.ask("connections", CONNECTIONS)
    lean.ask("connections", 0)
    figures["restart_s"] = _restart(lean, "touch")
    lean.ask("resend")
    if isinstance(lean.node, Semel):
        figures["fill_s"] = lean.ask("fill", max(1, round(size * STORED_MIB)))["seconds"]
        figures["filled_peak_mib"] = meter.peak_resident_mib(lean.broker_pid)
        figures["filled_restart_s"] = _restart(lean, "touch")
        lean.ask("resend")
    return {f"{name}.{key}": figure for key, figure in figures.items()}


def many(lean: Lean, scale: float) -> Figures:
    """Each is made, and read back after a restart."""
    counts = {order: max(10, round(scale * count)) for order, count in MANY.items()}
    figures = {}
    for order, count in counts.items():
        made = lean.ask(order, count)
        figures[f"many.{order}_per_s"] = made["count"] / made["seconds"]
        figures[f"many.{order}_percent"] = 100 * made["last_per_s"] / made["first_per_s"]
    figures["many.peak_mib"] = meter.peak_resident_mib(lean.broker_pid)
    figures["many.restart_s"] = _restart(lean, "groups 1 --check")
    for order, count in counts.items():
        figures[f"many.{order}_check_s"] = lean.ask(order, count, "--check")["seconds"]
    return figures


def _restart(lean: Lean, order: str) -> float:
    """From `kill -9` until the order is carried out."""
    killed = time.perf_counter()
    lean.node.kill()
    lean.node.start()
    lean.ask(order)
    return time.perf_counter() - killed
