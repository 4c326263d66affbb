"""The workloads: how each is warmed and sized, and the figures it yields."""

from collections.abc import Callable

from benchmark.generator import Generator, Outcome

Figures = dict[str, float]

RECORDS_PER_GIB = 1 << 20
BULK_GIB = 2
SINGLE_CLIENTS = 16
SINGLE_SECONDS = 8
# Several short rounds, because a fresh client sends the JIT back over code it had compiled.
WARM_UP_ROUNDS = 2


def bulk(generator: Generator, scale: float) -> Figures:
    """Writes 1 KiB records, then reads them back."""
    records = max(1, round(BULK_GIB * RECORDS_PER_GIB * scale))
    warm_up_records = max(1, records // 4)
    for number in range(WARM_UP_ROUNDS):
        generator.run("bulk", f"bulk-warm-{number}", warm_up_records)
        generator.run("read", f"bulk-warm-{number}", warm_up_records)
    written = generator.run("bulk", "bulk", records)
    read = generator.run("read", "bulk", records)
    return _per_gib("produce", written) | _per_gib("read", read)


def single(generator: Generator, scale: float) -> Figures:
    """Many clients, each with one record in flight."""
    seconds = SINGLE_SECONDS * scale
    for number in range(WARM_UP_ROUNDS):
        generator.run("single", f"single-warm-{number}", SINGLE_CLIENTS, seconds)
    return _per_round_trip("single", generator.run("single", "single", SINGLE_CLIENTS, seconds))


def _per_gib(name: str, outcome: Outcome) -> Figures:
    gib = outcome.count / RECORDS_PER_GIB
    return {
        f"{name}.mib_per_s": 1024 * gib / outcome.seconds,
        f"{name}.broker_cpu_s_per_gib": outcome.broker_cpu_seconds / gib,
        f"{name}.client_cpu_s_per_gib": outcome.client_cpu_seconds / gib,
    }


def _per_round_trip(name: str, outcome: Outcome) -> Figures:
    return {
        f"{name}.per_s": outcome.count / outcome.seconds,
        f"{name}.p99_ms": outcome.p99_ms,
        f"{name}.broker_cpu_us": 1e6 * outcome.broker_cpu_seconds / outcome.count,
        f"{name}.client_cpu_us": 1e6 * outcome.client_cpu_seconds / outcome.count,
    }


WORKLOADS: dict[str, Callable[[Generator, float], Figures]] = {"bulk": bulk, "single": single}
