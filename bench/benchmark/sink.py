"""Loads the same rows into PostgreSQL by its own COPY from a file, and by `semel sink`."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmark import meter
from harness import install
from harness.brokers import Semel, semel_binary
from harness.cli import unwind_on_sigterm
from harness.postgres import Postgres

TOPIC = "payments"
TARGET_RATIO = 0.5
COLUMNS = "id bigint, account text, amount numeric(20, 2), currency text, at timestamptz, memo text"
TABLES = {"No index": COLUMNS, "Primary key": f"{COLUMNS}, PRIMARY KEY (id)"}
ROWS = """
    SELECT n AS id, 'account-' || n % 10007 AS account, n * 7919 % 1000000 * 0.01 AS amount,
           'EUR' AS currency, timestamptz '2024-01-01Z' + n * interval '1 ms' AS at,
           'invoice ' || md5(n::text) AS memo
    FROM generate_series(1::bigint, {count}) n"""
FINGERPRINT = "SELECT count(*), sum(hash_record(ledger)) FROM ledger"


@dataclass(frozen=True)
class SinkRun:
    seconds: float
    cpu_seconds: float
    peak_mib: float


def write_rows(database: Postgres, broker: Semel, count: int) -> Path:
    """Into the topic as JSON, and in COPY's format into the file that is returned."""
    text, json = database.directory / "rows.txt", database.directory / "rows.json"
    rows = ROWS.format(count=count)
    database.run(f"COPY ({rows}) TO '{text}'")
    database.run(f"COPY (SELECT row_to_json(each) FROM ({rows}) each) TO '{json}'")
    kcat = install.debian_program("kcat")
    subprocess.run([kcat, "-P", "-b", broker.bootstrap, "-t", TOPIC, "-l", json], check=True)
    json.unlink()
    return text


def start_afresh(database: Postgres, broker: Semel, columns: str) -> None:
    database.run("DROP TABLE IF EXISTS ledger, semel_offsets")
    database.run(f"CREATE TABLE ledger ({columns}) WITH (autovacuum_enabled = false)")
    database.run("CHECKPOINT")
    os.sync()
    meter.settle([broker.process.pid])


def time_copy(database: Postgres, file: Path) -> float:
    started = time.perf_counter()
    database.run(f"COPY ledger FROM '{file}'")
    return time.perf_counter() - started


def time_sink(database: Postgres, broker: Semel) -> SinkRun:
    """From its launch to its exit."""
    command = [str(semel_binary()), "sink", "--bootstrap", broker.bootstrap, "--topic", TOPIC]
    command += ["--to", database.url, "--table", "ledger", "--until-end"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=sys.stderr) as sink:
        _, status, usage = os.wait4(sink.pid, 0)
    if status:
        sys.exit("the sink failed")
    seconds = time.perf_counter() - started
    return SinkRun(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def compare(database: Postgres, broker: Semel, count: int, repeat: int) -> None:
    file = write_rows(database, broker, count)
    lines = ["| Table | COPY, rows/s | Sink, rows/s | Ratio | Sink's CPU, µs a row | Peak MiB |"]
    lines.append("|---|--:|--:|--:|--:|--:|")
    ratios = []
    for name, columns in TABLES.items():
        copies, sinks, fingerprints = [], [], set()
        for _ in range(repeat):
            start_afresh(database, broker, columns)
            copies.append(time_copy(database, file))
            fingerprints.update(database.run(FINGERPRINT))
            start_afresh(database, broker, columns)
            sinks.append(time_sink(database, broker))
            fingerprints.update(database.run(FINGERPRINT))
        if len(fingerprints) != 1:
            sys.exit(f"the sink and COPY stored different rows: {fingerprints}")
        copy_rate = count / statistics.median(copies)
        sink_rate = count / statistics.median(run.seconds for run in sinks)
        cpu_us = statistics.median(run.cpu_seconds for run in sinks) / count * 1e6
        ratios.append(sink_rate / copy_rate)
        lines.append(
            f"| {name} | {copy_rate:,.0f} | {sink_rate:,.0f} | {ratios[-1]:.2f} | {cpu_us:.1f} "
            f"| {max(run.peak_mib for run in sinks):.0f} |"
        )
    verdict = "met" if min(ratios) >= TARGET_RATIO else "missed"
    print(*lines, f"\nThe target, a ratio of {TARGET_RATIO}, is {verdict}.", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/sink", description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000, help="default: %(default)s")
    parser.add_argument("--repeat", type=int, default=3, help="for medians; default: %(default)s")
    options = parser.parse_args()
    if min(options.rows, options.repeat) < 1:
        parser.error("--rows and --repeat must be at least 1")
    unwind_on_sigterm()
    with (
        tempfile.TemporaryDirectory(prefix="semel-bench-") as directory,
        Semel(Path(directory), {"num.partitions": "4"}) as broker,
        Postgres() as database,
    ):
        broker.start()
        database.start()
        compare(database, broker, options.rows, options.repeat)


if __name__ == "__main__":
    main()
