"""Every figure that is reported, with its target."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

SEMEL, SLOW, DEFAULT, SYNCING = "semel", "semel-slow", "kafka", "kafka-sync"
TITLES = {
    SEMEL: "Semel",
    SLOW: "Semel, 2 ms sync",
    DEFAULT: "Kafka default",
    SYNCING: "Kafka syncing",
}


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


def _crowd_rows(name: str, title: str, *, is_held: bool) -> tuple[Row, ...]:
    def row(figure: str, words: str, limit: float | None = None) -> Row:
        return Row(f"{name}.{figure}", f"{title}, {words}", limit=limit if is_held else None)

    return (
        row("create_s", "created and written, s"),
        row("producers_s", "every producer's batch written, s"),
        row("peak_mib", "resident memory at peak, MiB", 400),
        row("idle_percent", "idle, % of a core", 2),
        Row(f"{name}.files", f"{title}, open files beyond sockets", limit=1024),
        row("restart_s", "kill -9 until all take a write, s", 3),
        row("fill_s", "filled, s"),
        row("filled_peak_mib", "resident memory while filled, MiB"),
        row("filled_restart_s", "the same restart once filled, s"),
    )


def _many_rows(name: str, title: str) -> tuple[Row, ...]:
    return (
        Row(f"many.{name}_per_s", f"{title}, per second"),
        Row(f"many.{name}_percent", f"{title}, last tenth as % of the first", floor=50),
        Row(f"many.{name}_check_s", f"{title}, read back, s"),
    )


def _neighbour_rows(name: str, title: str) -> tuple[Row, ...]:
    return (
        Row(f"{name}.seconds", f"{title}, s"),
        Row(f"{name}.quiet_ms", f"{title}, producers' p99 before, ms"),
        Row(f"{name}.p99_ms", f"{title}, producers' p99 meanwhile, ms"),
        Row(f"{name}.times", f"{title}, meanwhile ÷ before", limit=2),
    )


def _soak_rows(name: str, title: str) -> tuple[Row, ...]:
    return (
        Row(f"soak.{name}", f"Mixed load, {title}"),
        Row(f"soak.{name}_percent", "That, as % of half the run before", limit=110),
    )


ROWS = (
    Row("produce.mib_per_s", "Bulk produce, MiB/s", at_least={DEFAULT: 1.5, SYNCING: 4}),
    Row("produce.broker_cpu_s_per_gib", "Bulk produce, broker CPU-s/GiB", at_most={DEFAULT: 0.2}),
    Row("produce.client_cpu_s_per_gib", "Bulk produce, client CPU-s/GiB"),
    Row("read.mib_per_s", "Read back, MiB/s", at_least={DEFAULT: 1}),
    Row("read.broker_cpu_s_per_gib", "Read back, broker CPU-s/GiB", at_most={DEFAULT: 0.7}),
    Row("read.client_cpu_s_per_gib", "Read back, client CPU-s/GiB"),
    Row("single.per_s", "Single records, per second", at_least={DEFAULT: 1.2, SYNCING: 4}),
    Row("single.p99_ms", "Single records, p99 ms"),
    Row("single.broker_cpu_us", "Single records, broker CPU µs each", at_most={DEFAULT: 1 / 3}),
    Row("single.client_cpu_us", "Single records, client CPU µs each"),
    Row("transactions.per_s", "Transactions, per second", at_least={DEFAULT: 4, SYNCING: 10}),
    Row("transactions.p99_ms", "Transactions, p99 ms", at_most={DEFAULT: 1 / 3}),
    Row("transactions.broker_cpu_us", "Transactions, broker CPU µs each", at_most={DEFAULT: 1 / 6}),
    Row("transactions.client_cpu_us", "Transactions, client CPU µs each"),
    Row("lone.per_s", "Lone transactions, per second", at_least={DEFAULT: 3.5, SYNCING: 15}),
    Row("lone.p99_ms", "Lone transactions, p99 ms", at_most={DEFAULT: 0.25}),
    Row("lone.broker_cpu_us", "Lone transactions, broker CPU µs each"),
    Row("lone.syncs", "Lone transactions, syncs each", limit=2),
    Row("memory.idle_mib", "Resident memory idle, MiB", at_most={DEFAULT: 0.1}),
    Row("memory.peak_mib", "Resident memory at peak, MiB", at_most={DEFAULT: 0.15}),
    Row("start.ms", "Start to first answer, ms", at_most={DEFAULT: 0.02}),
    Row("metrics.scrape_ms", "One scrape of the metrics, CPU ms"),
    Row("machine.mib_per_s", "The disk's synced sequential rate, MiB/s"),
    Row("sustained.mib_per_s", "Lean bulk produce, MiB/s"),
    Row("sustained.percent", "Lean bulk produce, % of the disk's rate", floor=60),
    Row("sustained.broker_cpu_s_per_gib", "Lean bulk produce, broker CPU-s/GiB"),
    Row("machine.sync_ms", "A bare write and sync, median ms"),
    Row("machine.round_trip_ms", "A loopback round trip, median ms"),
    Row("lone_record.ms", "A lone record, median ms"),
    Row("lone_record.times", "A lone record ÷ sync and round trip", limit=2),
    *_crowd_rows("crowd", "5,000 partitions", is_held=True),
    *_crowd_rows("tenfold", "50,000 partitions", is_held=False),
    *_many_rows("groups", "10,000 groups"),
    *_many_rows("transactional-ids", "100,000 transactional ids"),
    *_many_rows("aborts", "A million aborts"),
    Row("many.peak_mib", "All three, resident memory at peak, MiB"),
    Row("many.restart_s", "All three, kill -9 until a group answers, s"),
    *_neighbour_rows("reader", "A reader catching up"),
    *_neighbour_rows("compaction", "Compaction"),
    *_soak_rows("resident_mib", "resident memory, MiB"),
    *_soak_rows("open_files", "open files and sockets"),
    *_soak_rows("stored_files", "files on the disk"),
    *_soak_rows("stored_mib", "disk, MiB"),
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
    *_neighbour_rows("rebuild", "A follower rebuilding"),
    Row("scale.peer_us_per_s", "Each peer, CPU µs a second"),
    Row("scale.replica_kib", "Each idle replica, resident KiB"),
    Row("scale.idle_percent", "30,000 idle partitions, busiest node, % of a core"),
    Row("scale.move_us", "Each partition in a journal file, the mover's µs"),
    Row("scale.change_us", "A change of placements, a node's CPU µs for each partition"),
    Row("scale.election_us", "Each election after a kill, the survivors' CPU µs"),
)


def for_cluster(row: Row) -> Row:
    def bound(bounds: Mapping[str, float]) -> dict[str, float]:
        return {DEFAULT: bounds[row.figure]} if row.figure in bounds else {}

    return replace(row, at_least=bound(CLUSTER_AT_LEAST), at_most=bound(CLUSTER_AT_MOST))


def under_tls(row: Row) -> Row:
    """Encryption costs both brokers alike, so only throughput is held to a target."""
    return Row(row.figure, row.title, {DEFAULT: 1} if row.figure.endswith(".mib_per_s") else {})
