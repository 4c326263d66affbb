"""The targets, and the Markdown table that holds the figures against them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from statistics import median

from benchmark.workloads import Figures

SEMEL, DEFAULT, SYNCING = "semel", "kafka", "kafka-sync"
TITLES = {SEMEL: "Semel", DEFAULT: "Kafka default", SYNCING: "Kafka syncing"}


@dataclass(frozen=True)
class Row:
    figure: str
    title: str
    # Bounds on Semel's figure divided by that of the named Kafka.
    at_least: Mapping[str, float] = field(default_factory=dict)
    at_most: Mapping[str, float] = field(default_factory=dict)
    # Bounds on Semel's figure itself.
    limit: float | None = None
    floor: float | None = None


ROWS = (
    Row("produce.mib_per_s", "Bulk produce, MiB/s", at_least={DEFAULT: 1.3, SYNCING: 4}),
    Row("produce.broker_cpu_s_per_gib", "Bulk produce, broker CPU-s/GiB", at_most={DEFAULT: 1 / 3}),
    Row("produce.client_cpu_s_per_gib", "Bulk produce, client CPU-s/GiB"),
    Row("read.mib_per_s", "Read back, MiB/s", at_least={DEFAULT: 1}),
    Row("read.broker_cpu_s_per_gib", "Read back, broker CPU-s/GiB", at_most={DEFAULT: 1}),
    Row("read.client_cpu_s_per_gib", "Read back, client CPU-s/GiB"),
    Row("single.per_s", "Single records, per second", at_least={DEFAULT: 1, SYNCING: 4}),
    Row("single.p99_ms", "Single records, p99 ms"),
    Row("single.broker_cpu_us", "Single records, broker CPU µs each", at_most={DEFAULT: 0.5}),
    Row("single.client_cpu_us", "Single records, client CPU µs each"),
    Row("transactions.per_s", "Transactions, per second", at_least={DEFAULT: 3, SYNCING: 10}),
    Row("transactions.p99_ms", "Transactions, p99 ms", at_most={DEFAULT: 1 / 3}),
    Row("transactions.broker_cpu_us", "Transactions, broker CPU µs each", at_most={DEFAULT: 0.25}),
    Row("transactions.client_cpu_us", "Transactions, client CPU µs each"),
    Row("lone.per_s", "Lone transactions, per second", at_least={DEFAULT: 1.5, SYNCING: 15}),
    Row("lone.p99_ms", "Lone transactions, p99 ms", at_most={DEFAULT: 0.25}),
    Row("lone.broker_cpu_us", "Lone transactions, broker CPU µs each"),
    Row("lone.syncs", "Lone transactions, syncs each", limit=2),
    Row("memory.idle_mib", "Resident memory idle, MiB", at_most={DEFAULT: 0.1}),
    Row("memory.peak_mib", "Resident memory at peak, MiB", at_most={DEFAULT: 0.3}),
    Row("start.ms", "Start to first answer, ms", at_most={DEFAULT: 0.02}),
    Row("without_ids.per_s", "Records with ids and no window, per second"),
    Row("ids.per_s", "The same with a window, per second"),
    Row("ids.percent", "With a window, % of the rate without", floor=70),
    Row("without_ids.broker_cpu_us", "No window, broker CPU µs each"),
    Row("ids.broker_cpu_us", "With a window, broker CPU µs each"),
    Row("many_ids.millions", "Many live ids, millions"),
    Row("many_ids.extra_mib", "Many live ids, extra resident memory at peak, MiB", limit=256),
    Row("many_ids.bytes_each", "Many live ids, bytes on disk each"),
    Row("many_ids.first_per_s", "Many live ids, first tenth, per second"),
    Row("many_ids.last_per_s", "Many live ids, last tenth, per second"),
    Row("many_ids.percent", "Many live ids, last tenth, % of the first", floor=50),
    Row("full_window.mib", "Full window, disk beside the log, MiB"),
    Row("full_window.percent", "Full window, that as % of three windows before", limit=110),
)

# Three nodes are held to these, and to none of a lone node's targets.
CLUSTER_AT_LEAST = {"produce.mib_per_s": 2.5, "single.per_s": 5, "transactions.per_s": 10}
CLUSTER_AT_MOST = {"produce.broker_cpu_s_per_gib": 0.2}
CLUSTER_ROWS = (
    Row("produce.jit_percent", "Bulk produce, JIT's % of broker CPU"),
    Row("single.jit_percent", "Single records, JIT's % of broker CPU"),
    Row("transactions.jit_percent", "Transactions, JIT's % of broker CPU"),
    Row("failover.stall_ms", "Leader killed, longest stall, ms", limit=2000),
    Row("restart.stall_ms", "Rolling restart, longest stall, ms", limit=300),
    Row("idle.core_percent", "3,000 idle partitions, busiest node, % of a core", limit=2),
    Row("following.mib_per_s", "Two leaders and a follower, MiB/s"),
    Row("frozen.mib_per_s", "That follower frozen, MiB/s"),
    Row("following.leader_peak_mib", "Two leaders and a follower, a leader's peak, MiB"),
    Row("frozen.leader_peak_mib", "That follower frozen, a leader's peak, MiB"),
    Row("scale.peer_us_per_s", "Each peer, CPU µs a second"),
    Row("scale.replica_kib", "Each idle replica, resident KiB"),
    Row("scale.idle_percent", "30,000 idle partitions, busiest node, % of a core"),
    Row("scale.move_us", "Each partition in a journal file, the mover's µs"),
    Row("scale.change_us", "A change of placements, a node's CPU µs for each partition"),
    Row("scale.election_us", "Each election after a kill, the survivors' CPU µs"),
)


def _for_cluster(row: Row) -> Row:
    def bound(bounds: Mapping[str, float]) -> dict[str, float]:
        return {DEFAULT: bounds[row.figure]} if row.figure in bounds else {}

    return replace(row, at_least=bound(CLUSTER_AT_LEAST), at_most=bound(CLUSTER_AT_MOST))


def _under_tls(row: Row) -> Row:
    """Encryption costs both brokers alike, so only throughput is held to a target."""
    return Row(row.figure, row.title, {DEFAULT: 1} if row.figure.endswith(".mib_per_s") else {})


def table(runs: Mapping[str, list[Figures]], nodes: int, *, tls: bool = False) -> str:
    """Medians of each broker's runs. A row that no run measured is left out."""
    kafkas = [kafka for kafka in (DEFAULT, SYNCING) if kafka in runs]
    columns = [TITLES[broker] for broker in (SEMEL, *kafkas)]
    columns += [TITLES[kafka].replace("Kafka", "Semel ÷") for kafka in kafkas]
    lines = [
        ["Measure", *columns, "Target", "Result"],
        ["---", *["--:"] * len(columns), "---", "---"],
    ]
    rows = ROWS if nodes == 1 else (*map(_for_cluster, ROWS), *CLUSTER_ROWS)
    for row in map(_under_tls, rows) if tls else rows:
        medians = {
            broker: median(values)
            for broker, its_runs in runs.items()
            if (values := [run[row.figure] for run in its_runs if row.figure in run])
        }
        if medians:
            lines.append(_cells(row, medians, kafkas))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cells(row: Row, medians: Mapping[str, float], kafkas: list[str]) -> list[str]:
    ratios = {kafka: medians[SEMEL] / medians[kafka] for kafka in medians if SEMEL in medians}
    targets = [
        f"{sign} {bound:.2g} of {TITLES[kafka].removeprefix('Kafka ')}"
        for sign, bounds in (("≥", row.at_least), ("≤", row.at_most))
        for kafka, bound in bounds.items()
    ]
    if row.limit is not None:
        targets.append(f"≤ {row.limit:g}")
    if row.floor is not None:
        targets.append(f"≥ {row.floor:g}")
    return [
        row.title,
        *(_number(medians.get(broker)) for broker in (SEMEL, *kafkas)),
        *(_number(ratios.get(kafka)) for kafka in kafkas),
        ", ".join(targets),
        _result(row, medians.get(SEMEL), ratios),
    ]


def _result(row: Row, semel: float | None, ratios: Mapping[str, float]) -> str:
    held = [ratios[kafka] >= bound for kafka, bound in row.at_least.items() if kafka in ratios]
    held += [ratios[kafka] <= bound for kafka, bound in row.at_most.items() if kafka in ratios]
    if row.limit is not None and semel is not None:
        held.append(semel <= row.limit)
    if row.floor is not None and semel is not None:
        held.append(semel >= row.floor)
    if not all(held):
        return "**missed**"
    if len(held) < len(row.at_least) + len(row.at_most):
        return "not compared"
    return "met" if held else ""


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"
