"""The workloads: how each is warmed and sized, and the figures it yields."""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass, replace

from benchmark.generator import RECORDS_PER_GIB, Generator, Outcome

Figures = dict[str, float]

SINGLE_CLIENTS = 16
TRANSACTION_CLIENTS = 16
# A round that costs at least this share of the one before shows that the JITs have finished.
STEADY = 0.95


@dataclass(frozen=True)
class Sizes:
    bulk_gib: float
    single_seconds: float
    transaction_seconds: float
    idle_seconds: float = 5
    # If set, one warm-up of this length takes the place of rounds that go on until steady.
    single_warm_up_seconds: float = 0
    transaction_warm_up_seconds: float = 0

    def times(self, scale: float) -> "Sizes":
        return Sizes(*(scale * size for size in astuple(self)))


# By the number of nodes.
SIZES = {1: Sizes(2, 8, 6), 3: Sizes(0.5, 4, 5)}
# Three JVMs compile for minutes, so slowly that short rounds look steady. And each round's topic
# would go on costing their replica fetchers.
KAFKA_SIZES = SIZES | {
    3: replace(SIZES[3], single_warm_up_seconds=20, transaction_warm_up_seconds=45)
}


def bulk(generator: Generator, sizes: Sizes) -> Figures:
    """Writes 1 KiB records, then reads them back."""
    records = max(1, round(sizes.bulk_gib * RECORDS_PER_GIB))
    warm_up_records = max(1, records // 4)

    def write_and_read(topic: str) -> list[Outcome]:
        return [generator.run(name, topic, warm_up_records) for name in ("bulk", "read")]

    _warm_up("bulk", write_and_read, most_rounds=4)
    written = generator.run("bulk", "bulk", records)
    read = generator.run("read", "bulk", records)
    return _per_gib("produce", written) | _per_gib("read", read)


def single(generator: Generator, sizes: Sizes) -> Figures:
    """Many clients, each with one record in flight."""

    def send(topic: str, seconds: float = sizes.single_seconds) -> Outcome:
        return generator.run("single", topic, SINGLE_CLIENTS, seconds)

    if sizes.single_warm_up_seconds:
        send("single-warm", sizes.single_warm_up_seconds)
    else:
        _warm_up("single", lambda topic: [send(topic)], most_rounds=6)
    return _per_round_trip("single", send("single"))


def transactions(generator: Generator, sizes: Sizes) -> Figures:
    """Many clients commit back to back, and then one alone, on the code that they warmed."""

    def commit(
        topic: str, seconds: float = sizes.transaction_seconds, clients: int = TRANSACTION_CLIENTS
    ) -> Outcome:
        return generator.run("transactions", topic, clients, seconds)

    if sizes.transaction_warm_up_seconds:
        commit("transactions-warm", sizes.transaction_warm_up_seconds)
    else:
        _warm_up("transactions", lambda topic: [commit(topic)], most_rounds=6)
    many = _per_round_trip("transactions", commit("transactions"))
    return many | _per_round_trip("lone", commit("lone", clients=1))


def syncs_per_transaction(generator: Generator, sizes: Sizes) -> Figures:
    """Needs a generator that counts syncs."""
    outcome = generator.run("transactions", "syncs", 1, sizes.transaction_seconds / 2)
    # To the digits shown: the few syncs of a broker going idle belong to no transaction.
    return {"lone.syncs": round(outcome.syncs / outcome.count, 2)}


def _warm_up(name: str, run_on: Callable[[str], list[Outcome]], most_rounds: int) -> None:
    """Repeats a round, each time on a new topic, until its CPU cost stops falling."""
    previous = math.inf
    for number in range(most_rounds):
        cost = sum(
            (outcome.broker_cpu_seconds + outcome.client_cpu_seconds) / outcome.count
            for outcome in run_on(f"{name}-warm-{number}")
        )
        if cost >= STEADY * previous:
            return
        previous = cost


def _compiling(name: str, outcome: Outcome) -> Figures:
    """Shows how far from warm a JVM still was."""
    percent = 100 * outcome.compiler_seconds / outcome.broker_cpu_seconds
    return {f"{name}.jit_percent": percent} if percent else {}


def _per_gib(name: str, outcome: Outcome) -> Figures:
    gib = outcome.count / RECORDS_PER_GIB
    return _compiling(name, outcome) | {
        f"{name}.mib_per_s": 1024 * gib / outcome.seconds,
        f"{name}.broker_cpu_s_per_gib": outcome.broker_cpu_seconds / gib,
        f"{name}.client_cpu_s_per_gib": outcome.client_cpu_seconds / gib,
    }


def _per_round_trip(name: str, outcome: Outcome) -> Figures:
    return _compiling(name, outcome) | {
        f"{name}.per_s": outcome.count / outcome.seconds,
        f"{name}.p99_ms": outcome.p99_ms,
        f"{name}.broker_cpu_us": 1e6 * outcome.broker_cpu_seconds / outcome.count,
        f"{name}.client_cpu_us": 1e6 * outcome.client_cpu_seconds / outcome.count,
    }


WORKLOADS: dict[str, Callable[[Generator, Sizes], Figures]] = {
    "bulk": bulk,
    "single": single,
    "transactions": transactions,
}
