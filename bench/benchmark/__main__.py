"""Runs Semel, Kafka on its defaults and Kafka syncing every write in turn, and compares them."""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path

from benchmark import meter, report
from benchmark.generator import Generator, LoadError
from benchmark.report import DEFAULT, SEMEL, SYNCING, TITLES
from benchmark.syncs import TracedSemel
from benchmark.workloads import WORKLOADS, Figures, syncs_per_transaction
from harness.brokers import Broker, BrokerError, Kafka, Semel
from harness.build import OUTPUT
from harness.cli import setting, unwind_on_sigterm


def some_of(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.split(",") if text else []
        if unknown := set(names) - set(known):
            raise argparse.ArgumentTypeError(f"{min(unknown)} is not one of {', '.join(known)}")
        return names

    return parse


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add("--brokers", type=some_of(TITLES), help=f"some of {','.join(TITLES)}")
    add(
        "--workloads",
        type=some_of(WORKLOADS),
        default=list(WORKLOADS),
        help=f"some of {','.join(WORKLOADS)}; start and memory are always measured",
    )
    add("--scale", type=float, default=1.0, help="multiplies sizes; below 1 the JVMs stay cold")
    add("--repeat", type=int, default=1, help="runs of each broker; the table shows medians")
    add("--json", type=Path, metavar="FILE", help="save every run's figures")
    add("--reuse", type=Path, metavar="FILE", help="run Semel only; take Kafka from this --json")
    add("--dir", type=Path, default=OUTPUT, help="where brokers keep their data while they run")
    add("--set", type=setting, action="append", default=[], metavar="NAME=VALUE", help="for Semel")
    options = parser.parse_args()
    if options.scale <= 0 or options.repeat < 1:
        parser.error("--scale and --repeat must be positive")
    if options.brokers is None:
        options.brokers = [SEMEL] if options.reuse else list(TITLES)
    return options


def saved_runs(options: argparse.Namespace) -> dict[str, list[Figures]]:
    if not options.reuse:
        return {}
    saved = json.loads(options.reuse.read_text())
    if saved["scale"] != options.scale:
        print(f"warning: {options.reuse} was measured at scale {saved['scale']}", file=sys.stderr)
    return {name: runs for name, runs in saved["runs"].items() if name not in options.brokers}


def make_broker(name: str, directory: Path, options: argparse.Namespace) -> Broker:
    if name == SEMEL:
        return Semel(directory, dict(options.set))
    return Kafka(directory, {DEFAULT: {}, SYNCING: {"log.flush.interval.messages": "1"}}[name])


def measure(name: str, options: argparse.Namespace) -> Figures:
    with (
        tempfile.TemporaryDirectory(prefix=f"bench-{name}-", dir=options.dir) as directory,
        make_broker(name, Path(directory), options) as broker,
    ):
        figures = {"start.ms": 1000 * broker.start()}
        pid = broker.process.pid
        meter.settle(pid)
        figures["memory.idle_mib"] = meter.resident_mib(pid)
        if options.workloads:
            with Generator(broker) as generator:
                for workload in options.workloads:
                    print(f"{name} (pid {pid}): {workload}", file=sys.stderr)
                    figures |= WORKLOADS[workload](generator, options.scale)
            figures["memory.peak_mib"] = meter.peak_resident_mib(pid)
    if name == SEMEL and "transactions" in options.workloads:
        figures |= count_syncs(options)
    return figures


def count_syncs(options: argparse.Namespace) -> Figures:
    """On a broker of its own, since tracing would disturb the timed rounds."""
    with (
        tempfile.TemporaryDirectory(prefix="bench-syncs-", dir=options.dir) as directory,
        TracedSemel(Path(directory), dict(options.set)) as broker,
    ):
        broker.start()
        with Generator(broker, broker.syncs) as generator:
            return syncs_per_transaction(generator, options.scale)


def main() -> None:
    options = parse_options()
    unwind_on_sigterm()
    options.dir.mkdir(parents=True, exist_ok=True)
    runs = saved_runs(options)
    # Brokers take turns, so that a drift in the machine's speed falls on all of them.
    for name in options.brokers * options.repeat:
        runs.setdefault(name, []).append(measure(name, options))
        if options.json:
            options.json.write_text(json.dumps({"scale": options.scale, "runs": runs}, indent=2))
    print(report.table(runs))


if __name__ == "__main__":
    try:
        main()
    except (BrokerError, LoadError) as error:
        sys.exit(str(error))
